package engine

import (
	"context"
	"fmt"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/frontier"
)

// Pause implements [control.Target].
func (e *Engine) Pause(context.Context) error {
	e.fetch.Pause()
	// Stopping resumes the stage only once, which a pause must not undo.
	if e.Stopper.Reason() != "" {
		e.fetch.Resume()
		return cause.Usagef("the job is stopping, and cannot be paused")
	}
	return nil
}

// Resume implements [control.Target].
func (e *Engine) Resume(context.Context) error {
	e.fetch.Resume()
	return nil
}

// Stop implements [control.Target].
func (e *Engine) Stop(context.Context) (said string, err error) {
	e.Stopper.Stop(summary.Stopped)
	return "Stopping once the URLs in flight have finished", nil
}

// TakesURLs implements [control.Target].
func (e *Engine) TakesURLs(context.Context) error { return nil }

// SetConcurrency implements [control.Target].
func (e *Engine) SetConcurrency(_ context.Context, name status.StageName, n int) (said string, err error) {
	stages := e.allStages()
	if name.Index() >= len(stages) {
		return "", cause.Usagef("this job has no %s stage", name)
	}
	if most := fetch.MostRequests(); name == status.Fetch && n > most {
		return "", cause.Usagef(
			"the job's limit on open files allows %d requests at once (ulimit -n raises it, for its next run)", most)
	}
	stage := stages[name.Index()]
	said = fmt.Sprintf("The %s stage's concurrency is now %d, from %d", name, n, stage.Stats().Concurrency)
	if name != status.Fetch {
		stage.SetConcurrency(n)
		return said, nil
	}
	e.setFetchConcurrency(n)
	if perHost := e.Env.Policy.Stages.Fetch.PerHost; perHost > 0 && n > perHost {
		said += fmt.Sprintf("; one host still gets %d at most", perHost)
	}
	return said, nil
}

func (e *Engine) setFetchConcurrency(n int) {
	e.Dispatcher.SetConcurrency(n)
	e.fetch.SetConcurrency(n)
}

// CancelTaken implements [control.Target].
func (e *Engine) CancelTaken(ctx context.Context) (int64, error) {
	ticketCovered := func(ticket *dispatch.Ticket) bool { return e.Cancelled.Covers(ticket.Entry) }
	var completions []frontier.Completion
	for _, ticket := range e.Dispatcher.Withdraw(ticketCovered) {
		e.Cancelled.Skip(ticket.Entry)
		completions = append(completions, frontier.Completion{Entry: ticket.Entry})
	}
	if err := e.Env.Frontier.Commit(context.WithoutCancel(ctx), completions, nil); err != nil {
		e.Stopper.Stop(summary.Stopped) // nobody holds those entries now, so the job could never end
		return 0, err
	}
	e.Dispatcher.Committed(len(completions))
	cancelled := len(completions)
	for _, s := range slices.Backward(e.laterStages()) { // so that none is counted twice as it moves on
		cancelled += s.CancelWhere(func(t *task.Task) bool { return e.Cancelled.Covers(&t.Entry) })
	}
	cancelled += e.fetch.CancelWhere(ticketCovered)
	return int64(cancelled), nil
}
