package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// errDetached is why a submitter stops watching a job that goes on.
var errDetached = errors.New("detached")

// submission is a run of a cluster's job. It reads the seeds, watches the workers and
// writes the job's own files, but fetches nothing.
type submission struct {
	*job.Run
	*state.State
	allWorkers
	sinks       []part.Sink
	workerStats workerStats
	// seeded is set once this run has read all of its own seeds.
	seeded atomic.Bool
}

// Run implements [job.Coordinator].
func (Coordinator) Run(ctx context.Context, run *job.Run) (summary.Summary, error) {
	if run.Observed {
		return summary.Summary{}, cause.Usagef("the results of a cluster's job arise in its workers: call Run, and read the manifest")
	}
	if _, err := forWorkers(run.Policy.Profile); err != nil { // before anything is made
		return summary.Summary{}, err
	}
	s, db, err := open(ctx, run.Policy.Profile, state.Create, run.Log)
	if err != nil {
		return summary.Summary{}, err
	}
	u := &submission{Run: run, State: s, allWorkers: allWorkers{s.Frontier}, workerStats: workerStats{began: time.Now()}}
	result, err := u.submit(ctx, db)
	return result, errors.Join(err, s.Release())
}

// Progress implements [job.Working].
func (u *submission) Progress() status.Progress { return u.workerStats.progress() }

func (u *submission) submit(ctx context.Context, db *frontier.Postgres) (result summary.Summary, err error) {
	if u.Retry != nil { // which reads no seeds, and so cannot vouch for them
		if view, err := Look(ctx, u.Frontier); err != nil || !view.Seeded {
			return result, cmp.Or(err, cause.Usagef("this job's seeds have not all been read: wait for the command that began it, or run that again"))
		}
	}
	loadSeeds, err := u.Prepare(ctx, u.State)
	if err != nil {
		return result, err
	}
	set, err := u.Custom.BuildSinks(ctx, u.Env(u.State))
	defer func() { err = errors.Join(err, set.Close()) }()
	if err != nil {
		return result, err
	}
	u.sinks = append([]part.Sink{&orphanCleaner{State: u.State, address: u.Policy.Output}}, set.Sinks...)
	start, err := u.hand(ctx)
	if err != nil {
		return result, err
	}
	detach := u.Attach(u.State, u)
	u.OnStart(start)
	view, err := u.attend(ctx, func(ctx context.Context) error { return u.Seed(ctx, u.Frontier, loadSeeds, u.sinks, start) })
	detach()

	progress := u.workerStats.progress()
	switch {
	case errors.Is(err, errDetached):
		note := "the workers go on with the job; crawl ctl stop stops them"
		if !u.seeded.Load() {
			note = "the workers go on, but only with the seeds that were read so far"
		}
		result, err = summary.Summary{Ending: summary.Stopped, Counts: progress.Counts, Warnings: []string{note}}, nil
	case err == nil:
		err = db.Alone(ctx, func() (err error) {
			if _, err = u.Frontier.Reload(ctx); err == nil { // another submitter may have finished it
				result, err = u.Finish(ctx, u.State, u.sinks, view.Seeded)
			}
			return err
		})
		if result.Ending == summary.Stopped && view.OutOfTime() {
			result.Ending = summary.ReachedMaxTime
		}
	}
	result.Elapsed, result.Received = time.Since(u.workerStats.began), progress.Bytes
	return result, err
}

