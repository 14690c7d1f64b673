package dispatch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/crawl/storage/frontier"
)

// ReviewBatches returns what has become of the batches since the last call. The caller must save it.
func (d *Dispatcher) ReviewBatches() (progress frontier.BatchProgress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, h := range d.sharing.hosts {
		lacksSlot := h.in == &d.ready
		d.unschedule(h)
		d.reviewHost(h, lacksSlot, now, &progress)
		d.schedule(h, now)
	}
	for id, b := range d.sharing.batches {
		if b.host == nil && b.open == 0 {
			delete(d.sharing.batches, id)
			progress.Finished = append(progress.Finished, id)
		}
	}
	return progress
}

// reviewHost adds to progress how a host and its batches stand. lacksSlot says that the host could be asked now, if
// only the worker had a free slot.
func (d *Dispatcher) reviewHost(h *host, lacksSlot bool, now time.Time, progress *frontier.BatchProgress) {
	report := frontier.HostProgress{Name: h.name}
	queuing := 0 // batches that still have tickets in the queue
	for _, b := range h.share.batches {
		if len(b.tickets) == 0 {
			continue
		}
		report.BatchSize = cmp.Or(d.reviewBatch(b, lacksSlot, now, progress), report.BatchSize)
		if len(b.tickets) > 0 {
			queuing++
		}
	}
	for _, b := range h.takeSparePermits(queuing) {
		b.host = nil
		report.PermitsReturned++
		progress.PermitsReturned = append(progress.PermitsReturned, b.id)
	}
	h.share.usable = cmp.Or(queuing, len(h.share.batches))
	if len(h.share.batches) == 0 {
		delete(d.sharing.hosts, h.name)
	}
	h.addLimits(&report, d.Robots, now)
	if report != (frontier.HostProgress{Name: h.name}) {
		progress.Hosts = append(progress.Hosts, report)
	}
}

// reviewBatch ends a batch's turn if its time is up. Once none of its tickets is left, it returns the size that the
// host's next batches should have, and otherwise 0.
func (d *Dispatcher) reviewBatch(b *batch, lacksSlot bool, now time.Time, progress *frontier.BatchProgress) int {
	h, elapsed := b.host, now.Sub(b.began)
	for len(b.tickets) > 0 && !h.isQueued(b.tickets[len(b.tickets)-1]) {
		b.tickets = b.tickets[:len(b.tickets)-1]
	}
	handedOut := b.size
	if d.ended || elapsed > maxBatchTime {
		b.tickets = slices.DeleteFunc(b.tickets, func(t *Ticket) bool { return !h.isQueued(t) })
		handedOut -= len(b.tickets)
		// A batch that has only waited for its host stays, since another worker would have to wait as long.
		if d.ended || handedOut > 0 || lacksSlot {
			d.giveBack(b, progress)
		}
	}
	if len(b.tickets) > 0 || handedOut == 0 || d.ended {
		return 0
	}
	completed := max(handedOut-1, 1) // the last request has only just begun
	inTime := int(time.Duration(completed) * batchTime / max(elapsed, 1))
	return max(min(inTime, max(maxBatchGrowth*b.size, b.maxSize), maxBatchSize), 1)
}

func (d *Dispatcher) giveBack(b *batch, progress *frontier.BatchProgress) {
	for _, t := range b.tickets {
		b.host.head.remove(t)
		d.closeEntry(t.ID)
		progress.Unrequested = append(progress.Unrequested, t.ID)
	}
	d.held -= len(b.tickets)
	b.tickets = nil
}

// takeSparePermits removes the batches whose permits are not needed. The last permit stays until all of the host's
// entries here are committed, since a redirect or a browser may yet need it.
func (h *host) takeSparePermits(queuing int) (spare []*batch) {
	maps.DeleteFunc(h.share.open, func(b *batch, _ bool) bool { return b.open == 0 })
	needed := max(queuing, min(len(h.share.open), 1))
	if h.pace != nil {
		needed = max(needed, h.pace.InFlight())
	}
	var kept []*batch
	for _, b := range h.share.batches {
		if len(b.tickets) == 0 && len(h.share.batches)-len(spare) > needed {
			spare = append(spare, b)
		} else {
			kept = append(kept, b)
		}
	}
	h.share.batches = kept
	return spare
}

// addLimits adds to a report what the other workers have not been told of the host's limit and waits.
func (h *host) addLimits(report *frontier.HostProgress, obeysRobots bool, now time.Time) {
	if h.pace == nil {
		return
	}
	reported := &h.share.reported
	delay := max(h.delay, h.crawlDelay)
	spaced := delay > 0
	due := h.pace.PausedUntil()
	if h.health.state == down {
		due = time.Time{} // its URLs fail without a wait
	} else if len(h.share.batches) == 0 || delay >= longDelay {
		due, _ = h.pace.ReadyAt(now) // the delay holds from one worker to the next
		due = later(due, h.due)
	}
	if due.After(now) && due.After(reported.Due) {
		report.Due, reported.Due = due, due
	}
	if obeysRobots && h.robots[0].rules == nil && h.robots[1].rules == nil {
		return // robots.txt may yet name a delay
	}
	if permits := h.pace.SharedLimit(h.share.class); permits != reported.Permits || spaced != reported.Exclusive {
		report.Permits, reported.Permits = permits, permits
		report.Exclusive, reported.Exclusive = spaced, spaced
	}
}
