package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// workerFolder, with the id of a session, names a worker's scratch folder.
const workerFolder = "worker-"

// connect opens a cluster's database.
func connect(ctx context.Context, url configs.SecretURL, log zerolog.Logger) (*frontier.Postgres, error) {
	onOutage := func(err error) {
		if err != nil {
			log.Warn().Err(err).Msg("waiting for the database")
		} else {
			log.Info().Msg("The database is back")
		}
	}
	return frontier.OpenPostgres(ctx, url.Reveal(), frontier.PostgresOptions{OnOutage: onOutage})
}

// open opens the state of a cluster's job, and migrates it if an earlier release wrote it.
func open(
	ctx context.Context, p *configs.Profile, access state.Access, log zerolog.Logger,
) (*state.State, *frontier.Postgres, error) {
	db, err := connect(ctx, p.Cluster, log)
	if err != nil {
		return nil, nil, err
	}
	s := &state.State{Frontier: db.Frontier()}
	s.OnClose(db.Close)
	err = openFrontier(ctx, s, db, access)
	if err == nil && access != state.Create {
		locate(p, s.Frontier.Job())
	}
	if err == nil && access != state.Read {
		err = openOutput(ctx, s, db, p, "staged-"+rand.Text())
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Release())
	}
	return s, db, nil
}

func openFrontier(ctx context.Context, s *state.State, db *frontier.Postgres, access state.Access) (err error) {
	if access != state.Create {
		job, err := s.Frontier.Reload(ctx)
		if errors.Is(err, frontier.ErrNoJob) || err == nil && job.Kind == "" {
			return cause.Usagef("no job has been submitted to %s", db)
		}
		if !errors.Is(err, frontier.ErrOutdated) {
			return err
		}
	}
	s.Frontier, err = frontier.Open(ctx, db)
	if err != nil {
		return err
	}
	return migrateRiver(ctx, db)
}

// locate gives p the output of a cluster's job, unless p names one: a shared folder
// need not have the same path on every machine.
func locate(p *configs.Profile, job frontier.Job) {
	if defaults, _ := configs.Builtin(string(configs.KindSite)); p.Output == defaults.Output {
		p.Output = job.Output
	}
}

// openOutput opens a cluster's output, with a scratch folder of the given name.
func openOutput(ctx context.Context, s *state.State, db *frontier.Postgres, p *configs.Profile, scratch string) error {
	job := s.Frontier.Job()
	wrongOutput := func() error {
		if address, _ := state.Address(p.Output); address == job.Output {
			return cause.Usagef("%s lacks the file %s of the job in %s: every machine must see the same output; "+
				"`output` names it where it has another path", p.Output, state.SharedMarker, db)
		}
		return cause.Usagef("%s holds a job whose output is %s, and %s is not that: give it as `output`, "+
			"or start another job in a schema of its own, by adding ?search_path=NAME to the database's URL",
			db, job.Output, p.Output)
	}
	dir := filepath.Join(p.Output, state.Folder, scratch) // staged files are renamed into place
	if state.InBucket(p.Output) {
		dir = filepath.Join(cmp.Or(p.State, os.TempDir()), scratchPrefix(p.Output, job)+scratch+"-"+rand.Text()[:8])
	} else if _, err := os.Stat(filepath.Join(p.Output, state.SharedMarker)); err != nil && job.Kind != "" {
		return wrongOutput()
	} else if _, err := os.Stat(filepath.Join(p.Output, state.DatabaseFile)); err == nil {
		return cause.Usagef("%s holds a job that runs on one machine: "+
			"leave out `cluster`, or choose another `output`", p.Output)
	}
	store, err := state.OpenStore(ctx, p.Output, dir)
	if err != nil {
		return err
	}
	s.Dir = dir
	s.OnClose(func() error { return os.RemoveAll(dir) })
	if err := s.UseStore(store); err != nil {
		return err
	}
	id, err := s.Output.Read(ctx, state.SharedMarker)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case string(id) == job.ID, err != nil && job.Kind == "":
		return nil
	case job.Kind == "":
		return cause.Usagef("%s holds the output of a job in another database: choose another `output`", p.Output)
	}
	return wrongOutput()
}

// scratchPrefix begins the names of a job's scratch folders. With a bucket they are in a
// temporary folder that other jobs use too.
func scratchPrefix(output string, job frontier.Job) string {
	if state.InBucket(output) {
		return "crawl-" + job.ID + "-"
	}
	return ""
}

// markOutput gives a new job an id and writes that to the output, so that workers can tell it is the right one.
func markOutput(ctx context.Context, s *state.State) error {
	err := s.Frontier.UpdateJob(ctx, func(job *frontier.Job) { job.ID = cmp.Or(job.ID, rand.Text()) })
	if err != nil {
		return err
	}
	staged, err := s.Output.Spool.Bytes([]byte(s.Frontier.Job().ID))
	if err != nil {
		return err
	}
	return s.Output.Store.Publish(ctx, []files.Move{{File: staged, Name: state.SharedMarker}})
}

// forWorkers returns the profile as workers get it: without its inputs, and without what belongs to this machine.
func forWorkers(profile *configs.Profile) (string, error) {
	p := *profile
	if p.Limits.MaxPages > 0 {
		return "", cause.Usagef("limits.max_pages cannot be kept to by many workers: " +
			"use limits.max_time, or `ActionStop`")
	}
	p.Seeds, p.Inputs, p.Input.Checksums, p.Limits.MaxTime = nil, nil, "", 0
	p.Cluster, p.Output, p.State, p.Metrics = configs.SecretURL{}, ".", "", ""
	text, err := p.Marshal()
	if err != nil {
		return "", err
	}
	if _, withheld, _ := configs.ParseStored(text); len(withheld) > 0 {
		return "", cause.Usagef("secrets are never stored in the database, so workers would lack them (%s): "+
			"write each as '${VAR}', in single quotes, and set VAR for every worker",
			strings.Join(withheld, "; "))
	}
	return string(text), nil
}

// fromSubmitter is the inverse of forWorkers.
func fromSubmitter(job frontier.Job) (*configs.Profile, error) {
	p, _, err := configs.ParseStored([]byte(job.WorkerProfile))
	if err != nil {
		return nil, fmt.Errorf("this worker cannot read the job's settings (%s): "+
			"use the release of crawl that began the job", err.Error())
	}
	return p, nil
}
