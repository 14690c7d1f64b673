package refresh

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// fewGone is how many URLs may be pruned whatever the size of the job.
const fewGone = 4

// Derived names a further file that was made from a saved one. It is nil if the job makes none.
type Derived func(context.Context, *frontier.Copy) string

// Loss counts the URLs that have outputs, and those of them that are gone.
type Loss struct{ Gone, Of int64 }

// Most reports whether so much is gone that the site has likelier shown a login or maintenance page.
func (l Loss) Most() bool { return l.Gone > fewGone && 2*l.Gone > l.Of }

// CountGone returns what [Prune] would delete. New URLs do not count, so that those of a
// login page make no loss look smaller.
func CountGone(ctx context.Context, f *frontier.Frontier) (loss Loss, err error) {
	for record, err := range f.Records(ctx, ended()...) {
		if err != nil {
			return loss, err
		}
		if len(pathsOf(record.Entry)) == 0 || record.Result.Change == frontier.New {
			continue
		}
		if loss.Of++; record.Result.Change == frontier.Gone {
			loss.Gone++
		}
	}
	return loss, nil
}

// Prune deletes the outputs of the URLs that are gone.
func Prune(ctx context.Context, f *frontier.Frontier, placer *files.Placer, derived Derived) error {
	if answered, err := Answered(ctx, f); !answered {
		return err
	}
	var ids []int64
	var urls, names []string
	flush := func() error {
		defer func() { ids, urls, names = nil, nil, nil }()
		if err := placer.Remove(ctx, names); err != nil {
			return err
		}
		if err := f.ForgetItems(ctx, urls); err != nil { // or they would show again if the page came back and failed
			return err
		}
		return f.Update(ctx, ids, func(e *frontier.Entry) {
			if e.Result.Path, e.Result.SHA256, e.Result.Outputs = "", "", nil; e.State != frontier.Redirected {
				e.Result.Copy = frontier.Copy{}
			}
		})
	}
	for record, err := range f.Records(ctx, ended()...) {
		if err != nil {
			return err
		}
		if record.Result.Change != frontier.Gone {
			continue
		}
		own, err := ownFiles(ctx, f, record)
		if derived != nil && slices.Contains(own, record.Result.Path) {
			own = append(own, derived(ctx, &record.Result.Copy))
		}
		ids, urls, names = append(ids, record.ID), append(urls, record.Key()), append(names, own...)
		if err == nil && len(ids) >= batchSize {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// Answered reports whether this pass got any URL. A server that denies them all is at fault itself.
func Answered(ctx context.Context, f *frontier.Frontier) (bool, error) {
	for record, err := range f.Records(ctx, frontier.Done) {
		if err != nil || record.Pass == f.Job().Pass {
			return err == nil, err
		}
	}
	return false, nil
}

// ownFiles returns the files of a URL that is gone, less those that a live URL shares with it.
func ownFiles(ctx context.Context, f *frontier.Frontier, record frontier.Record) ([]string, error) {
	own, others := pathsOf(record.Entry), []*frontier.Entry{record.Final}
	twin, found, err := f.Find(ctx, policy.IndexAlias(weburl.Trusted(record.URL)))
	if found {
		others = append(others, twin.Entry)
	}
	for _, other := range others {
		if other.Result.Change != frontier.Gone {
			shared := pathsOf(other)
			own = slices.DeleteFunc(own, func(path string) bool { return slices.Contains(shared, path) })
		}
	}
	return own, err
}

func pathsOf(e *frontier.Entry) (paths []string) {
	if e.Result.Path != "" {
		paths = append(paths, e.Result.Path)
	}
	for _, output := range e.Result.Outputs {
		paths = append(paths, output.Path)
	}
	return paths
}
