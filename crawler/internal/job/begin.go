package job

import (
	"cmp"
	"context"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/crawler/internal/upgrade"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// CheckNew refuses to start a job that has nothing to do, or that would have to overwrite
// files whose names are fixed. With a nil store it looks in the output folder.
func (r *Run) CheckNew(ctx context.Context, store files.Store) error {
	if r.seeds.Empty() {
		return cause.Usagef("no seeds: name a URL or a file of URLs")
	}
	p := r.Policy.Profile
	return cmp.Or(state.CheckFree(ctx, p, store, manifest.Name), state.CheckFree(ctx, p, store, state.ReportFile))
}

// Prepare does what must come before the parts are built, and returns the function that loads the seeds.
func (r *Run) Prepare(ctx context.Context, s *state.State) (load func(context.Context) error, err error) {
	f := s.Frontier
	if err := r.checkSameJob(ctx, s); err != nil {
		return nil, err
	}
	if err := upgrade.Recipes(ctx, f); err != nil {
		return nil, err
	}
	if r.Retry == nil {
		load, err = r.seeds.Prepare(ctx, s)
	} else {
		load, err = func(context.Context) error { return nil }, r.prepareRetry(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	_, err = r.Cancelled.Load(ctx, f)
	return load, err
}

// checkSameJob refuses a profile of another kind than the stored job, unless that job has no URLs.
func (r *Run) checkSameJob(ctx context.Context, s *state.State) error {
	p, stored := r.Policy, s.Frontier.Job()
	if stored.Kind == "" {
		return r.CheckNew(ctx, s.Output.Store)
	}
	tally, err := s.Frontier.Tally(ctx)
	if err != nil || stored.Kind == string(p.Kind) || summary.CountsOf(tally).Total() == 0 {
		return err
	}
	return cause.Usagef("%s holds a %s job, and this is a %s job: choose another `output`, or continue it as a %[2]s job",
		p.Output, stored.Kind, p.Kind)
}

// Begin records the run's settings, and starts the job again from its seeds if they or a
// refresh call for that. edit may change the stored job further.
func (r *Run) Begin(
	ctx context.Context, s *state.State, sinks []part.Sink, edit func(*frontier.Job),
) (status.Start, error) {
	p, f := r.Policy, s.Frontier
	start := status.Start{Retrying: r.retried}
	profile, err := p.Marshal()
	if err != nil {
		return start, err
	}
	if err := f.ReleaseAll(ctx); err != nil {
		return start, err
	}
	tally, err := f.Tally(ctx)
	if err != nil {
		return start, err
	}
	start.Counts = summary.CountsOf(tally)

	var refused error
	err = f.UpdateJob(ctx, func(stored *frontier.Job) {
		job := *stored
		for _, sink := range part.Only[part.Starter](sinks) {
			refused = cmp.Or(refused, sink.Start(&job, start.Counts.Total() > 0))
		}
		if refused != nil {
			return
		}
		start.Continues = job.Kind == string(p.Kind)
		if r.Retry == nil { // a retry leaves the job's settings as they are
			job.Profile = string(profile)
			r.advance(&job, &start)
		}
		edit(&job)
		*stored = job
	})
	r.AdoptJob(f.Job())
	return start, cmp.Or(err, refused)
}

// advance moves a job to the round and the pass that this run is for.
func (r *Run) advance(job *frontier.Job, start *status.Start) {
	p := r.Policy
	newRound := !start.Continues || p.Refresh && job.RoundEnded
	start.Rebuilding = start.Continues && job.Settings != p.Fingerprint()
	if !start.Continues {
		job.Kind, job.Began, job.Round, job.Pass, job.Layout = string(p.Kind), time.Now(), 0, 0, ""
	}
	if newRound {
		job.Round, job.RoundEnded = job.Round+1, false
	}
	if newRound || start.Rebuilding {
		job.Pass, job.Complete, job.LinkRecipe = job.Pass+1, false, p.LinkRecipe()
	}
	// An empty recipe keeps a refresh from reusing the links of unchanged pages. Such a page may be read after all,
	// and a program's own sinks would then be given it twice.
	if job.LinkRecipe != p.LinkRecipe() || len(r.Custom.Sinks) > 0 {
		job.LinkRecipe = ""
	}
	job.Settings, job.DepthLimited = p.Fingerprint(), p.Scope.Depth != configs.Unlimited
	start.Refreshing = job.Round > 1 && !job.RoundEnded
}

// AdoptJob copies the stored job's start time and round into the run's policy.
func (r *Run) AdoptJob(job frontier.Job) { r.Policy.Began, r.Policy.Round = job.Began, job.Round }
