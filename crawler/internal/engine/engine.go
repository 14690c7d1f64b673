// Package engine is the pipeline of one run: its stages, the channels between them, and
// the commit. It knows requests, tasks and the interfaces of package part, and no feature by name.
package engine

import (
	"context"
	"slices"
	"sync"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/pipeline"
)

// A Service runs beside the pipeline until ctx ends, which is when the stages have drained.
// It calls abort if the run cannot go on.
type Service func(ctx context.Context, abort func(error))

// AbortOnError returns the service whose error ends the run.
func AbortOnError(do func(context.Context) error) Service {
	return func(ctx context.Context, abort func(error)) {
		if err := do(ctx); err != nil {
			abort(err)
		}
	}
}

// Run is the whole pipeline. Each channel is unbuffered, and a task keeps its slot until
// the next stage has taken it, so a full stage holds back the one before it, all the way
// to the network. The one way back, to fetch, is through the frontier, which waits for no
// stage: the cycle cannot deadlock.
func (e *Engine) Run(ctx context.Context, services ...Service) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	start := func(run func() error) (wait func()) {
		var group sync.WaitGroup
		group.Go(func() {
			if err := run(); err != nil {
				abort(err)
			}
		})
		return group.Wait
	}

	toCommit := make(chan *task.Task)
	send := func(t *task.Task, to chan<- *task.Task) {
		select {
		case to <- t:
		case <-ctx.Done():
			t.Release()
		}
	}
	// A task that has passed the gate is processed, unless it has ended or has no body to work on.
	admitted := func(t *task.Task) {
		if t.Active() && t.Body == nil {
			t.End(e.Env.Policy.ComparesByOutputs())
			e.counts.passed(status.Process, t)
		}
		if t.Active() {
			send(t, e.process.in)
		} else {
			send(e.ended(t), toCommit)
		}
	}
	// forward hands a task to the first of the later reading stages that has work for it, or else to the gate.
	forward := func(t *task.Task, later []*stage) {
		if i := slices.IndexFunc(later, func(s *stage) bool { return t.Active() && s.wants(t) }); i >= 0 {
			send(t, later[i].in)
			return
		}
		tasks, err := e.Gate.Admit(ctx, t)
		if err != nil {
			abort(err)
		}
		for _, t := range tasks {
			admitted(t)
		}
	}
	runStage := func(s *stage, next func(*task.Task)) (wait func()) {
		return start(func() error {
			return s.Run(ctx, pipeline.FromChannel(ctx, s.in), func(r pipeline.Result[*task.Task, *task.Task]) {
				t, err := e.taskAfter(s.name, r)
				if err != nil {
					abort(err)
					return
				}
				next(t)
			})
		})
	}

	waitFetch := start(func() error {
		return e.fetch.Run(ctx, e.tickets(ctx), func(r pipeline.Result[*dispatch.Ticket, *task.Task]) {
			t, err := e.fetched(r)
			if err != nil {
				abort(err)
			} else if t != nil {
				weight := t.Weight()
				e.backlog.add(weight)
				defer e.backlog.remove(weight)
				forward(t, e.reading)
			}
		})
	})
	var waitReading []func()
	for i, s := range e.reading {
		waitReading = append(waitReading, runStage(s, func(t *task.Task) { forward(t, e.reading[i+1:]) }))
	}
	drained := make(chan struct{})
	waitGate := start(func() error { return e.watchGate(ctx, drained, admitted) })
	waitProcess := runStage(e.process, func(t *task.Task) { send(e.ended(t), toCommit) })
	waitCommit := start(func() error { return e.committer.run(ctx, toCommit) })

	serviceCtx, stopServices := context.WithCancel(ctx)
	defer stopServices()
	var running sync.WaitGroup
	for _, service := range append(e.ownServices(ctx), services...) {
		running.Go(func() { service(serviceCtx, abort) })
	}

	// The stages drain in order. Each may also send a task past the next.
	waitFetch()
	for i, s := range e.reading {
		close(s.in)
		waitReading[i]()
	}
	close(drained)
	waitGate()
	close(e.process.in)
	waitProcess()
	close(toCommit)
	waitCommit()
	stopServices()
	running.Wait()
	return context.Cause(ctx)
}

// ended readies a task for the commit.
func (e *Engine) ended(t *task.Task) *task.Task {
	t.Release()
	e.counts.committing.Add(1)
	return t
}

func (e *Engine) ownServices(run context.Context) []Service {
	return []Service{
		// The feeder gets the run's context, since it may be in a write when the stages have drained.
		AbortOnError(func(context.Context) error { return e.feed(run) }),
		AbortOnError(func(ctx context.Context) error { return e.inbox.Run(ctx, 0) }),
		AbortOnError(e.fetching.Network.Watch),
		AbortOnError(e.watchStop),
	}
}
