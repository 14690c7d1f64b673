package crawler

import (
	"context"
	"fmt"
	"sync/atomic"

	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// loggedFailures is how many failures of a run are logged as warnings. The rest are
// logged at debug level, and the summary counts them all.
const loggedFailures = 100

// counters counts what a run has done.
type counters struct {
	stages   [3]struct{ done, failed atomic.Int64 }
	ended    atomic.Int64
	failures atomic.Int64
	storing  atomic.Int64 // units that have left the stages and are not yet committed
}

func stageNames() [3]StageName { return [3]StageName{Discover, Fetch, Process} }

// note counts a unit that has been through a stage.
func (c *counters) note(stage StageName, u *work.Unit) {
	if stage == Process || !u.Live() {
		c.storing.Add(1)
	}
	for i, name := range stageNames() {
		switch {
		case name != stage || u.State == frontier.Pending || u.State == frontier.Waiting:
		case u.State == frontier.Failed:
			c.stages[i].failed.Add(1)
		default:
			c.stages[i].done.Add(1)
		}
	}
}

// warnOnce gives a warning unless one has been given under the same key.
func (e *engine) warnOnce(key, message string) {
	if _, said := e.said.LoadOrStore(key, true); !said {
		e.job.warn(message)
	}
}

func (e *engine) problem(url string, problem extract.Problem) {
	e.warnOnce(problem.Rule+"."+problem.Field, fmt.Sprintf("%s, first on %s", problem.Error(), url))
}

func (e *engine) setOffline(offline bool) {
	e.dispatcher.SetOffline(offline)
	if offline {
		e.job.log.Warn().Msg("no host can be reached: waiting for the network")
	} else {
		e.job.log.Info().Msg("the network is back")
	}
}

// committed logs a batch that is now durable, and shows it to the observer, if there is one.
func (e *engine) committed(ctx context.Context, batch []*work.Unit, observe func(Result)) error {
	e.counts.storing.Add(-int64(len(batch)))
	if images := e.processor.Images; images != nil && images.Hint() != "" {
		if _, said := e.said.LoadOrStore("codecs", true); !said {
			e.job.log.Warn().Msg(images.Hint()) // advice on speed, which the summary need not repeat
		}
	}
	for _, u := range batch {
		u.Unpin()
		e.logUnit(u)
		if u.State.Open() {
			continue
		}
		e.counts.ended.Add(1)
		if observe == nil || u.State == frontier.Redirected {
			continue
		}
		record, _, err := e.state.frontier.Find(ctx, u.Entry.URL)
		if err != nil {
			return err
		}
		// One that a wider link has reopened is shown as it ended, and again later.
		record.Entry, record.Final = &u.Entry, &u.Entry
		result := Result{}
		result.Line, _ = e.job.lineOf(record)
		for _, item := range u.Items {
			result.Items = append(result.Items, Item(item))
		}
		observe(result)
	}
	return nil
}

func (e *engine) logUnit(u *work.Unit) {
	event := e.job.log.Debug
	if u.State == frontier.Failed && e.counts.failures.Add(1) <= loggedFailures {
		event = e.job.log.Warn
	}
	line := event()
	if !line.Enabled() {
		return
	}
	line = line.Str("url", u.Entry.URL)
	switch setbacks := u.Fetch.Failures; {
	case u.State.Open() && len(setbacks) > 0:
		line.Str("reason", setbacks[len(setbacks)-1].Reason).Msg("will try again")
	case u.State.Open():
		line.Msg("queued again")
	case u.State == frontier.Done:
		line.Int64("bytes", u.Result.Bytes).Msg("done")
	case u.State == frontier.Redirected:
		line.Str("to", u.Result.FinalURL).Msg("redirected")
	default:
		line.Str("reason", u.Result.Reason).Msg(string(u.State))
	}
}
