package seeding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/local"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// localNote lists the files and folders that the user has named as seeds, so that a retry can read them too.
const localNote = "local seeds"

// classifyLocal is [seeds.Pictures] for a job that is described by p.
func classifyLocal(p *policy.Policy, arg string) (seeds.Source, error) {
	source, err := seeds.Pictures(arg)
	if err != nil || !source.IsLocal() {
		return source, err
	}
	source.Except = []string{p.Output}
	for _, written := range []string{"images", "dataset", "previous"} {
		source.Except = append(source.Except, filepath.Join(p.Output, written))
	}
	for _, folder := range source.Except {
		if sameFile(source.Path, folder) {
			return source, fmt.Errorf("%s would be both read and written: choose another `output`", source)
		}
	}
	return source, nil
}

// LocalSeed returns the first seed that is a file or a folder to be fetched from this machine, or "".
func (l *Loader) LocalSeed() string {
	if i := slices.IndexFunc(l.sources, seeds.Source.IsLocal); i >= 0 {
		return l.sources[i].Path
	}
	if pages := l.policy.LocalSite.Seeds; len(pages) > 0 {
		return pages[0]
	}
	return ""
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func saveLocalSeeds(ctx context.Context, f *frontier.Frontier, sources []seeds.Source) error {
	var named [][]byte // A path need not be UTF-8, which a string in JSON must.
	for _, source := range sources {
		if !source.IsLocal() {
			continue
		}
		resolved, err := local.Resolve(source.Path)
		if err != nil {
			return &InputError{err}
		}
		named = append(named, []byte(resolved))
	}
	if len(named) == 0 {
		return nil
	}
	earlier, err := frontier.LoadNote[[][]byte](ctx, f, localNote)
	if err != nil {
		return err
	}
	named = append(named, earlier...)
	slices.SortFunc(named, slices.Compare)
	return frontier.SaveNote(ctx, f, localNote, slices.CompactFunc(named, slices.Equal))
}

type localFetcher struct {
	files local.Fetcher
	next  part.Fetcher
}

// NewLocalFetcher returns the fetcher of the local files that the user has named.
func NewLocalFetcher(ctx context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error) {
	if !env.Policy.OnlyImages() || !env.OwnsFrontier {
		return nil, nil
	}
	named, err := frontier.LoadNote[[][]byte](ctx, env.Frontier, localNote)
	if err != nil || len(named) == 0 {
		return nil, err
	}
	f := &localFetcher{next: next}
	for _, path := range named {
		if err := f.files.Add(string(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return f, nil
}

func (*localFetcher) Serves(u weburl.URL) bool { return u.Scheme() == local.Scheme }

// Fetch always reads the file. A job asks again only for one that has changed, or in a refresh,
// which should also find a change that kept the file's size and time.
func (f *localFetcher) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	if !f.Serves(request.URL) {
		return f.next.Fetch(ctx, request)
	}
	request.ETag = ""
	return f.files.Fetch(ctx, request)
}
