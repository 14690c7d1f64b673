package dispatch

import (
	"context"
	"math"
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

// Source supplies a dispatcher's entries. The default takes them from Config.Frontier as they are needed. Any other
// hands them over with [Dispatcher.Edit].
type Source interface {
	// Feed does the source's work. It returns when dispatching has ended, if not before.
	Feed(ctx context.Context) error
	// Postpone is told of a host's long wait, under the dispatcher's lock.
	Postpone(host string, until time.Time)
	// Limit returns the most requests that the source lets a host have in flight. It is called under the dispatcher's
	// lock. A host that the source does not supply at the moment is asked only through Acquire.
	Limit(host string) (requests int, isSupplied bool)
}

// frontierSource is the default Source. Its work is in feed.go and postpone.go.
type frontierSource struct{ *Dispatcher }

func (frontierSource) Limit(string) (int, bool) { return math.MaxInt, true }

// Editor is a dispatcher while it is locked.
type Editor struct {
	d   *Dispatcher
	Now time.Time
	// Ended is set once no more tickets will be handed out, and Offline while they wait for the network.
	Ended, Offline bool
	// Slots is how many requests may be in flight now, with the spare slots that are in use.
	Slots int
}

// Edit calls edit under the dispatcher's lock. edit must be quick, and must not call the dispatcher's own methods.
func (d *Dispatcher) Edit(edit func(Editor)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit(Editor{d: d, Now: time.Now(), Ended: d.ended, Offline: d.offline, Slots: d.slotLimit()})
}

// Add puts tickets from [Dispatcher.NewTickets] into their host's queue.
func (e Editor) Add(stored frontier.Host, tickets []*Ticket) Queue {
	d := e.d
	h := d.update(stored)
	d.taken += len(tickets)
	d.unschedule(h)
	for _, t := range tickets {
		h.push(t)
	}
	d.schedule(h, e.Now)
	d.serveWaiters(e.Now)
	return Queue{d, h}
}

// Queue is one host's queue. Its methods may be called only within [Dispatcher.Edit].
type Queue struct {
	d *Dispatcher
	h *host
}

// Has reports whether a ticket is still waiting in the queue.
func (q Queue) Has(t *Ticket) bool {
	return t.index >= 0 && t.index < q.h.head.Len() && q.h.head.elements[t.index] == t
}

// Remove takes waiting tickets back. Call Reschedule after it.
func (q Queue) Remove(tickets []*Ticket) {
	q.d.unschedule(q.h)
	for _, t := range tickets {
		q.h.head.remove(t)
	}
	q.d.taken -= len(tickets)
}

// Delay leaves the host alone until the given time. Call Reschedule after it.
func (q Queue) Delay(until time.Time) { q.h.due = later(q.h.due, until) }

// Reschedule has the dispatcher look at the host again, after a change to its queue or to the source's limit.
func (q Queue) Reschedule(now time.Time) { q.d.schedule(q.h, now) }

// HostState is what a dispatcher knows of a host at one moment.
type HostState struct {
	// Pace is nil until the host has been considered for a request.
	Pace   *hosts.Pace
	Queued int
	// IsReady is set if the host lacks only a free slot, and IsSleeping if it waits for a certain time.
	IsReady, IsSleeping, IsDown bool
	// Due is the earliest time for a request, apart from the pace.
	Due time.Time
	// Delay is the spacing of requests that the user or robots.txt asks for. It may change while AwaitsRobots is set.
	Delay        time.Duration
	AwaitsRobots bool
}

// State returns how the host stands.
func (q Queue) State() HostState {
	d, h := q.d, q.h
	return HostState{
		Pace: h.pace, Queued: h.head.Len(),
		IsReady: h.in == &d.ready, IsSleeping: h.in == &d.sleeping, IsDown: h.health.state == down,
		Due: h.due, Delay: max(h.delay, h.crawlDelay),
		AwaitsRobots: d.Robots && h.robots[0].rules == nil && h.robots[1].rules == nil,
	}
}

// ServeUntil sets a time after which no ticket is handed out. It is checked with each ticket, so that a process that
// wakes up late makes no request. At first there is no such time.
func (d *Dispatcher) ServeUntil(until time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.deadline = until
	signal(d.changed)
}

func (d *Dispatcher) isPastDeadline(now time.Time) bool {
	return !d.deadline.IsZero() && now.After(d.deadline)
}
