package dispatch

import (
	"time"

	"example.com/crawl/storage/frontier"
)

// hear keeps the hosts in step with the frontier.
func (d *Dispatcher) hear(news frontier.QueueUpdate) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, heard := range news.Hosts {
		if d.hosts[heard.Name] == nil && !d.admits(heard) {
			if h, ok := d.idle.Peek(heard.Name); ok {
				h.named = heard.Named
			}
			d.feeding.more = d.feeding.more || heard.Queued > 0 && d.serves(heard.Name)
			continue
		}
		h := d.update(heard.Host)
		h.urgent = h.urgent || heard.Joined && heard.Top > h.lowest
		d.place(h, now)
	}
	for _, raised := range news.Raised {
		d.raise(raised, now)
	}
	if !news.Due.IsZero() {
		d.wakeBy(news.Due)
		signal(d.hungry)
	}
}

// admits reports whether a host that is not in memory should be. An urgent one is
// let in beyond the capacity, up to a point.
func (d *Dispatcher) admits(heard frontier.HostUpdate) bool {
	if !heard.Joined || heard.Queued == 0 || !d.serves(heard.Name) {
		return false
	}
	if time.Until(heard.Due) > longWait {
		return false
	}
	urgent := d.ready.Len() > 0 && heard.Top > d.ready.first().head.first().Priority
	return len(d.hosts) < d.capacity() || urgent && len(d.hosts) < 2*d.capacity()
}

func (d *Dispatcher) update(stored frontier.Host) *host {
	h := d.activate(stored.Name)
	h.queued, h.named = stored.Queued, stored.Named
	if !d.serves(h.name) {
		h.queued = 0
	}
	if stored.Due.After(h.due) {
		h.due = stored.Due
	}
	return h
}

func (d *Dispatcher) raise(raised frontier.Entry, now time.Time) {
	h := d.hosts[raised.Host]
	if h == nil {
		return
	}
	for _, t := range h.head.elements {
		if t.ID == raised.ID {
			d.unplace(h)
			h.head.remove(t)
			t.Priority = raised.Priority
			h.head.add(t)
			d.place(h, now)
			return
		}
	}
}
