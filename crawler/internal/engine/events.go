package engine

import (
	"context"
	"sync/atomic"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

// loggedFailures is how many failures of a run are logged as warnings. The rest are
// logged at debug level, and the summary counts them all.
const loggedFailures = 100

// counters counts what a run has done.
type counters struct {
	stages     [status.StageCount]struct{ done, failed atomic.Int64 }
	ended      atomic.Int64
	failures   atomic.Int64
	committing atomic.Int64 // tasks that have left the stages and are not yet committed
}

// passed counts a task that has been through a stage.
func (c *counters) passed(name status.StageName, t *task.Task) {
	switch t.State {
	case frontier.Pending, frontier.Waiting:
	case frontier.Failed:
		c.stages[name.Index()].failed.Add(1)
	default:
		c.stages[name.Index()].done.Add(1)
	}
}

func (e *Engine) flush(ctx context.Context) error {
	if err := e.inbox.Flush(ctx); err != nil {
		return err
	}
	return e.Env.Policy.Matches.Save(ctx, e.Env.Frontier)
}

// committed logs a batch that is now durable, and shows it to the sinks that take batches.
func (e *Engine) committed(ctx context.Context, batch []*task.Task, completions []frontier.Completion) error {
	e.Dispatcher.Committed(len(batch))
	e.counts.committing.Add(-int64(len(batch)))
	for _, t := range batch {
		t.ReleaseFiles()
		e.log(t)
		if !t.State.Open() {
			e.counts.ended.Add(1)
		}
	}
	for _, sink := range part.Only[part.BatchSink](e.Parts.Sinks) {
		if err := sink.Committed(ctx, completions); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) log(t *task.Task) {
	level := e.Env.Log.Debug
	if t.State == frontier.Failed && e.counts.failures.Add(1) <= loggedFailures {
		level = e.Env.Log.Warn
	}
	event := level()
	if !event.Enabled() {
		return
	}
	event = event.Str("url", t.URL)
	switch failures := t.Fetch.Failures; {
	case t.State.Open() && len(failures) > 0:
		event.Str("reason", failures[len(failures)-1].Reason).Msg("will try again")
	case t.State.Open():
		event.Msg("queued again")
	case t.State == frontier.Done:
		event.Int64("bytes", t.Result.Bytes).Msg("done")
	case t.State == frontier.Redirected:
		event.Str("to", t.Result.FinalURL).Msg("redirected")
	default:
		event.Str("cause", string(t.Result.Cause)).Str("reason", t.Result.Reason).Msg(string(t.State))
	}
}

func (e *Engine) setOffline(offline bool) {
	e.Dispatcher.SetOffline(offline)
	if offline {
		e.Env.Log.Warn().Msg("no host can be reached: waiting for the network")
	} else {
		e.Env.Log.Info().Msg("the network is back")
	}
}
