package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/crawl/fetch/hosts"
)

// The reasons for waiting that a host's pace does not know.
const (
	WaitRobots     hosts.Wait = "waiting for robots.txt"
	WaitNoAnswer   hosts.Wait = "not answering"
	WaitCrawlDelay hosts.Wait = "Crawl-delay in robots.txt"
)

// HostWait is a host that has URLs queued and cannot be asked now.
type HostWait struct {
	Host     string     `json:"host"`
	Why      hosts.Wait `json:"why"`
	Queued   int64      `json:"queued"`
	InFlight int        `json:"in_flight"`
	// Until is zero if the wait is for a request in flight.
	Until time.Time `json:"until,omitzero"`
}

// Waiting returns up to limit of the hosts being waited for, the longest queues first.
func (d *Dispatcher) Waiting(limit int) []HostWait {
	var list []HostWait
	d.mu.Lock()
	now := time.Now()
	for _, h := range d.hosts {
		if h.head.Len() == 0 || h.pace == nil || h.in == &d.ready {
			continue
		}
		w := HostWait{Host: h.name, Why: h.waiting(now), Queued: h.backlog(), InFlight: h.pace.InFlight()}
		if h.in == &d.sleeping {
			w.Until = h.wakeAt
		}
		if w.Why != hosts.NotWaiting {
			list = append(list, w)
		}
	}
	d.mu.Unlock()
	slices.SortFunc(list, func(a, b HostWait) int {
		return cmp.Or(cmp.Compare(b.Queued, a.Queued), cmp.Compare(a.Host, b.Host))
	})
	return list[:min(len(list), limit)]
}

func (h *host) waiting(now time.Time) hosts.Wait {
	robots, why := h.robotsFor(h.head.first().To), h.pace.Waiting(now)
	switch {
	case why == hosts.WaitRetryAfter:
		return why
	case h.health.state == failing || h.in != nil && h.isDoubtful() && why != hosts.WaitDelay:
		return WaitNoAnswer
	case robots.fetching || robots.failures > 0:
		return WaitRobots
	case why == hosts.WaitDelay && h.crawlDelay >= h.delay:
		return WaitCrawlDelay
	case why == hosts.NotWaiting && h.in == nil && h.busy(): // its pages are made on demand
		return hosts.WaitBusy
	case why == hosts.NotWaiting && h.due.After(now):
		return hosts.WaitRetryAfter // as an earlier run was told
	}
	return why
}

// Withdraw takes the tickets that match out of memory. The caller must commit their
// entries and then call Committed. match must not call the dispatcher.
func (d *Dispatcher) Withdraw(match func(*Ticket) bool) (withdrawn []*Ticket) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, h := range d.hosts {
		d.unschedule(h)
		for _, t := range slices.Clone(h.head.elements) {
			if match(t) {
				h.head.remove(t)
				withdrawn = append(withdrawn, t)
			}
		}
		d.schedule(h, now)
	}
	return withdrawn
}
