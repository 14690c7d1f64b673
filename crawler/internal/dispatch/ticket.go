package dispatch

import (
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Kind says what is to be done with a ticket.
type Kind uint8

// The kinds of ticket. The first three hold a permit, to be returned with Finish.
const (
	Request Kind = iota // fetch To
	Robots              // fetch the robots.txt at To, and report it with FinishRobots; there is no entry
	Probe               // ask for To only to learn whether its host works; there is no entry
	Local               // no request is needed, as when the job has a copy
	Refused             // the entry ends with the Failure, without a request
)

// Ticket is an entry that the dispatcher has queued or handed out, for one pass through the pipeline.
type Ticket struct {
	*frontier.Entry
	Kind Kind
	// To is the entry's URL, or the mirror or redirect target that it has got to.
	To weburl.URL
	// Named says that the user named To's host in a seed.
	Named   bool
	Failure cause.Failure

	index  int
	place  int64 // in its host's queue: its ID, unless it is a retry
	sample bool  // chosen to probe the host with

	host    *host // set while the ticket holds a permit
	permit  hosts.Permit
	started time.Time
	probe   bool // the host was failing then
	request slotUse
}

// Started returns when the ticket was last given a permit.
func (t *Ticket) Started() time.Time { return t.started }

func (t *Ticket) heapIndex() *int { return &t.index }

func (t *Ticket) goesBefore(other *Ticket) bool {
	switch {
	case t.sample != other.sample:
		return t.sample
	case t.Priority != other.Priority:
		return t.Priority > other.Priority
	case t.place != other.place:
		return t.place < other.place
	}
	return t.ID < other.ID
}

// kind decides what a ticket of a host's queue calls for.
func (d *Dispatcher) kind(h *host, t *Ticket, now time.Time) (Kind, cause.Failure) {
	switch {
	case t.Kind == Local:
		return Local, cause.Failure{}
	case h.health.stateAt(now) == down:
		return Refused, h.health.failure
	case d.Robots && (d.RobotsExempt == nil || !d.RobotsExempt(t.Entry)):
		return h.robotsFor(t.To).judge(t.To, now)
	}
	return Request, cause.Failure{}
}

// issue returns the ticket that a ready host calls for.
func (d *Dispatcher) issue(h *host, now time.Time) *Ticket {
	t := h.head.first()
	kind, failure := d.kind(h, t, now)
	probing := kind == Request && h.health.state == failing
	switch {
	case kind == Robots:
		h.robotsFor(t.To).fetching = true
		t = &Ticket{To: weburl.Trusted(t.To.Origin() + "/robots.txt")}
	case probing && h.health.probesWithServed():
		kind, t = Probe, &Ticket{To: h.health.served}
	case probing && h.health.needsSamples():
		t = d.chooseProbe(h, now)
		h.head.remove(t)
	default:
		h.head.remove(t)
	}
	t.Kind, t.Failure, t.Named = kind, failure, h.named
	if kind != Local && kind != Refused {
		d.grant(h, t, now)
	}
	return t
}

// grant gives a ticket a permit. Every request gets its permit here.
func (d *Dispatcher) grant(h *host, t *Ticket, now time.Time) {
	t.host, t.started, t.probe = h, now, h.health.state == failing
	t.permit = h.pace.Start(hosts.ClassOf(t.To.Path()), now)
	h.lastURL = t.To
	if t.probe {
		h.health.probing++
	}
	d.takeSlot(t, h.isDoubtful())
}

// Finish returns a ticket's permit, if it holds one. It reports whether a failure is put down to the host, in which
// case the URL should go back to its queue without using up a retry.
func (d *Dispatcher) Finish(t *Ticket, outcome Outcome) (excused bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.finish(t, outcome, time.Now())
}

func (d *Dispatcher) finish(t *Ticket, outcome Outcome, now time.Time) (excused bool) {
	h := t.host
	if h == nil {
		return false
	}
	d.freeSlot(t)
	t.host = nil
	if t.Kind == Robots {
		h.robotsFor(t.To).fetching = false
	}
	wasHealthy := h.health.state == healthy
	excused = d.observe(h, t, outcome, now)
	// A URL that is refused again and again is probably refused at any pace. And the first probe must follow a refusal
	// at once: only then does its answer show that the pace was not the reason.
	forPace := outcome.Outcome
	refusedOften := t.Entry != nil && t.Fetch.Waits >= 2
	if outcome.Kind == hosts.Refused && (refusedOften || wasHealthy && h.health.awaitsFirstProbe()) {
		forPace.Kind = hosts.Abandoned
	}
	h.pace.Finish(t.permit, forPace, now)
	if outcome.RetryAfter > longWait && h.health.state != down {
		d.Source.Postpone(h.name, now.Add(outcome.RetryAfter))
	}
	d.schedule(h, now)
	d.serveWaiters(now)
	return excused
}

// Continue gives a finished ticket a permit for the target of a redirect, if that
// needs no wait. Otherwise the entry must go to the queue of the target's host.
func (d *Dispatcher) Continue(t *Ticket, to weburl.URL) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hosts[to.Host()] == nil && !d.idle.Contains(to.Host()) {
		return false
	}
	h, now := d.activate(to.Host()), time.Now()
	t.To, t.Named = to, h.named
	granted := d.grantNow(h, t, now)
	d.schedule(h, now)
	return granted
}

// Borrow lends one more permit for a ticket's host, if no other URL could use it.
func (d *Dispatcher) Borrow(t *Ticket) (release func(), ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h, now, extra := t.host, time.Now(), &Ticket{Entry: t.Entry, To: t.To}
	if h == nil || d.ready.Len() > 0 || !d.grantNow(h, extra, now) {
		return nil, false
	}
	if extra.request.timer != nil {
		extra.request.timer.Stop() // the host is already sending the file
	}
	d.schedule(h, now)
	return func() { d.Finish(extra, Abandoned()) }, true
}

func (d *Dispatcher) grantNow(h *host, t *Ticket, now time.Time) bool {
	kind, _ := d.kind(h, t, now)
	if kind != Request || h.health.state != healthy || !d.hasFreeSlot() {
		return false
	}
	if _, isSupplied := d.Source.Limit(h.name); !isSupplied || d.isPastDeadline(now) {
		return false
	}
	at, ok := d.readyAt(h, t.To, now)
	if !ok || at.After(now) {
		return false
	}
	d.grant(h, t, now)
	return true
}
