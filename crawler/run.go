package crawler

import (
	"cmp"
	"context"
	"errors"
	"syscall"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/fetching"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/frontier"
)

// crawl is a run from the moment that it holds the job's state.
func (j *Job) crawl(ctx context.Context, s *state, observe func(Result)) (Summary, error) {
	began := time.Now()
	if err := j.checkSameJob(ctx, s.frontier); err != nil {
		return Summary{}, err
	}
	defer j.listen(ctx, s)()
	loadSeeds, err := j.prepare(ctx, s.frontier)
	if err != nil {
		return Summary{}, err
	}
	e, err := j.newEngine(ctx, s, observe)
	if err != nil {
		return Summary{}, err
	}
	start, err := j.begin(ctx, s.frontier, "")
	if err == nil {
		j.engine.Store(e)
		j.onStart(start)
		err = e.runAlone(ctx, loadSeeds)
		j.engine.Store(nil)
	}
	if err = errors.Join(err, e.close()); err != nil && !leavesStateSound(err) {
		return Summary{}, cmp.Or(ctx.Err(), err)
	}

	summary, finishErr := j.finish(ctx, s, e.seeded.Load() && err == nil)
	summary.Elapsed, summary.Received = time.Since(began), e.client.BytesReceived()
	if summary.Ending == Stopped {
		summary.Ending = cmp.Or(j.stopping(), Stopped)
	}
	return summary, errors.Join(err, finishErr)
}

// runAlone runs a job that has no other process, and so also reads its seeds and packs its shards.
func (e *engine) runAlone(ctx context.Context, loadSeeds func(context.Context) error) error {
	var seedErr error
	err := e.run(ctx, must(e.serve), must(func(serving context.Context) error {
		if seedErr = e.seed(serving, loadSeeds); seedErr != nil || e.job.policy.Kind != configs.KindDataset {
			return nil
		}
		return e.job.packer(e.state).Run(ctx, serving.Done())
	}))
	if errors.Is(seedErr, context.Canceled) {
		seedErr = nil
	}
	return errors.Join(err, seedErr)
}

// seed loads the seeds. If they cannot all be read, the work in flight is finished and no more begun.
func (e *engine) seed(ctx context.Context, load func(context.Context) error) error {
	if err := load(ctx); err != nil {
		e.dispatcher.Stop()
		return err
	}
	e.seeded.Store(true)
	e.dispatcher.Seeded()
	return nil
}

// leavesStateSound reports whether a run that ended in err can still write its manifest.
func leavesStateSound(err error) bool {
	_, input := errors.AsType[*seeding.InputError](err)
	atFloor := errors.Is(err, fetch.ErrDiskFull) && !errors.Is(err, syscall.ENOSPC) // which leaves room for it
	return input || atFloor || errors.Is(err, fetching.ErrOutage)
}

// checkSameJob refuses to continue a job with a profile that is no version of it. A job
// that never took a URL gives way to any.
func (j *Job) checkSameJob(ctx context.Context, f *frontier.Frontier) error {
	p, stored := j.policy, f.Job()
	tally, err := f.Tally(ctx)
	switch {
	case err != nil || stored.Kind == "" || countsOf(tally).Total() == 0:
		return err
	case stored.Kind != string(p.Kind):
		return usagef("%s holds a %s job, and this is a %s job: choose another --output, or continue it with -p %s", p.Output, stored.Kind, p.Kind, stored.Kind)
	case p.Kind == configs.KindDataset && stored.ShardSize != p.Dataset.ShardSize:
		return usagef("the dataset in %s has %d rows to a shard, and its keys would shift: keep that, or choose another --output", p.Output, stored.ShardSize)
	}
	return nil
}

// begin records the run's settings, and starts a new pass over the job if they or a refresh call for one.
// Only a cluster's job has a workerProfile.
func (j *Job) begin(ctx context.Context, f *frontier.Frontier, workerProfile string) (start Start, err error) {
	p := j.policy
	profile, err := p.Marshal()
	if err != nil {
		return start, err
	}
	var output string
	if workerProfile != "" || inBucket(p.Output) {
		if output, err = addressOf(p.Output); err != nil {
			return start, err
		}
	}
	if err := f.ReleaseAll(ctx); err != nil {
		return start, err
	}
	tally, err := f.Tally(ctx)
	if err != nil {
		return start, err
	}
	start.Counts = countsOf(tally)
	err = f.UpdateJob(ctx, func(job *frontier.Job) {
		start.Continues = job.Kind == string(p.Kind)
		job.Output, job.WorkerProfile = cmp.Or(job.Output, output), workerProfile
		if j.retry != nil {
			return // a retry leaves the job's settings as they are
		}
		newRound := p.Refresh && job.RoundEnded
		start.Rebuilding = start.Continues && job.Settings != p.Fingerprint()
		if !start.Continues {
			job.Kind, job.Began, job.Round, job.Pass, job.Layout = string(p.Kind), time.Now(), 0, 0, ""
		}
		if !start.Continues || newRound {
			job.Round, job.RoundEnded = job.Round+1, false
		}
		if !start.Continues || newRound || start.Rebuilding {
			job.Pass, job.Complete = job.Pass+1, false
		}
		if p.Kind == configs.KindDataset {
			job.ShardSize = p.Dataset.ShardSize
		}
		job.Profile, job.Settings, job.DepthLimited = string(profile), p.Fingerprint(), p.Scope.Depth != configs.Unlimited
		start.Refreshing = job.Round > 1 && !job.RoundEnded
	})
	p.Began, p.Round = f.Job().Began, f.Job().Round
	return start, err
}

func countsOf(tally frontier.Tally) Counts {
	return Counts{
		Pending: tally.Open(),
		Done:    tally[frontier.Done] + tally[frontier.Redirected],
		Failed:  tally[frontier.Failed],
		Skipped: tally[frontier.Skipped] + tally[frontier.Unfollowed],
	}
}
