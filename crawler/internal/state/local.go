package state

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/s3"
)

// Exists reports whether a job that one process runs has been started at a profile's output.
func Exists(p *configs.Profile) bool {
	_, err := os.Stat(databasePath(p))
	return err == nil
}

func databasePath(p *configs.Profile) string { return filepath.Join(Dir(p), path.Base(DatabaseFile)) }

// OpenLocal opens the state of a job that one process runs, and migrates it if an earlier
// release wrote it. It changes no output. Its error wraps [frontier.ErrNoJob] where that applies.
func OpenLocal(ctx context.Context, p *configs.Profile, access Access) (*State, error) {
	if !Exists(p) {
		if _, err := os.Stat(filepath.Join(p.Output, SharedMarker)); err == nil {
			return nil, cause.Usagef("%s holds the output of a cluster's job: give `cluster` too", p.Output)
		}
		if access != Create {
			return nil, cause.Usagef("%s: %w", p.Output, frontier.ErrNoJob)
		}
	}
	s := &State{Dir: Dir(p)}
	var err error
	if access == Read {
		err = s.openToRead(ctx, p)
	} else {
		err = s.openToWrite(ctx, p)
	}
	if err != nil {
		return nil, errors.Join(err, s.Release())
	}
	return s, nil
}

func (s *State) openToRead(ctx context.Context, p *configs.Profile) error {
	err := s.openFrontier(ctx, p, frontier.Inspect)
	if !errors.Is(err, frontier.ErrOutdated) {
		return err
	}
	if err := s.lock(p); err != nil {
		return err
	}
	return s.openFrontier(ctx, p, frontier.Open)
}

func (s *State) openToWrite(ctx context.Context, p *configs.Profile) error {
	store, err := OpenStore(ctx, p.Output, s.stagedDir())
	if err != nil {
		return err
	}
	if err := s.lock(p); err != nil {
		return err
	}
	if err := s.openFrontier(ctx, p, frontier.Open); err != nil {
		return err
	}
	job := s.Frontier.Job()
	bucket, inBucket := store.(*s3.Store)
	if !inBucket {
		if job.Output != "" {
			return cause.Usagef("%s holds the state of a job whose output is %s: give it as `state`", p.Output, job.Output)
		}
		s.CanAppend = true
		return s.UseStore(store)
	}
	address, _ := Address(p.Output) // only a folder's can fail
	if job.Kind != "" && job.Output != address {
		return cause.Usagef("%s holds the state of a job whose output is %s: choose another `state`",
			filepath.Dir(s.Dir), cmp.Or(job.Output, "that folder"))
	}
	local, err := files.NewFolder(filepath.Dir(s.Dir))
	if err != nil {
		return err
	}
	return s.UseStore(&splitStore{bucket, local})
}

type opener func(context.Context, frontier.DB) (*frontier.Frontier, error)

func (s *State) openFrontier(ctx context.Context, p *configs.Profile, open opener) error {
	db, err := frontier.OpenSQLite(ctx, databasePath(p))
	if err != nil {
		return err
	}
	s.Frontier, err = open(ctx, db)
	if err != nil {
		return err
	}
	s.OwnsFrontier = true
	s.OnClose(s.Frontier.Close)
	return nil
}

// lock keeps other processes from writing to the job.
func (s *State) lock(p *configs.Profile) error {
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return CannotWrite(filepath.Dir(s.Dir), err)
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	s.OnClose(lock.Close)
	locked, err := lock.TryLock()
	switch {
	case err != nil:
		return CannotWrite(filepath.Dir(s.Dir), err)
	case !locked:
		return cause.Usagef("another crawl is running in %s: wait for it, or choose another `output`", p.Output)
	}
	return nil
}

// CheckFree refuses to go on if a file whose name is fixed is in the output already. With a
// nil store it looks in the output folder, which need not exist.
func CheckFree(ctx context.Context, p *configs.Profile, store files.Store, name string) (err error) {
	shown := filepath.Join(p.Output, name)
	if InBucket(p.Output) {
		shown = strings.TrimSuffix(p.Output, "/") + "/" + name
	}
	if store == nil {
		_, err = os.Lstat(shown)
	} else {
		_, err = store.Stat(ctx, name)
	}
	if err != nil {
		return nil // if the output cannot be read, writing to it will say why
	}
	return cause.Usagef("%s exists, and the job's state holds no record of writing it: "+
		"move it away, or choose another `output`", shown)
}
