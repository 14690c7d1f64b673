package refresh

import (
	"context"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// fewGone is how many URLs may be pruned whatever the size of the job.
const fewGone = 4

// Derived names a further file that was made from a saved one. It is nil if the job makes none.
type Derived func(context.Context, *frontier.Copy) string

// Loss counts the URLs that have outputs, and those of them that are gone.
type Loss struct{ Gone, Of int64 }

// Most reports whether so much is gone that the site is more likely broken than emptied.
func (l Loss) Most() bool { return l.Gone > fewGone && 2*l.Gone > l.Of }

// CountGone returns what [Prune] would remove. New URLs do not count, so that those of a
// login page make no loss look smaller.
func CountGone(ctx context.Context, f *frontier.Frontier) (loss Loss, err error) {
	for record, err := range f.Records(ctx, ended()...) {
		if err != nil {
			return loss, err
		}
		if len(record.Result.Files()) == 0 || record.Result.Change == frontier.New {
			continue
		}
		loss.Of++
		if record.Result.Change == frontier.Gone {
			loss.Gone++
		}
	}
	return loss, nil
}

// Prune takes their outputs and items from the URLs that are gone. The files follow with
// [SettleReplacements], so a kill between the two leaves no file listed that is not there.
func Prune(ctx context.Context, f *frontier.Frontier, derived Derived) error {
	if answered, err := Answered(ctx, f); !answered {
		return err
	}
	var ids []int64
	var removed []frontier.Replacement
	for record, err := range f.Records(ctx, ended()...) {
		if err != nil {
			return err
		}
		if record.Result.Change != frontier.Gone {
			continue
		}
		ids = append(ids, record.ID)
		removed = append(removed, record.Replacements()...)
		if path := record.Result.Path; derived != nil && path != "" {
			shared, err := sharedWithLive(ctx, f, record, path)
			if err != nil {
				return err
			}
			if !shared {
				removed = append(removed, frontier.Replacement{Path: derived(ctx, &record.Result.Copy), EntryID: record.ID})
			}
		}
		if len(ids) == batchSize {
			if err := f.Prune(ctx, ids, removed); err != nil {
				return err
			}
			ids, removed = nil, nil
		}
	}
	return f.Prune(ctx, ids, removed)
}

// sharedWithLive reports whether a URL that is not gone has the same saved file as one that is.
func sharedWithLive(ctx context.Context, f *frontier.Frontier, gone frontier.Record, path string) (bool, error) {
	shares := func(e *frontier.Entry) bool { return e.Result.Change != frontier.Gone && e.Result.Path == path }
	alias, found, err := f.Find(ctx, policy.IndexAlias(weburl.Trusted(gone.URL)))
	return shares(gone.Final) || found && shares(alias.Entry), err
}

// Answered reports whether this pass got any URL. If not, the server is probably broken, and nothing is gone.
func Answered(ctx context.Context, f *frontier.Frontier) (bool, error) {
	for record, err := range f.Records(ctx, frontier.Done) {
		if err != nil || record.Pass == f.Job().Pass {
			return err == nil, err
		}
	}
	return false, nil
}
