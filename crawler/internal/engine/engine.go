// Package engine is the pipeline of one run: its stages, the channels between them, and
// the commit. It knows requests, tasks and the interfaces of package part, and no feature by name.
package engine

import (
	"context"
	"sync"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/pipeline"
)

// A Duty runs beside the pipeline until ctx ends, which is when the stages have drained.
// It calls abort if the run cannot go on.
type Duty func(ctx context.Context, abort func(error))

// Must returns the duty whose error ends the run.
func Must(do func(context.Context) error) Duty {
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
func (e *Engine) Run(ctx context.Context, duties ...Duty) error {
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

	// pass hands a task to the first of the later stages that has work for it, or else to the commit.
	toCommit := make(chan *task.Task)
	pass := func(t *task.Task, err error, later []*stage) {
		if err != nil {
			abort(err)
		}
		if t == nil {
			return
		}
		select {
		case e.route(t, later, toCommit) <- t:
		case <-ctx.Done():
			t.Release()
		}
	}
	waits := []func(){start(func() error {
		return e.fetch.Run(ctx, e.tickets(ctx), func(r pipeline.Result[*dispatch.Ticket, *task.Task]) {
			t, err := e.fetched(r)
			if t != nil {
				weight := t.Weight()
				e.backlog.add(weight)
				defer e.backlog.remove(weight)
			}
			pass(t, err, e.stages)
		})
	})}
	for i, s := range e.stages {
		waits = append(waits, start(func() error {
			return s.Run(ctx, pipeline.FromChannel(ctx, s.in), func(r pipeline.Result[*task.Task, *task.Task]) {
				t, err := e.settle(s.name, r)
				pass(t, err, e.stages[i+1:])
			})
		}))
	}
	waitCommit := start(func() error { return e.committer.run(ctx, toCommit) })

	// The helpers serve the stages, and end with them.
	serving, dismiss := context.WithCancel(ctx)
	defer dismiss()
	var helpers sync.WaitGroup
	for _, do := range append(e.ownDuties(ctx), duties...) {
		helpers.Go(func() { do(serving, abort) })
	}

	// The stages drain in order. Each may also send a task past the next.
	for i, s := range e.stages {
		waits[i]()
		close(s.in)
	}
	waits[len(e.stages)]()
	close(toCommit)
	waitCommit()
	dismiss()
	helpers.Wait()
	return context.Cause(ctx)
}

// route returns where a task goes next.
func (e *Engine) route(t *task.Task, later []*stage, toCommit chan<- *task.Task) chan<- *task.Task {
	for _, s := range later {
		if t.Active() && s.wants(t) {
			return s.in
		}
	}
	t.Release()
	e.counts.committing.Add(1)
	return toCommit
}

func (e *Engine) ownDuties(run context.Context) []Duty {
	return []Duty{
		Must(func(context.Context) error { return e.feed(run) }), // which may be in a write when the stages have drained
		Must(func(ctx context.Context) error { return e.inbox.Run(ctx, 0) }),
		Must(e.fetching.Network.Watch),
		Must(e.watchStop),
	}
}
