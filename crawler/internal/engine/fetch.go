package engine

import (
	"context"
	"errors"
	"iter"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/scheduler"
	"example.com/crawl/storage/frontier"
)

// fetchGrace is how long after a request's own timeout the stage gives up on it.
// The client ends requests itself, since it alone knows how far each got.
const fetchGrace = time.Minute

// newFetchStage returns a stage without a queue of its own. Its queue is the dispatcher's,
// where a URL waits for its host without holding a slot.
func (e *Engine) newFetchStage(concurrency int) *pipeline.Stage[*dispatch.Ticket, *task.Task] {
	return pipeline.NewStage(pipeline.Config[*dispatch.Ticket, *task.Task]{
		Name: string(status.Fetch), Concurrency: concurrency, Work: e.fetching.Work,
		Describe: func(ticket *dispatch.Ticket) pipeline.Traits {
			traits := pipeline.Traits{Label: ticket.To.String()}
			if timeout := e.fetching.Timeout(ticket); timeout > 0 {
				traits.Timeout = timeout + fetchGrace
			}
			return traits
		},
		Discard: func(t *task.Task) {
			if t != nil {
				t.Release()
			}
		},
	})
}

// feed keeps the dispatcher supplied until dispatching ends.
func (e *Engine) feed(ctx context.Context) error {
	err := e.Dispatcher.Feed(ctx)
	if e.Dispatcher.ReachedMaxURLs() {
		e.Stopper.Stop(summary.ReachedMaxPages)
	}
	return err
}

// tickets yields the dispatcher's tickets, of which it refuses the cancelled ones. So a
// cancel also reaches the URLs that are found after it, in this run or a later one.
func (e *Engine) tickets(ctx context.Context) iter.Seq[*dispatch.Ticket] {
	return func(yield func(*dispatch.Ticket) bool) {
		for ticket := range e.Dispatcher.Tickets(ctx) {
			if e.Cancelled.Covers(ticket.Entry) {
				e.Dispatcher.Finish(ticket, dispatch.Abandoned())
				ticket.Kind = dispatch.Refused
				ticket.Failure = cause.Skip(cause.Cancelled, e.Cancelled.Reason(ticket.URL))
			}
			if !yield(ticket) {
				return
			}
			e.backlog.awaitRoom(ctx)
			if e.Stopper.Reason() != "" {
				e.Dispatcher.Stop() // watchStop does so too, but perhaps only after the next ticket
			}
		}
	}
}

// fetched returns the task, if any, that the fetch stage has made of a ticket.
func (e *Engine) fetched(r pipeline.Result[*dispatch.Ticket, *task.Task]) (*task.Task, error) {
	if r.Err != nil {
		e.Dispatcher.Finish(r.In, dispatch.Abandoned()) // in case the work never ran, or still does
	}
	if r.In.Entry == nil {
		if _, late := errors.AsType[*scheduler.TimeoutError](r.Err); late || errors.Is(r.Err, scheduler.ErrCanceled) {
			return nil, nil
		}
		return nil, r.Err
	}
	if errors.Is(r.Err, scheduler.ErrCanceled) && e.interrupting.Load() && !e.Cancelled.Covers(r.In.Entry) {
		t := task.New(r.In.Entry, e.Env.Policy)
		t.State, t.Host = frontier.Pending, r.In.Host
		return t, nil
	}
	result := pipeline.Result[*task.Task, *task.Task]{Out: r.Out, Err: r.Err}
	if r.Err != nil {
		result.In = task.New(r.In.Entry, e.Env.Policy)
	}
	return e.taskAfter(status.Fetch, result)
}

// outOfFiles lowers the fetch stage's concurrency, and reports whether there was any to give up.
func (e *Engine) outOfFiles() bool {
	now := e.fetch.Stats().Concurrency
	if now == 1 {
		return false
	}
	e.setFetchConcurrency(now * 3 / 4)
	e.Env.Warn("too many open files: lowering stages.fetch.concurrency (ulimit -n raises the limit)")
	return true
}

// setOffline stops requests while the network is down, or starts them again.
func (e *Engine) setOffline(offline bool) {
	e.Dispatcher.SetOffline(offline)
	if offline {
		e.Env.Log.Warn().Msg("no host can be reached: waiting for the network")
	} else {
		e.Env.Log.Info().Msg("the network is back")
	}
}
