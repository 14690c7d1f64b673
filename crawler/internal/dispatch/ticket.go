package dispatch

import (
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Kind says what is to be done with a ticket.
type Kind uint8

// The kinds of ticket. The first two hold a permit, to be returned with Finish.
const (
	Request Kind = iota // fetch To
	Robots              // fetch the robots.txt at To, and report it with FinishRobots; there is no entry
	Local               // the job's own copy serves
	Refused             // the entry ends for the Refusal, with no request
)

// Ticket is one turn of an entry in the pipeline.
type Ticket struct {
	*frontier.Entry
	Kind Kind
	// To is the entry's URL, or the mirror or redirect target that it has got to.
	To weburl.URL
	// Named says that the user named To's host in a seed.
	Named   bool
	Refusal Refusal
	// Patience, if set, is how long to wait for the answer to begin: the request is a
	// probe of a host that seems to be down. Running out of it is no fault of the URL.
	Patience time.Duration

	index   int
	host    *host // set while the ticket holds a permit
	permit  hosts.Permit
	started time.Time
}

// Refusal is why a URL is not requested.
type Refusal struct {
	State         frontier.State
	Cause, Reason string
}

// Started returns when the ticket was last given a permit.
func (t *Ticket) Started() time.Time { return t.started }

func (t *Ticket) heapIndex() *int { return &t.index }

func (t *Ticket) goesBefore(other *Ticket) bool {
	if t.Priority != other.Priority {
		return t.Priority > other.Priority
	}
	return t.ID < other.ID
}

// Outcome is what a request showed of its host.
type Outcome struct {
	hosts.Outcome
	// Silent is set when the host took the connection and then never answered.
	Silent bool
	// Refusal is what the host's other URLs end with if this outcome shows it to be
	// down. If Final is set, it does so at once. A probe that runs out of patience leaves
	// it empty, and the refusal of the longer wait before it stands.
	Refusal Refusal
	Final   bool
}

// kind decides what the first ticket of a host's queue calls for.
func (d *Dispatcher) kind(h *host, t *Ticket, now time.Time) (Kind, Refusal) {
	switch {
	case t.Kind == Local:
		return Local, Refusal{}
	case h.health.down(now):
		return Refused, h.health.refusal
	case d.Robots:
		return h.robotsFor(t.To).judge(t.To, now)
	}
	return Request, Refusal{}
}

// issue returns the ticket that a ready host calls for.
func (d *Dispatcher) issue(h *host, now time.Time) *Ticket {
	t := h.head.first()
	kind, refusal := d.kind(h, t, now)
	if kind == Robots {
		h.robotsFor(t.To).fetching = true
		t = &Ticket{To: weburl.Trusted(t.To.Origin() + "/robots.txt")}
	} else {
		h.head.remove(t)
	}
	t.Kind, t.Refusal, t.Named = kind, refusal, h.named
	if kind == Request || kind == Robots {
		d.grant(h, t, now)
	}
	return t
}

func (d *Dispatcher) grant(h *host, t *Ticket, now time.Time) {
	t.host, t.permit, t.started = h, h.pace.Start(hosts.ClassOf(t.To.Path()), now), now
	h.lastURL, t.Patience = t.To, h.health.patienceFor(t, h.backlog())
	d.inFlight++
}

// Finish returns a ticket's permit, if it holds one.
func (d *Dispatcher) Finish(t *Ticket, outcome Outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.finish(t, outcome, time.Now())
}

func (d *Dispatcher) finish(t *Ticket, outcome Outcome, now time.Time) {
	h := t.host
	if h == nil {
		return
	}
	t.host = nil
	d.inFlight--
	if d.inFlight == d.Concurrency-1 {
		signal(d.changed)
	}
	if t.Kind == Robots {
		h.robotsFor(t.To).fetching = false
	}
	h.pace.Finish(t.permit, outcome.Outcome, now)
	if wait := h.health.observe(t, outcome, d.Retries, now); wait > 0 {
		h.due = now.Add(wait)
	}
	if outcome.Kind == hosts.Refused && outcome.RetryAfter > longWait && !h.health.down(now) {
		d.postpone(h, now.Add(outcome.RetryAfter))
	}
	d.schedule(h, now)
	d.serveWaiters(now)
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
	d.schedule(h, now)
	return func() { d.Finish(extra, Abandoned()) }, true
}

// Abandoned returns the outcome of a request that says nothing of its host.
func Abandoned() Outcome { return Outcome{Outcome: hosts.Outcome{Kind: hosts.Abandoned}} }

func (d *Dispatcher) grantNow(h *host, t *Ticket, now time.Time) bool {
	if kind, _ := d.kind(h, t, now); kind != Request || d.inFlight >= d.Concurrency || d.Shared && now.After(d.share.until) {
		return false
	}
	if at, ok := d.readyAt(h, t.To, now); !ok || at.After(now) {
		return false
	}
	d.grant(h, t, now)
	return true
}
