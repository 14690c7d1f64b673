package cluster

import (
	"cmp"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/storage/frontier"
)

const (
	// batchTime is how long a batch should take. After maxBatchTime it gives back the rest of its entries.
	batchTime    = 2 * time.Second
	maxBatchTime = 2 * batchTime
	// maxBatchSize bounds a batch's entries, and maxBatchGrowth how much larger it may be than the one before.
	maxBatchSize   = 512
	maxBatchGrowth = 8
	// longDelay is the least delay that is stored after each request, and not only when the host is handed on. It then
	// also holds when a worker dies or is evicted.
	longDelay = time.Second
)

// review returns what has become of the batches since the last call. The caller must save it.
func (s *batchSource) review() (progress frontier.BatchProgress) {
	s.dispatcher.Edit(func(e dispatch.Editor) {
		for _, h := range s.hosts {
			s.reviewHost(e, h, &progress)
			h.queue.Reschedule(e.Now)
		}
		for id, b := range s.batches {
			if !b.hasPermit && b.open == 0 {
				delete(s.batches, id)
				progress.Finished = append(progress.Finished, id)
			}
		}
	})
	return progress
}

// reviewHost adds to progress how a host and its batches stand.
func (s *batchSource) reviewHost(e dispatch.Editor, h *hostShare, progress *frontier.BatchProgress) {
	host, report := h.queue.State(), frontier.HostProgress{Name: h.name}
	queuing := 0 // batches that still have tickets in the queue
	for _, b := range h.batches {
		if len(b.tickets) == 0 {
			continue
		}
		unrequested := b.endTurn(e, h.queue, host.IsReady)
		for _, t := range unrequested {
			s.closeEntry(t.ID)
			progress.Unrequested = append(progress.Unrequested, t.ID)
		}
		handedOut := b.size - len(unrequested)
		if len(b.tickets) > 0 {
			queuing++
		} else if handedOut > 0 && !e.Ended {
			report.BatchSize = b.nextSize(handedOut, e.Now)
		}
	}
	for _, b := range h.takeSparePermits(queuing, host) {
		b.hasPermit = false
		report.PermitsReturned++
		progress.PermitsReturned = append(progress.PermitsReturned, b.id)
	}
	h.usable = cmp.Or(queuing, len(h.batches))
	if len(h.batches) == 0 {
		delete(s.hosts, h.name)
		s.known.Add(h.name, h)
	}
	h.addLimits(&report, host, e.Now)
	if report != (frontier.HostProgress{Name: h.name}) {
		progress.Hosts = append(progress.Hosts, report)
	}
}

// endTurn takes a batch's tickets out of the queue and returns them, if its time is up. lacksSlot says that the host
// could be asked now, if only the worker had a free slot.
func (b *batch) endTurn(e dispatch.Editor, queue dispatch.Queue, lacksSlot bool) (unrequested []*dispatch.Ticket) {
	for len(b.tickets) > 0 && !queue.Has(b.tickets[len(b.tickets)-1]) {
		b.tickets = b.tickets[:len(b.tickets)-1]
	}
	if !e.Ended && e.Now.Sub(b.began) <= maxBatchTime {
		return nil
	}
	b.tickets = slices.DeleteFunc(b.tickets, func(t *dispatch.Ticket) bool { return !queue.Has(t) })
	if !e.Ended && len(b.tickets) == b.size && !lacksSlot {
		return nil // it has only waited for its host, and another worker would have to wait as long
	}
	unrequested, b.tickets = b.tickets, nil
	queue.Remove(unrequested)
	return unrequested
}

// nextSize returns the size that the host's next batches should have, now that this one has no ticket left.
func (b *batch) nextSize(handedOut int, now time.Time) int {
	completed := max(handedOut-1, 1) // the last request has only just begun
	inTime := int(time.Duration(completed) * batchTime / max(now.Sub(b.began), 1))
	return max(min(inTime, max(maxBatchGrowth*b.size, b.maxSize), maxBatchSize), 1)
}

// takeSparePermits removes the batches whose permits are not needed. The last permit stays until all of the host's
// entries here are committed, since a redirect or a browser may yet need it.
func (h *hostShare) takeSparePermits(queuing int, host dispatch.HostState) (spare []*batch) {
	h.open = slices.DeleteFunc(h.open, func(b *batch) bool { return b.open == 0 })
	needed := max(queuing, min(len(h.open), 1))
	if host.Pace != nil {
		needed = max(needed, host.Pace.InFlight())
	}
	var kept []*batch
	for _, b := range h.batches {
		if len(b.tickets) == 0 && len(h.batches)-len(spare) > needed {
			spare = append(spare, b)
		} else {
			kept = append(kept, b)
		}
	}
	h.batches = kept
	return spare
}

// addLimits adds to a report what the other workers have not been told of the host's limit and waits.
func (h *hostShare) addLimits(report *frontier.HostProgress, host dispatch.HostState, now time.Time) {
	if host.Pace == nil {
		return
	}
	due := host.Pace.PausedUntil()
	if host.IsDown {
		due = time.Time{} // its URLs fail without a wait
	} else if len(h.batches) == 0 || host.Delay >= longDelay {
		due, _ = host.Pace.ReadyAt(now) // the delay holds from one worker to the next
		if host.Due.After(due) {
			due = host.Due
		}
	}
	if due.After(now) && due.After(h.reported.Due) {
		report.Due, h.reported.Due = due, due
	}
	if host.AwaitsRobots {
		return // robots.txt may yet name a delay
	}
	permits, spaced := host.Pace.SharedLimit(h.class), host.Delay > 0
	if permits != h.reported.Permits || spaced != h.reported.Exclusive {
		report.Permits, h.reported.Permits = permits, permits
		report.Exclusive, h.reported.Exclusive = spaced, spaced
	}
}
