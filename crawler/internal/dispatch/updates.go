package dispatch

import (
	"time"

	"example.com/crawl/storage/frontier"
)

// applyUpdate keeps the hosts in step with the frontier.
func (d *Dispatcher) applyUpdate(update frontier.QueueUpdate) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, host := range update.Hosts {
		if d.hosts[host.Name] == nil && !d.admits(host) {
			if h, ok := d.idle.Peek(host.Name); ok {
				h.named = host.Named
			}
			d.feeding.more = d.feeding.more || host.Queued > 0
			continue
		}
		h := d.update(host.Host)
		h.urgent = h.urgent || host.Joined && host.Top > h.lowest
		d.schedule(h, now)
	}
	for _, raised := range update.Raised {
		d.raise(raised, now)
	}
	if !update.Due.IsZero() {
		d.wakeBy(update.Due)
		signal(d.feedWake)
	}
}

// admits reports whether a host that is not in memory should be. An urgent one is
// let in beyond the capacity, up to a point.
func (d *Dispatcher) admits(host frontier.HostUpdate) bool {
	if !host.Joined || host.Queued == 0 {
		return false
	}
	if time.Until(host.Due) > longWait {
		return false
	}
	urgent := d.ready.Len() > 0 && host.Top > d.ready.first().head.first().Priority
	return len(d.hosts) < d.capacity() || urgent && len(d.hosts) < 2*d.capacity()
}

func (d *Dispatcher) update(stored frontier.Host) *host {
	h := d.activate(stored.Name)
	h.queued, h.named, h.due = stored.Queued, stored.Named, later(h.due, stored.Due)
	return h
}

func (d *Dispatcher) raise(raised frontier.Entry, now time.Time) {
	h := d.hosts[raised.Host]
	if h == nil {
		return
	}
	for _, t := range h.head.elements {
		if t.ID == raised.ID {
			d.unschedule(h)
			h.head.remove(t)
			t.Priority = raised.Priority
			h.head.add(t)
			d.schedule(h, now)
			return
		}
	}
}