// hand gives the workers the job, and lifts any order to stop.
func (u *submission) hand(ctx context.Context) (start status.Start, err error) {
	// A mistake in the settings is reported here, and not by every worker.
	if _, err := steps.Extractor(u.Policy, u.Callbacks); err != nil {
		return start, err
	}
	profile, err := forWorkers(u.Policy.Profile)
	if err != nil {
		return start, err
	}
	if u.Frontier.Job().Kind == "" {
		if err := mark(ctx, u.State); err != nil {
			return start, err
		}
	}
	output, err := state.Address(u.Policy.Output)
	if err != nil {
		return start, err
	}
	start, err = u.Begin(ctx, u.State, u.sinks, func(stored *frontier.Job) {
		stored.Output, stored.WorkerProfile = cmp.Or(stored.Output, output), profile
	})
	if err != nil {
		return start, err
	}
	err = Order(ctx, u.Frontier, func(orders *Orders) {
		if orders.Stopped || !orders.Until.IsZero() && time.Now().After(orders.Until) || start.Counts.Pending == 0 {
			orders.Paused, orders.Concurrency = false, nil // they belonged to a run that has ended
		}
		orders.Seeded, orders.Stopped, orders.Until = false, false, time.Time{}
		if limit := u.Policy.Limits.MaxTime; limit > 0 {
			orders.Until = time.Now().Add(limit)
		}
	})
	if err != nil {
		return start, err
	}
	view, err := Look(ctx, u.Frontier)
	u.workerStats.start(view)
	return start, err
}

// attend loads the seeds, and returns how the job stands once the workers have done
// what they will. If the run is told to stop first, its error is errDetached.
func (u *submission) attend(ctx context.Context, loadSeeds func(context.Context) error) (view View, err error) {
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
		if err := loadSeeds(ctx); err != nil {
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
	if err = context.Cause(ctx); errors.Is(err, errDone) {
		err = nil
	}
	return view, err
}

// announceSeeds tells everyone whether this run has more seeds to read.
func (u *submission) announceSeeds(ctx context.Context) error {
	return Order(ctx, u.Frontier, func(orders *Orders) { orders.Seeded = u.seeded.Load() })
}

// look returns how the job stands, after setting right what other processes have left wrong.
func (u *submission) look(ctx context.Context) (View, error) {
	seeded := u.seeded.Load() // before the look, so that it vouches for what is counted
	view, err := Look(ctx, u.Frontier)
	if err == nil && view.Seeded && !seeded { // another submitter has come to the end of its own
		view.Seeded, err = false, u.announceSeeds(ctx)
	}
	if err != nil {
		return view, err
	}
	return view, view.Evict(ctx, u.Frontier)
}

// hint says what the job is waiting for, if that is up to the user.
func (u *submission) hint(view *View) string {
	switch {
	case time.Since(u.workerStats.began) < 2*time.Second:
	case view.Tally.Open() == 0 && !view.Seeded && u.seeded.Load():
		return "Waiting for another submitting command to read its seeds; if it has ended, run it again"
	case len(view.Workers) == 0:
		return "Waiting for workers: run crawl worker --cluster URL on each machine"
	}
	return ""
}

// watch keeps latest up to date until the workers have done what they will.
func (u *submission) watch(ctx context.Context, latest *View) error {
	lease, _ := Lease() // it was read to connect
	hinted, unpacked, packedAt := "", -1, time.Now()
	for {
		view, err := u.look(ctx)
		if err != nil {
			return err
		}
		*latest = view
		u.workerStats.see(view)
		switch hint := u.hint(&view); {
		case len(view.Workers) == 0 && (view.Over() || view.Halted()):
			return nil
		case view.Over():
			// Shards are left to the workers for as long as they make headway.
			left, err := shardsLeft(ctx, u.Frontier)
			if left != unpacked {
				unpacked, packedAt = left, time.Now()
			}
			if err != nil || left == 0 || time.Since(packedAt) > lease {
				return err
			}
		case hint != "" && hint != hinted:
			hinted = hint
			u.Log.Info().Msg(hint)
		}
		if err := Rest(ctx); err != nil {
			return err
		}
	}
}

// shardsLeft counts the shards of a dataset that have yet to be packed.
func shardsLeft(ctx context.Context, f *frontier.Frontier) (int, error) {
	shards, err := f.UnpackedShards(ctx)
	return len(shards), err
}
