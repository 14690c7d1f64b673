package dispatch

import (
	"context"
	"time"
)

// A request is overdue when no response has begun after overdueFactor times the usual wait, and minOverdue at least.
const (
	overdueFactor = 4
	minOverdue    = 500 * time.Millisecond
)

// slotCounts counts the requests in flight over all hosts. A slot is room for one of them.
// A request that only waits, for a silent or a failing host, takes one of Config.Spare if there is one, so that other
// hosts do not lose their turn.
type slotCounts struct {
	inFlight   int
	overdue    int // those to doubtful hosts count from their start
	toDoubtful int
	usualWait  time.Duration // for a response to begin; a moving mean
	responses  int           // in that mean
}

func (s *slotCounts) overdueAfter() time.Duration { return max(overdueFactor*s.usualWait, minOverdue) }

// slotLimit returns how many requests may be in flight now.
func (d *Dispatcher) slotLimit() int { return d.Concurrency + min(d.slots.overdue, d.Spare) }

func (d *Dispatcher) hasFreeSlot() bool { return d.slots.inFlight < d.slotLimit() }

// hasSlotForDoubtful keeps the doubtful hosts to a small share, unless no other host has any use for the slots.
func (d *Dispatcher) hasSlotForDoubtful() bool {
	share := d.doubtfulShare()
	if d.ready.Len() == 0 && d.slots.inFlight == d.slots.overdue {
		share = max((d.Concurrency+d.Spare)*3/4, 1)
	}
	return d.slots.toDoubtful < share
}

func (d *Dispatcher) doubtfulShare() int { return max(d.Concurrency/4+d.Spare/3, 1) }

// takeSlot counts a ticket's request, and watches for it to become overdue.
func (d *Dispatcher) takeSlot(t *Ticket, toDoubtful bool) {
	d.slots.inFlight++
	t.request.toDoubtful = toDoubtful
	if toDoubtful {
		d.slots.toDoubtful++
		d.markOverdue(t)
		return
	}
	d.afterOverdueTime(t, func() {
		d.markOverdue(t)
		now := time.Now()
		d.schedule(t.host, now)
		d.serveWaiters(now)
		d.considerPreempting(t)
	})
}

// afterOverdueTime calls do under the lock, unless the response to the ticket's request begins before that time.
func (d *Dispatcher) afterOverdueTime(t *Ticket, do func()) {
	number := t.request.number
	t.request.timer = time.AfterFunc(d.slots.overdueAfter(), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if t.host != nil && t.request.number == number {
			do()
		}
	})
}

func (d *Dispatcher) markOverdue(t *Ticket) {
	t.request.overdue = true
	t.host.overdue++
	d.slots.overdue++
	d.resize()
	signal(d.changed)
}

// Responding says that the response to a ticket's request has begun, however long its body may take.
func (d *Dispatcher) Responding(t *Ticket) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.request.timer != nil {
		t.request.timer.Stop()
	}
	waited := min(time.Since(t.started), 2*d.slots.overdueAfter())
	d.slots.responses = min(d.slots.responses+1, 64)
	d.slots.usualWait += (waited - d.slots.usualWait) / time.Duration(d.slots.responses)
}

func (d *Dispatcher) freeSlot(t *Ticket) {
	request := t.request
	t.request = slotUse{number: request.number + 1}
	if request.timer != nil {
		request.timer.Stop()
	}
	d.slots.inFlight--
	if request.toDoubtful {
		d.slots.toDoubtful--
	}
	if request.overdue {
		t.host.overdue--
		d.slots.overdue--
		d.resize()
	}
	if d.ready.Len()+d.doubtful.Len()+d.sleeping.Len() > 0 {
		signal(d.changed)
	}
}

// slotUse is how a ticket's present request counts in the slots.
type slotUse struct {
	number              int // a ticket makes one request for each redirect
	timer               *time.Timer
	overdue, toDoubtful bool
	cancel              context.CancelCauseFunc // nil unless the request may be preempted
}

func (d *Dispatcher) resize() {
	if d.Spare > 0 {
		d.Resize(d.slotLimit())
	}
}
