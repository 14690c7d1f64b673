package crawler

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// cancelsNote holds the patterns that have been cancelled, one to a line.
const cancelsNote = "cancelled"

// cancelList is a job's cancelled patterns. The zero value is empty.
type cancelList struct {
	adding   sync.Mutex // held through a cancel
	patterns atomic.Pointer[[]weburl.Pattern]
}

func (c *cancelList) load(ctx context.Context, f *frontier.Frontier) error {
	text, err := f.Note(ctx, cancelsNote)
	if err != nil || text == "" {
		return err
	}
	var patterns []weburl.Pattern
	for line := range strings.Lines(text) {
		pattern, err := weburl.CompilePattern(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return errors.Join(frontier.ErrDamaged, err)
		}
		patterns = append(patterns, pattern)
	}
	c.patterns.Store(&patterns)
	return nil
}

func forgetCancels(ctx context.Context, f *frontier.Frontier) error {
	return f.EditNote(ctx, cancelsNote, func(string) string { return "" })
}

// reason returns why a URL is cancelled, or "" if it is not.
func (c *cancelList) reason(url string) string {
	if patterns := c.patterns.Load(); patterns != nil {
		for _, pattern := range *patterns {
			if pattern.Match(weburl.Trusted(url)) {
				return "matches the cancelled pattern " + pattern.String()
			}
		}
	}
	return ""
}

func (c *cancelList) covers(e *frontier.Entry) bool { return e != nil && c.reason(e.URL) != "" }

// skip ends an entry that is covered.
func (c *cancelList) skip(e *frontier.Entry) {
	u := work.New(e)
	u.End(frontier.Skipped, cause.Cancelled, c.reason(e.URL))
	*e = u.Entry
	e.Fetch.NextURL = ""
}

// local reports whether an entry needs no request, and so no turn at its host.
func (e *engine) local(ctx context.Context, entry *frontier.Entry) bool {
	return e.job.cancelled.covers(entry) || e.fetcher.Local(ctx, entry)
}

// tickets yields the dispatcher's tickets, of which it refuses the cancelled ones. So a
// cancel also reaches the URLs that are found after it, in this run or a later one.
func (e *engine) tickets(ctx context.Context) iter.Seq[*dispatch.Ticket] {
	return func(yield func(*dispatch.Ticket) bool) {
		for t := range e.dispatcher.Tickets(ctx) {
			if e.job.cancelled.covers(t.Entry) {
				e.dispatcher.Finish(t, dispatch.Abandoned())
				t.Kind, t.Refusal = dispatch.Refused, dispatch.Refusal{State: frontier.Skipped, Cause: cause.Cancelled, Reason: e.job.cancelled.reason(t.URL)}
			}
			if !yield(t) {
				return
			}
		}
	}
}

// cancel stores a pattern, and then ends the URLs that it covers, wherever they are.
func (e *engine) cancel(ctx context.Context, pattern string) (int64, error) {
	queued, err := e.job.cancelQueued(ctx, e.state.frontier, pattern)
	if err != nil {
		return 0, err
	}
	held, err := e.cancelHeld(ctx)
	return queued + held, err
}

// cancelQueued stores a pattern, and ends the URLs in the frontier that it covers.
func (j *Job) cancelQueued(ctx context.Context, f *frontier.Frontier, pattern string) (int64, error) {
	if _, err := weburl.CompilePattern(pattern); err != nil {
		return 0, &UsageError{err}
	}
	if strings.ContainsAny(pattern, "\n\x00") {
		return 0, usagef("the pattern holds a line break or a NUL")
	}
	list := &j.cancelled
	list.adding.Lock()
	defer list.adding.Unlock()
	err := f.EditNote(ctx, cancelsNote, func(text string) string {
		if slices.Contains(strings.Split(text, "\n"), pattern) {
			return text
		}
		return text + pattern + "\n"
	})
	if err = errors.Join(err, list.load(ctx, f)); err != nil {
		return 0, err
	}
	return f.UpdateWhere(ctx, []frontier.State{frontier.Pending, frontier.Waiting}, list.covers, list.skip)
}

// cancelHeld ends the cancelled URLs that this pipeline has taken.
func (e *engine) cancelHeld(ctx context.Context) (int64, error) {
	f, list := e.state.frontier, &e.job.cancelled
	ticketCovered := func(t *dispatch.Ticket) bool { return list.covers(t.Entry) }
	var endings []frontier.Completion
	for _, t := range e.dispatcher.Withdraw(ticketCovered) {
		list.skip(t.Entry)
		endings = append(endings, frontier.Completion{Entry: t.Entry})
	}
	if err := f.Commit(context.WithoutCancel(ctx), endings, nil); err != nil {
		e.job.Stop() // nobody holds those entries now, so the job could never end
		return 0, err
	}
	e.dispatcher.Committed(len(endings))

	unitCovered := func(u *work.Unit) bool { return list.covers(&u.Entry) }
	inFlight := e.process.CancelWhere(unitCovered) + e.discover.CancelWhere(unitCovered) + e.fetch.CancelWhere(ticketCovered)
	return int64(len(endings) + inFlight), nil
}
