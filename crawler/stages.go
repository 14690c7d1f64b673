package crawler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/refresh"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/scheduler"
	"example.com/crawl/storage/frontier"
)

const (
	// The bodies waiting for one stage hold this much memory for each of its workers, up to a bound.
	weightPerWorker, mostWeight = 2 << 20, 32 << 20
	// fetchGrace is how long after a request's own timeout the stage gives up on it.
	// The client ends requests itself, since it alone knows how far each got.
	fetchGrace = time.Minute
)

func (e *engine) newStages() {
	stages := e.job.policy.Stages
	// The fetch stage has no queue of its own. Its queue is the dispatcher's, where a
	// URL waits for its host without holding a slot.
	e.fetch = pipeline.NewStage(pipeline.Config[*dispatch.Ticket, *work.Unit]{
		Name: string(Fetch), Concurrency: stages.Fetch.Concurrency, Work: e.fetcher.Work,
		Describe: func(t *dispatch.Ticket) pipeline.Traits {
			traits := pipeline.Traits{Label: t.To.String()}
			if timeout := e.fetcher.Timeout(t); timeout > 0 {
				traits.Timeout = timeout + fetchGrace
			}
			return traits
		},
		Discard: func(u *work.Unit) {
			if u != nil {
				u.Release()
			}
		},
	})
	e.discover = newUnitStage(Discover, stages.Discover, e.discoverer.Work)
	e.process = newUnitStage(Process, stages.Process, e.processUnit)
}

func (e *engine) processUnit(ctx context.Context, u *work.Unit) error {
	if u.Prior.SHA256 != u.Result.SHA256 {
		twins := refresh.IndexAliases{Frontier: e.state.frontier, Output: e.state.output}
		if err := twins.PutAside(ctx, u.URL, &u.Prior); err != nil {
			return err
		}
	}
	return e.processor.Work(ctx, u)
}

// newUnitStage returns a stage whose tasks each do their work on a fork of a unit.
func newUnitStage(name StageName, settings configs.Stage, do func(context.Context, *work.Unit) error) *pipeline.Stage[*work.Unit, *work.Unit] {
	return pipeline.NewStage(pipeline.Config[*work.Unit, *work.Unit]{
		Name: string(name), Concurrency: settings.Workers(), Queue: settings.Queue, Timeout: settings.Timeout,
		QueueWeight: min(int64(settings.Workers())*weightPerWorker, mostWeight),
		Describe: func(u *work.Unit) pipeline.Traits {
			return pipeline.Traits{Priority: u.Priority, Weight: u.Weight(), Label: u.Entry.URL}
		},
		Work: func(ctx context.Context, u *work.Unit) (*work.Unit, error) {
			fork, done, ok := u.Fork()
			if !ok {
				return nil, ctx.Err()
			}
			defer done()
			return fork, do(ctx, fork)
		},
		Discard: func(u *work.Unit) {
			if u != nil {
				u.Discard()
			}
		},
	})
}

// fetched returns the unit, if any, that a task of the fetch stage leaves.
func (e *engine) fetched(r pipeline.Result[*dispatch.Ticket, *work.Unit]) (*work.Unit, error) {
	if r.Err != nil {
		e.dispatcher.Finish(r.In, dispatch.Abandoned()) // in case the task never ran, or still does
	}
	if r.In.Kind == dispatch.Robots {
		if _, late := errors.AsType[*scheduler.TimeoutError](r.Err); late {
			return nil, nil
		}
		return nil, r.Err
	}
	result := pipeline.Result[*work.Unit, *work.Unit]{Out: r.Out, Err: r.Err}
	if r.Err != nil {
		result.In = work.New(r.In.Entry)
	}
	return e.settle(Fetch, result)
}

// settle returns the unit that a task leaves. A timeout, a cancellation or a panic
// ends that unit alone; any other error stops the job.
func (e *engine) settle(stage StageName, r pipeline.Result[*work.Unit, *work.Unit]) (*work.Unit, error) {
	u := r.Out
	if r.Err != nil {
		u = r.In.Clone()
		_, late := errors.AsType[*scheduler.TimeoutError](r.Err)
		crash, panicked := errors.AsType[*scheduler.PanicError](r.Err)
		switch {
		case late:
			u.End(frontier.Failed, cause.Timeout, fmt.Sprintf("the %s stage took longer than stages.%[1]s.timeout", stage))
		case panicked:
			u.End(frontier.Failed, cause.Crash, fmt.Sprintf("the %s stage crashed on it: %v", stage, crash))
		case errors.Is(r.Err, scheduler.ErrCanceled):
			u.End(frontier.Skipped, cause.Cancelled, "cancelled while the job ran")
		default:
			u.Release()
			return nil, r.Err
		}
	}
	if e.job.policy.Kind == configs.KindDataset {
		shards.Withdraw(e.job.policy, u)
	}
	e.counts.note(stage, u)
	return u, nil
}
