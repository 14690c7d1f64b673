package dispatch

import (
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
)

// host is one host's place in the order.
type host struct {
	name  string
	named bool

	head      indexedHeap[*Ticket] // the front of its queue
	queued    int64                // the rest of it, in the frontier
	lookahead int                  // how long head should be
	urgent    bool                 // the frontier holds an entry that may outrank head
	refilling bool                 // it is on the feeder's list, or being fed
	lowest    int                  // no ticket in head has a lower priority
	lastID    int64                // the highest that has been in head

	lastURL      weburl.URL // of the latest request
	pace         *hosts.Pace
	delay        time.Duration // that the user set
	overdue      int           // requests
	wasPreempted bool
	sampling     bool      // the feeder is taking URLs from far down its queue
	due          time.Time // no request starts before
	health       health
	robots       [2]robotsState // for http and https
	crawlDelay   time.Duration
	waiters      int // calls to Acquire, which go before its queue

	in     *indexedHeap[*host] // ready, doubtful, sleeping or nil
	index  int
	wakeAt time.Time
}

func newHost(name string, lookahead int) *host {
	return &host{name: name, lookahead: lookahead, head: indexedHeap[*Ticket]{before: (*Ticket).goesBefore}}
}

func (h *host) heapIndex() *int { return &h.index }
func (h *host) backlog() int64  { return h.queued + int64(h.head.Len()) }
func (h *host) busy() bool      { return h.pace != nil && h.pace.InFlight() > 0 }

// isDoubtful reports whether a request to the host is likely to get no answer.
func (h *host) isDoubtful() bool {
	return h.health.state == failing || !h.health.answered && (h.wasPreempted || h.overdue+h.health.failures > 0)
}

// unproven reports whether the host has yet to answer the request that it has.
func (h *host) unproven() bool { return !h.health.answered && h.busy() }

// push adds a ticket to the front of the queue. At a host that has been failing a retry goes last there, so that bad
// URLs do not hold up the rest again and again.
func (h *host) push(t *Ticket) {
	if h.head.Len() == 0 || t.Priority < h.lowest {
		h.lowest = t.Priority
	}
	h.lastID, t.place = max(h.lastID, t.ID), t.ID
	if h.health.wasFailing && t.Fetch.Retries+t.Fetch.Waits > 0 {
		t.place = h.lastID + 1
	}
	h.head.add(t)
}

func (h *host) wakesBefore(other *host) bool { return h.wakeAt.Before(other.wakeAt) }

func (h *host) goesBefore(other *host) bool {
	mine, theirs := h.head.first(), other.head.first()
	switch {
	case mine.Priority != theirs.Priority:
		return mine.Priority > theirs.Priority
	case h.unproven() != other.unproven(): // so that a host that never answers takes only one slot
		return other.unproven()
	case h.backlog() != other.backlog():
		return h.backlog() > other.backlog()
	}
	return mine.ID < theirs.ID
}

// readyAt returns when a request for u may start, if that depends on time alone.
func (d *Dispatcher) readyAt(h *host, u weburl.URL, now time.Time) (at time.Time, ok bool) {
	limits := d.Limits(u)
	h.delay = limits.Delay
	limits.Delay = max(limits.Delay, h.crawlDelay)
	if h.pace == nil {
		h.pace = hosts.NewPace(limits)
	}
	h.pace.SetLimits(limits)
	at, ok = h.pace.ReadyAt(now)
	at = later(at, h.due)
	if h.health.state == failing {
		at = later(at, h.health.nextProbe)
		ok = ok && h.health.hasRoomForProbe() && !h.sampling
	}
	most, _ := d.Source.Limit(h.name)
	return at, ok && h.pace.InFlight() < most && h.pace.Admits(hosts.ClassOf(u.Path()))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// schedule puts a host where it now belongs: among the ready, the doubtful or the sleeping, on
// the feeder's list, or away. It is called after every change to a host.
func (d *Dispatcher) schedule(h *host, now time.Time) {
	d.unschedule(h)
	d.checkRefill(h)
	if h.waiters > 0 {
		return
	}
	if h.head.Len() == 0 {
		if h.queued == 0 && !h.refilling && !h.sampling && !h.busy() {
			d.retire(h)
		}
		return
	}

	at, ok := now, true
	first := h.head.first()
	kind, _ := d.kind(h, first, now)
	switch kind {
	case Request, Probe:
		at, ok = d.readyAt(h, first.To, now)
	case Robots:
		at, ok = d.readyAt(h, first.To, now)
		ok = ok && !h.robotsFor(first.To).fetching
	case Local, Refused:
	}
	if !ok {
		return
	}
	h.in, h.wakeAt = &d.ready, at
	if at.After(now) {
		h.in = &d.sleeping
	} else if (kind == Request || kind == Robots) && h.isDoubtful() {
		h.in = &d.doubtful
	}
	h.in.add(h)
	signal(d.changed)
}

// unschedule takes a host out of the order, which its first ticket decides, until it is scheduled again.
func (d *Dispatcher) unschedule(h *host) {
	if h.in != nil {
		h.in.remove(h)
		h.in = nil
	}
}

// activate returns the named host, with what is remembered of it.
func (d *Dispatcher) activate(name string) *host {
	h := d.hosts[name]
	if h != nil {
		return h
	}
	h, _ = d.idle.Peek(name)
	if h == nil {
		h = newHost(name, d.Lookahead)
	}
	d.idle.Remove(name)
	d.hosts[name] = h
	return h
}

// retire makes room for another host. One that is forgotten while it must be left
// alone has its due time in the frontier.
func (d *Dispatcher) retire(h *host) {
	delete(d.hosts, h.name)
	h.head.elements = nil
	d.idle.Add(h.name, h)
	if d.feeding.more && d.hasRoom() {
		signal(d.feedWake)
	}
}

// Sample returns a URL from each of up to n hosts that have work, with whether the user named the host.
func (d *Dispatcher) Sample(n int) map[weburl.URL]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	sample := map[weburl.URL]bool{}
	for _, h := range d.hosts {
		if len(sample) == n {
			break
		}
		if !h.lastURL.IsZero() {
			sample[h.lastURL] = h.named
		} else if h.head.Len() > 0 && h.head.first().Kind != Local {
			sample[h.head.first().To] = h.named
		}
	}
	return sample
}
