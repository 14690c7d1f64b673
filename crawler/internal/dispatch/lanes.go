package dispatch

import (
	"context"
	"time"

	"example.com/crawl/storage/frontier"
)

// share is the part of a job that a worker's dispatcher may serve. No host of another
// lane is ever in memory, not even among the idle ones, so none gets a permit.
type share struct {
	open  [frontier.Lanes]bool
	until time.Time // no ticket is handed out after
}

// serves reports whether a host's queue is this dispatcher's to take from.
func (d *Dispatcher) serves(name string) bool {
	return !d.Shared || d.share.open[frontier.LaneOf(name)]
}

// ServeUntil lets a shared dispatcher hand out tickets until the given time. It is
// checked with each ticket, so that a process that wakes up late makes no request.
func (d *Dispatcher) ServeUntil(until time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.share.until = until
	signal(d.changed)
}

// Refresh has the dispatcher look for what other processes have added to its lanes.
func (d *Dispatcher) Refresh() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.feeding.more = true
	signal(d.feedWake)
}

// OpenLane begins to serve a lane.
func (d *Dispatcher) OpenLane(lane int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.share.open[lane], d.feeding.more = true, true
	signal(d.feedWake)
}

// CloseLane gives back the lane's entries that have not been handed out, and takes no more.
func (d *Dispatcher) CloseLane(lane int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.share.open[lane] = false
	now := time.Now()
	for name, h := range d.hosts {
		if frontier.LaneOf(name) == lane {
			d.unschedule(h)
			d.trim(h, 0)
			h.queued = 0
			d.schedule(h, now)
		}
	}
}

// BusyLanes says which lanes have a host with work.
func (d *Dispatcher) BusyLanes() (busy [frontier.Lanes]bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name := range d.hosts {
		busy[frontier.LaneOf(name)] = true
	}
	return busy
}

// Forget drops the hosts of the closed lanes that have no request in flight, and says
// which lanes are then empty. It leaves in the frontier how long each host is to be left
// alone, so that a delay holds from one worker to the next.
func (d *Dispatcher) Forget(ctx context.Context) (empty [frontier.Lanes]bool, err error) {
	d.mu.Lock()
	for lane, open := range d.share.open {
		empty[lane] = !open
	}
	for name := range d.hosts {
		empty[frontier.LaneOf(name)] = false
	}
	var waits []frontier.Host
	now := time.Now()
	for _, h := range d.idle.Values() {
		if !empty[frontier.LaneOf(h.name)] {
			continue
		}
		d.idle.Remove(h.name)
		due := h.due
		if h.pace != nil {
			if next, _ := h.pace.ReadyAt(now); next.After(due) {
				due = next
			}
		}
		if due.After(now) {
			waits = append(waits, frontier.Host{Name: h.name, Due: due})
		}
	}
	d.mu.Unlock()
	if len(waits) > 0 {
		err = d.Frontier.Postpone(ctx, waits)
	}
	return empty, err
}
