package job

import (
	"context"
	"time"

	"example.com/crawl/crawler/internal/discover"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// idleInterval is how often a job with a [part.Continuer] looks whether any URL is open.
const idleInterval = 20 * time.Millisecond

// LoadEarly loads the seeds before the pipeline starts, if the job reads sitemaps, so that a later seed does not have
// one read again. It returns the function to give to [Run.Seed] in place of load.
func (r *Run) LoadEarly(ctx context.Context, load func(context.Context) error) func(context.Context) error {
	if !r.Policy.Scope.Sitemap || r.seeds.HasStream() {
		return load
	}
	err := load(ctx)
	return func(context.Context) error { return err }
}

// Seed puts into the frontier all that does not come from links: the seeds, what must be
// fetched again to repair the outputs, and what sinks add once the rest has ended. The job
// cannot be over before Seed returns.
func (r *Run) Seed(
	ctx context.Context, f *frontier.Frontier, load func(context.Context) error, sinks []part.Sink, start status.Start,
) error {
	if err := load(ctx); err != nil {
		return err
	}
	if start.Continues && r.Retry == nil {
		if err := repair(ctx, f, part.Only[part.Repairer](sinks)); err != nil {
			return err
		}
	}
	if err := discover.RereadFeeds(ctx, r.Policy, f); err != nil {
		return err
	}
	continuers := part.Only[part.Continuer](sinks)
	for more := len(continuers) > 0; more; {
		for _, sink := range continuers {
			if err := awaitIdle(ctx, f); err != nil {
				return err
			}
			if err := sink.Continue(ctx); err != nil {
				return err
			}
		}
		tally, err := f.Tally(ctx)
		if err != nil {
			return err
		}
		more = tally.Open() > 0
	}
	return nil
}

func repair(ctx context.Context, f *frontier.Frontier, sinks []part.Repairer) error {
	for _, sink := range sinks {
		intact, err := sink.Repair(ctx)
		if err == nil && !intact {
			err = f.UpdateJob(ctx, func(job *frontier.Job) { job.Complete = false })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func awaitIdle(ctx context.Context, f *frontier.Frontier) error {
	for {
		tally, err := f.Tally(ctx)
		if err != nil || tally.Open() == 0 {
			return err
		}
		if err := retry.Sleep(ctx, idleInterval); err != nil {
			return err
		}
	}
}
