package dispatch

import (
	"context"
	"slices"
	"time"

	"example.com/crawl/fetch/weburl"
)

// waiter is a call to Acquire.
type waiter struct {
	host   *host
	ticket *Ticket
	served chan struct{}
	timer  *time.Timer // fires when the host's delay or pause is over
}

// Acquire waits for a permit to request a URL that is in no queue, such as a script that a browser needs. It goes
// before the host's queue, and keeps to the host's pace and to Config.Concurrency. It does not depend on Tickets, and
// works after Stop.
//
// The ticket has no entry. Its kind is Request, or Refused if the host is down. Either may be passed to Finish.
func (d *Dispatcher) Acquire(ctx context.Context, u weburl.URL) (*Ticket, error) {
	w := &waiter{ticket: &Ticket{To: u}, served: make(chan struct{}), timer: time.NewTimer(0)}
	defer w.timer.Stop()
	d.mu.Lock()
	w.host = d.activate(u.Host())
	w.host.waiters++
	d.unschedule(w.host)
	d.waiters = append(d.waiters, w)
	d.mu.Unlock()
	for {
		select {
		case <-w.served:
			return w.ticket, nil
		case <-w.timer.C:
			d.mu.Lock()
			d.serveWaiters(time.Now())
			d.mu.Unlock()
		case <-ctx.Done():
			d.cancelWaiter(w)
			return nil, context.Cause(ctx)
		}
	}
}

func (d *Dispatcher) cancelWaiter(w *waiter) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	if i := slices.Index(d.waiters, w); i >= 0 {
		d.waiters = slices.Delete(d.waiters, i, i+1)
		w.host.waiters--
		d.schedule(w.host, now)
	}
	d.finish(w.ticket, Abandoned(), now) // it may have been served meanwhile
}

// serveWaiters gives a permit to each waiter that can have one now.
func (d *Dispatcher) serveWaiters(now time.Time) {
	var left []*waiter
	for _, w := range d.waiters {
		if !d.serveWaiter(w, now) {
			left = append(left, w)
			continue
		}
		w.host.waiters--
		d.schedule(w.host, now)
		close(w.served)
	}
	d.waiters = left
}

func (d *Dispatcher) serveWaiter(w *waiter, now time.Time) bool {
	h, t := w.host, w.ticket
	t.Named = h.named
	if h.health.stateAt(now) == down {
		t.Kind, t.Failure = Refused, h.health.failure
		return true
	}
	at, ok := d.readyAt(h, t.To, now)
	if at.After(now) {
		w.timer.Reset(at.Sub(now))
		return false
	}
	if !ok || d.offline || !d.hasFreeSlot() {
		return false
	}
	d.grant(h, t, now)
	return true
}

// RobotsForbids reports whether a robots.txt that has already been read forbids u.
func (d *Dispatcher) RobotsForbids(u weburl.URL) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	h := d.hosts[u.Host()]
	if h == nil {
		h, _ = d.idle.Peek(u.Host())
	}
	if h == nil {
		return false
	}
	rules := h.robotsFor(u).rules
	return rules != nil && rules.Refusal(u.RequestURI()) != ""
}
