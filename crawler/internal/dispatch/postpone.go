package dispatch

import (
	"context"
	"slices"
	"time"

	"example.com/crawl/storage/frontier"
)

// poll makes the feeder look for hosts that have become due. If memory is crowded,
// it first moves out the hosts that have long to wait, so that others can come in.
func (d *Dispatcher) poll(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.feeding.more && !d.hasRoom() {
		for _, h := range slices.Clone(d.sleeping.elements) {
			if h.wakeAt.Sub(now) > longWait && !h.refilling && !h.sampling && !h.busy() {
				d.unschedule(h)
				d.Source.Postpone(h.name, h.wakeAt)
				d.trim(h, 0)
				d.retire(h)
			}
		}
	}
	d.feeding.more = true
}

// Postpone has the frontier remember a host's wait, for whoever takes it up next.
func (d frontierSource) Postpone(host string, until time.Time) {
	d.feeding.postponed = append(d.feeding.postponed, frontier.Host{Name: host, Due: until})
	signal(d.feedWake)
}

// trim gives back all but the first keep tickets of a host that is not scheduled.
func (d *Dispatcher) trim(h *host, keep int) {
	if h.head.Len() <= keep {
		return
	}
	rest := h.head
	h.head.elements = nil
	for range keep {
		t := rest.first()
		rest.remove(t)
		h.push(t)
	}
	for _, t := range rest.elements {
		d.feeding.surplus = append(d.feeding.surplus, t.ID)
	}
	signal(d.feedWake)
}

// releaseSurplus tells the frontier of the postponed hosts, and gives it back the trimmed tickets.
func (d *Dispatcher) releaseSurplus(ctx context.Context) error {
	d.mu.Lock()
	postponed, surplus := d.feeding.postponed, d.feeding.surplus
	d.feeding.postponed, d.feeding.surplus = nil, nil
	d.taken -= len(surplus)
	d.mu.Unlock()
	if len(postponed) > 0 {
		if err := d.Frontier.Postpone(ctx, postponed); err != nil {
			return err
		}
	}
	if len(surplus) == 0 {
		return nil
	}
	return d.Frontier.Release(ctx, surplus)
}
