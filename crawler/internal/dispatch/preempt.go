package dispatch

import (
	"context"
	"errors"
)

// ErrPreempted is the cause of a context that [Dispatcher.Preemptible] has ended.
var ErrPreempted = errors.New("the request gave its slot to another host")

// Preemptible returns the context for a ticket's request, which must be safe to send again. Call release after it.
//
// Without spare slots, a few silent hosts could hold every slot for a whole timeout. So a request to a host that has
// never answered is cancelled if it is long overdue while other hosts wait. That host then takes its turns among the
// doubtful hosts, where it gets all its time.
func (d *Dispatcher) Preemptible(ctx context.Context, t *Ticket) (_ context.Context, release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Spare > 0 || t.host == nil || t.host.health.answered {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	t.request.cancel = cancel
	return ctx, func() { cancel(nil) }
}

// considerPreempting looks at an overdue request from time to time, until it is answered or preempted.
func (d *Dispatcher) considerPreempting(t *Ticket) {
	if t.request.cancel == nil {
		return
	}
	d.afterOverdueTime(t, func() {
		switch {
		case t.host.health.answered:
		case d.ready.Len() > 0 && !d.hasFreeSlot() && d.slots.overdue > d.doubtfulShare():
			t.host.wasPreempted = true
			t.request.cancel(ErrPreempted)
		default:
			d.considerPreempting(t)
		}
	})
}
