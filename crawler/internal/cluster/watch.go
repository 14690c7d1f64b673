package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/fetch/retry"
)

// seedAndWatch loads the seeds, and returns the job's state once the workers have finished or stopped. If the run is
// told to stop first, its error is errDetached.
func (u *submission) seedAndWatch(ctx context.Context, seed func(context.Context) error) (view jobView, err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	errDone := errors.New("done")
	var group sync.WaitGroup
	start := func(run func() error) {
		group.Go(func() {
			if err := run(); err != nil {
				end(err)
			}
		})
	}
	start(func() error {
		if err := seed(ctx); err != nil {
			return err
		}
		u.seeded.Store(true)
		return u.announceSeeds(context.WithoutCancel(ctx))
	})
	start(func() error { return new(status.Recorder).Run(ctx, u.Frontier, u.workerStats.progress) })
	start(func() error { return status.ServeMetrics(ctx, u.Policy.Metrics, u.Log, u.workerStats.progress) })
	start(func() error { return cmp.Or(u.watch(ctx, &view), errDone) })
	select {
	case <-u.Stopper.Done():
		end(errDetached)
	case <-ctx.Done():
	}
	group.Wait()
	err = context.Cause(ctx)
	if errors.Is(err, errDone) {
		err = nil
	}
	return view, err
}

// announceSeeds tells everyone whether this run has more seeds to read.
func (u *submission) announceSeeds(ctx context.Context) error {
	return editCommands(ctx, u.Frontier, func(c *commands) { c.Seeded = u.seeded.Load() })
}

// currentView returns the job's state. It counts as seeded only once this run has read its seeds too.
func (u *submission) currentView(ctx context.Context) (jobView, error) {
	seeded := u.seeded.Load() // read first, so that if it is set, the view counts every seed
	view, err := loadView(ctx, u.Frontier)
	if err == nil && view.Seeded && !seeded { // another submitter has read all of its own seeds
		view.Seeded, err = false, u.announceSeeds(ctx)
	}
	return view, err
}

// hint says what the job is waiting for, if that is up to the user.
func (u *submission) hint(view *jobView) string {
	switch {
	case time.Since(u.workerStats.began) < 2*time.Second:
	case view.Tally.Open() == 0 && !view.Seeded && u.seeded.Load():
		return "Waiting for another run of the job to read its seeds; if it has ended, repeat it"
	case len(view.Workers) == 0:
		return "Waiting for workers: run a `Worker`, with the same `cluster`, on each machine"
	}
	return ""
}

// watch keeps latest up to date until the workers have finished or stopped.
func (u *submission) watch(ctx context.Context, latest *jobView) error {
	hinted, unpacked, packedAt := "", -1, time.Now()
	for {
		view, err := u.currentView(ctx)
		if err != nil {
			return err
		}
		*latest = view
		u.workerStats.update(view)
		hint := u.hint(&view)
		switch {
		case len(view.Workers) == 0 && (view.isOver() || view.mustStop()):
			return nil
		case view.isOver():
			// Shards are left to the workers for as long as they make progress.
			left, err := u.Frontier.UnpackedShards(ctx)
			if len(left) != unpacked {
				unpacked, packedAt = len(left), time.Now()
			}
			if err != nil || len(left) == 0 || time.Since(packedAt) > shardWait {
				return err
			}
		case hint != "" && hint != hinted:
			hinted = hint
			u.Log.Info().Str("detail", hint).Msg("waiting")
		}
		if err := retry.Sleep(ctx, viewInterval); err != nil {
			return err
		}
	}
}
