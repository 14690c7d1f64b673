package engine

import (
	"context"
	"time"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/summary"
)

// stopGrace is how long the requests in flight get to finish once the run is to stop.
const stopGrace = 2 * time.Second

// watchStop ends dispatching when the job is told to stop or its time is up, and soon
// after that the transfers in flight, which the next run continues.
func (e *Engine) watchStop(ctx context.Context) error {
	if limit := e.Env.Policy.Limits.MaxTime; limit > 0 {
		defer time.AfterFunc(limit, func() { e.Stopper.Stop(summary.ReachedMaxTime) }).Stop()
	}
	if !await(ctx, e.Stopper.Done()) {
		return nil
	}
	e.Dispatcher.Stop()
	e.fetch.Resume() // a paused stage would never see the end of its input

	if e.Stopper.Reason() == summary.ReachedMaxTime && await(ctx, time.After(stopGrace)) {
		e.interruptContinuable()
	}
	if await(ctx, e.Stopper.Interrupted()) && await(ctx, time.After(stopGrace)) {
		e.interrupt(func(*dispatch.Ticket) bool { return true })
	}
	return nil
}

// interruptContinuable leaves running the transfers that would have to start again, since a
// job that always runs with a time limit would otherwise never get them.
func (e *Engine) interruptContinuable() {
	spared := map[string]bool{}
	for _, transfer := range e.fetching.Transfers.List() {
		if !transfer.Resumable {
			spared[transfer.URL] = true
			e.Env.Warn(transfer.URL + " is left to finish after limits.max_time, since its server could not continue it")
		}
	}
	e.interrupt(func(ticket *dispatch.Ticket) bool { return ticket.Entry == nil || !spared[ticket.URL] })
}

func (e *Engine) interrupt(match func(*dispatch.Ticket) bool) {
	e.interrupting.Store(true)
	e.fetch.CancelWhere(match)
}

// await reports whether a signal came before ctx ended.
func await[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}
