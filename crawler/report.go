package crawler

import (
	"context"
	"io"
	"os"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/diff"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
)

// Diff writes what a job's latest refresh has changed, in one URL or, if url is empty, in
// all. It counts the URLs that are new, changed or gone.
func Diff(ctx context.Context, where *configs.Profile, url string, w io.Writer) (changed int, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(nil), func(stored job.Stored) error {
		if stored.Policy.Round < 2 {
			return cause.Usagef("the job in %s has not been refreshed: run it again with `refresh` first", where.Output)
		}
		store, err := state.OpenStore(ctx, where.Output, os.TempDir())
		if err != nil {
			return err
		}
		changes := diff.Job{Frontier: stored.Frontier, Store: store}
		if url == "" {
			changed, err = changes.WriteAll(ctx, w)
			return err
		}
		record, err := status.Find(ctx, stored.Policy, stored.Frontier, url)
		if err != nil {
			return err
		}
		wrote, err := changes.Write(ctx, w, record.Entry)
		if wrote {
			changed = 1
		}
		return err
	})
	return changed, err
}

// WriteReport writes the report.html of a job as it now stands, running or not, and
// returns its name in the output folder.
func WriteReport(ctx context.Context, where *configs.Profile, options ...Option) (name string, err error) {
	return coordinatorOf(where).Report(ctx, where, optionsOf(options))
}
