// Package single is the [job.Coordinator] of a job that one process runs. That process reads
// the seeds, runs the pipeline, and answers other processes over a socket.
package single

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// Coordinator implements [job.Coordinator].
type Coordinator struct{}

// Open implements [job.Coordinator].
func (Coordinator) Open(
	ctx context.Context, where *configs.Profile, access state.Access, _ zerolog.Logger,
) (*state.State, error) {
	return state.OpenLocal(ctx, where, access)
}

// process is a run from the moment that it holds the job's state.
type process struct {
	run      *job.Run
	state    *state.State
	recorder status.Recorder
}

// Run implements [job.Coordinator].
func (Coordinator) Run(ctx context.Context, run *job.Run) (summary.Summary, error) {
	p := run.Policy.Profile
	if !state.Exists(p) && !state.InBucket(p.Output) {
		if err := run.CheckNew(ctx, nil); err != nil { // before anything is made
			return summary.Summary{}, err
		}
	}
	s, err := state.OpenLocal(ctx, p, state.Create)
	if err != nil {
		return summary.Summary{}, err
	}
	s.LogRetries(run.Log)
	result, err := (&process{run: run, state: s}).work(ctx)
	return result, errors.Join(err, s.Release())
}

func (p *process) work(ctx context.Context) (result summary.Summary, err error) {
	began := time.Now()
	defer p.listen(ctx)()
	loadSeeds, err := p.run.Prepare(ctx, p.state)
	if err != nil {
		return result, err
	}
	e, err := engine.New(ctx, p.run.EngineConfig(p.state))
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	start, err := p.run.Begin(ctx, p.state, e.Parts.Sinks, p.recordBucket)
	if err != nil {
		return result, err
	}

	err = p.crawl(ctx, e, start, loadSeeds)
	if err != nil && !job.LeavesStateSound(err) {
		return result, cmp.Or(ctx.Err(), err)
	}
	result, errFinish := p.run.Finish(ctx, p.state, e.Parts.Sinks, e.Seeded.Load() && err == nil)
	result.Elapsed, result.Received = time.Since(began), e.Env.Client.BytesReceived()
	if result.Ending == summary.Stopped {
		result.Ending = cmp.Or(p.run.Stopper.Reason(), summary.Stopped)
	}
	return result, errors.Join(err, errFinish)
}

// recordBucket ties a job's state to an output that does not hold it.
func (p *process) recordBucket(stored *frontier.Job) {
	if output := p.run.Policy.Output; state.InBucket(output) {
		stored.Output, _ = state.Address(output) // only a folder's can fail
	}
}

// crawl runs the pipeline. If the seeds cannot all be read, the work in flight is finished and no more begun.
func (p *process) crawl(
	ctx context.Context, e *engine.Engine, start status.Start, load func(context.Context) error,
) error {
	defer p.run.Attach(p.state, e)()
	p.run.OnStart(start)
	load = p.run.LoadEarly(ctx, load)
	var errSeeds error
	seed := func(serving context.Context) error {
		errSeeds = p.run.Seed(serving, p.state.Frontier, load, e.Parts.Sinks, start)
		if errSeeds != nil {
			e.Dispatcher.Stop()
			return nil
		}
		e.Seeded.Store(true)
		e.Dispatcher.Seeded()
		var runners errgroup.Group
		for _, sink := range part.Only[part.Runner](e.Parts.Sinks) {
			runners.Go(func() error { return sink.Run(ctx, serving.Done()) })
		}
		return runners.Wait()
	}
	err := e.Run(ctx, engine.AbortOnError(seed),
		engine.AbortOnError(func(ctx context.Context) error { return p.recorder.Run(ctx, p.state.Frontier, e.Progress) }),
		engine.AbortOnError(func(ctx context.Context) error {
			return status.ServeMetrics(ctx, p.run.Policy.Metrics, p.run.Log, e.Progress)
		}))
	if errors.Is(errSeeds, context.Canceled) || errors.Is(err, errSeeds) { // the run's end has stopped the seeding
		return err
	}
	return errors.Join(err, errSeeds)
}
