package engine

import (
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

// loggedFailures is how many failures of a run are logged as warnings. The rest are
// logged at debug level, and the summary counts them all.
const loggedFailures = 100

// log records how a committed task has ended.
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
