package cluster

import (
	"cmp"
	"context"
	"errors"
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

// shardWait is how long a submitter waits for the workers to pack the next shard, before it packs the rest itself.
const shardWait = 30 * time.Second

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
		return summary.Summary{}, cause.Usagef("the results of a cluster's job arise in its workers: " +
			"call Run, and read the manifest")
	}
	if path := run.LocalSeed(); path != "" {
		return summary.Summary{}, cause.Usagef("%s is on this machine, where a cluster's workers cannot read it", path)
	}
	if _, err := forWorkers(run.Policy.Profile); err != nil { // before anything is made
		return summary.Summary{}, err
	}
	s, db, err := open(ctx, run.Policy.Profile, state.Create, run.Log)
	if err != nil {
		return summary.Summary{}, err
	}
	s.LogRetries(run.Log)
	u := &submission{Run: run, State: s, allWorkers: allWorkers{s.Frontier}, workerStats: workerStats{began: time.Now()}}
	result, err := u.submit(ctx, db)
	return result, errors.Join(err, s.Release())
}

// Progress implements [job.Runner].
func (u *submission) Progress() status.Progress { return u.workerStats.progress() }

func (u *submission) submit(ctx context.Context, db *frontier.Postgres) (result summary.Summary, err error) {
	if u.Retry != nil { // a retry reads no seeds, so it cannot say when all have been read
		if view, err := loadView(ctx, u.Frontier); err != nil || !view.Seeded {
			return result, cmp.Or(err, cause.Usagef("this job's seeds have not all been read: "+
				"wait for the run that began it, or repeat that run"))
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
	start, err := u.handOver(ctx)
	if err != nil {
		return result, err
	}
	detach := u.Attach(u.State, u)
	u.OnStart(start)
	seed := func(ctx context.Context) error { return u.Seed(ctx, u.Frontier, loadSeeds, u.sinks, start) }
	view, err := u.seedAndWatch(ctx, seed)
	detach()

	progress := u.workerStats.progress()
	switch {
	case errors.Is(err, errDetached):
		note := "the workers go on with the job; `ActionStop` stops them"
		if !u.seeded.Load() {
			note = "the workers go on, but only with the seeds that were read so far"
		}
		result, err = summary.Summary{Ending: summary.Stopped, Counts: progress.Counts, Warnings: []string{note}}, nil
	case err == nil:
		err = db.Alone(ctx, func() (err error) {
			_, err = u.Frontier.Reload(ctx) // another submitter may have finished it
			if err == nil {
				result, err = u.Finish(ctx, u.State, u.sinks, view.Seeded)
			}
			return err
		})
		if result.Ending == summary.Stopped && view.outOfTime() {
			result.Ending = summary.ReachedMaxTime
		}
	}
	result.Elapsed, result.Received = time.Since(u.workerStats.began), progress.Bytes
	return result, err
}

// handOver gives the workers the job, and lifts any command to stop.
func (u *submission) handOver(ctx context.Context) (start status.Start, err error) {
	// A mistake in the settings is reported here, and not by every worker.
	if _, err := steps.Extractor(u.Policy); err != nil {
		return start, err
	}
	profile, err := forWorkers(u.Policy.Profile)
	if err != nil {
		return start, err
	}
	if u.Frontier.Job().Kind == "" {
		if err := markOutput(ctx, u.State); err != nil {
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
	err = editCommands(ctx, u.Frontier, func(c *commands) {
		if c.mustStop() || start.Counts.Pending == 0 {
			c.Paused, c.Concurrency = false, nil // they belonged to a run that has ended
		}
		c.Seeded, c.Stopped, c.Until = false, false, time.Time{}
		if limit := u.Policy.Limits.MaxTime; limit > 0 {
			c.Until = time.Now().Add(limit)
		}
	})
	if err != nil {
		return start, err
	}
	view, err := loadView(ctx, u.Frontier)
	u.workerStats.start(view)
	return start, err
}
