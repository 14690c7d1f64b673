package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/scheduler"
	"example.com/crawl/storage/frontier"
)

// The bodies waiting for one stage hold this much memory for each of its workers, up to a bound.
const weightPerWorker, mostWeight = 2 << 20, 32 << 20

// stage is one of those after fetch.
type stage struct {
	*pipeline.Stage[*task.Task, *task.Task]
	name status.StageName
	in   chan *task.Task
	// wants reports whether an active task has work in a reading stage.
	wants func(*task.Task) bool
}

func (e *Engine) newStages() {
	settings := e.Env.Policy.Stages
	slots, _ := e.Env.Policy.FetchSlots()
	e.fetch = e.newFetchStage(slots)
	planned := func(steps task.Steps, t *task.Task) bool {
		if len(steps.List) == 0 || t.Body == nil {
			return false
		}
		_, wanted := steps.Want(t.Document())
		return wanted
	}

	if render := e.stepsOf(e.Parts.Render); len(render.List) > 0 {
		// The render steps keep their own deadline, which leaves out the time that they wait for a host.
		limits := configs.Stage{Concurrency: settings.Render.Workers(), Queue: settings.Render.Queue}
		wants := func(t *task.Task) bool { return planned(render, t) }
		e.reading = append(e.reading, newStage(status.Render, limits, wants, render.Run))
	}

	discover := e.stepsOf(e.Parts.Discover)
	e.reading = append(e.reading, newStage(status.Discover, settings.Discover,
		func(t *task.Task) bool { return e.discoverer.Wants(t) || planned(discover, t) },
		func(ctx context.Context, t *task.Task) error {
			if err := e.discoverer.Read(ctx, t); err != nil {
				return err
			}
			return e.runSteps(ctx, discover, t)
		}))

	process := e.stepsOf(e.Parts.Process)
	e.process = newStage(status.Process, settings.Process, nil,
		func(ctx context.Context, t *task.Task) error {
			if err := e.runSteps(ctx, process, t); err != nil {
				return err
			}
			if t.Active() && t.Result.Reason == "" && !e.Env.Policy.Accepts(t.Subject()) {
				t.Result.Reason = "read for links, but matches no scope.accept pattern"
			}
			t.DropPage()
			t.End(e.Env.Policy.ComparesByOutputs())
			return nil
		})
}

// runSteps runs a stage's steps, and queues the requests that they return.
func (e *Engine) runSteps(ctx context.Context, steps task.Steps, t *task.Task) error {
	if err := steps.Run(ctx, t); err != nil {
		return err
	}
	return e.discoverer.Follow(ctx, t)
}

// newStage returns a stage that does its work on a fork of each task.
func newStage(
	name status.StageName, settings configs.Stage,
	wants func(*task.Task) bool, work func(context.Context, *task.Task) error,
) *stage {
	config := pipeline.Config[*task.Task, *task.Task]{
		Name: string(name), Concurrency: settings.Workers(), Queue: settings.Queue, Timeout: settings.Timeout,
		QueueWeight: min(int64(settings.Workers())*weightPerWorker, mostWeight),
		Describe: func(t *task.Task) pipeline.Traits {
			return pipeline.Traits{Priority: t.Priority, Weight: t.Weight(), Label: t.URL}
		},
		Work: func(ctx context.Context, t *task.Task) (*task.Task, error) {
			fork, done, ok := t.Fork()
			if !ok {
				return nil, ctx.Err()
			}
			defer done()
			return fork, work(ctx, fork)
		},
		Discard: func(t *task.Task) {
			if t != nil {
				t.DiscardFiles()
			}
		},
	}
	return &stage{pipeline.NewStage(config), name, make(chan *task.Task), wants}
}

// taskAfter returns the task as a stage has left it. A timeout, a cancellation or a panic
// ends that task alone; any other error stops the job.
func (e *Engine) taskAfter(name status.StageName, r pipeline.Result[*task.Task, *task.Task]) (*task.Task, error) {
	t := r.Out
	if r.Err != nil {
		t = r.In.Clone()
		failure := failureOf(name, r.Err)
		if failure.IsZero() {
			t.Release()
			return nil, r.Err
		}
		t.Fail(failure)
	}
	if t.State == frontier.Failed || t.State == frontier.Skipped {
		e.filterOutputs(t)
	}
	e.counts.passed(name, t)
	return t, nil
}

// failureOf returns what a scheduler's error means for the URL, or nothing if it concerns the job.
func failureOf(name status.StageName, err error) cause.Failure {
	if _, late := errors.AsType[*scheduler.TimeoutError](err); late {
		reason := fmt.Sprintf("the %s stage took longer than stages.%[1]s.timeout", name)
		return cause.Failure{Cause: cause.Timeout, Reason: reason, Temporary: true}
	}
	if crash, panicked := errors.AsType[*scheduler.PanicError](err); panicked {
		return cause.Fail(cause.Crash, fmt.Sprintf("the %s stage crashed on it: %v", name, crash))
	}
	if errors.Is(err, scheduler.ErrCanceled) {
		return cause.Skip(cause.Cancelled, "cancelled while the job ran")
	}
	return cause.Failure{}
}

// filterOutputs drops the earlier outputs that a part does not let a task keep.
func (e *Engine) filterOutputs(t *task.Task) {
	if len(e.filters) == 0 || len(t.Result.Outputs) == 0 {
		return
	}
	doc := t.Document()
	t.Result.Outputs = slices.DeleteFunc(slices.Clone(t.Result.Outputs), func(output frontier.Output) bool {
		return slices.ContainsFunc(e.filters, func(f part.OutputFilter) bool { return !f.Keeps(doc, t.Failure, output) })
	})
}

// laterStages returns those after fetch, in order.
func (e *Engine) laterStages() []*stage { return append(slices.Clip(e.reading), e.process) }
