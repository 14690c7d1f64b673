package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/crawl/fetch/hosts"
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

// sharing is the state of a dispatcher whose Config is Shared. It does not feed itself from the frontier. It is given
// batches, each with one of its host's permits, and never has more requests at a host than it holds permits.
type sharing struct {
	until   time.Time // no ticket is handed out after
	batches map[int64]*batch
	byEntry map[int64]*batch
	hosts   map[string]*host // those whose permits it holds
}

// batch is a [frontier.WorkBatch] from its arrival until it has finished.
type batch struct {
	id        int64
	host      *host // nil once it has returned its permit
	began     time.Time
	size      int
	maxSize   int // that its host had
	exclusive bool
	// tickets ends with one that is still in the host's queue, and is empty once all have left it.
	tickets []*Ticket
	// open counts the entries that are neither committed nor given back.
	open int
}

// hostShare is a worker's part in a host that other workers ask too.
type hostShare struct {
	batches []*batch        // that hold a permit
	usable  int             // permits; the others are to be returned once their requests end
	open    map[*batch]bool // those with entries that are not committed yet, with a permit or not
	// class is Page if any URL of the host looked like one.
	class    hosts.Class
	reported frontier.HostProgress
}

// hasPermit reports whether the host may get one more request. One that has no batch here is asked only through
// Acquire.
func (h *host) hasPermit() bool {
	if len(h.share.batches) == 0 {
		return true
	}
	return h.share.batches[0].exclusive || h.pace.InFlight() < h.share.usable
}

// isQueued reports whether a ticket is waiting in the host's queue.
func (h *host) isQueued(t *Ticket) bool {
	return t.index >= 0 && t.index < h.head.Len() && h.head.elements[t.index] == t
}

// ServeUntil lets a shared dispatcher hand out tickets until the given time. It is checked with each ticket, so that
// a process that wakes up late makes no request.
func (d *Dispatcher) ServeUntil(until time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sharing.until = until
	signal(d.changed)
}

// mayHaveLostPermits reports whether the time given to ServeUntil has passed.
func (d *Dispatcher) mayHaveLostPermits(now time.Time) bool {
	return d.Shared && now.After(d.sharing.until)
}

// AddBatch gives a shared dispatcher a batch.
func (d *Dispatcher) AddBatch(ctx context.Context, work frontier.WorkBatch) {
	tickets := d.newTickets(ctx, work.Entries)
	slices.SortFunc(tickets, func(a, b *Ticket) int { return cmp.Compare(a.ID, b.ID) })

	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	h := d.update(work.Host)
	b := &batch{
		id: work.ID, host: h, began: now, exclusive: work.Exclusive, maxSize: work.MaxSize,
		tickets: tickets, size: len(tickets), open: len(tickets),
	}
	if h.share.open == nil {
		h.share.open, h.share.class = map[*batch]bool{}, hosts.File
	}
	h.share.batches = append(h.share.batches, b)
	h.share.usable++
	h.share.open[b] = true
	d.sharing.batches[b.id], d.sharing.hosts[h.name] = b, h
	d.held += len(tickets)
	d.unschedule(h)
	for _, t := range tickets {
		d.sharing.byEntry[t.ID] = b
		if hosts.ClassOf(t.To.Path()) == hosts.Page {
			h.share.class = hosts.Page
		}
		h.push(t)
	}
	d.schedule(h, now)
	d.serveWaiters(now)
}

// CloseEntries tells a shared dispatcher which entries have been committed.
func (d *Dispatcher) CloseEntries(ids []int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		d.closeEntry(id)
	}
}

func (d *Dispatcher) closeEntry(id int64) {
	if b := d.sharing.byEntry[id]; b != nil {
		b.open--
		delete(d.sharing.byEntry, id)
	}
}

// Delay makes a shared dispatcher leave each host alone until its Due time.
func (d *Dispatcher) Delay(waits []frontier.Host) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, wait := range waits {
		if h := d.sharing.hosts[wait.Name]; h != nil && wait.Due.After(h.due) {
			h.due = wait.Due
			d.schedule(h, time.Now())
		}
	}
}

// Room returns how many more batches a shared dispatcher could use now. A batch whose host must be waited for takes
// no room. If work is plentiful, room plus reserve keep its slots busy while the next batches are on their way.
func (d *Dispatcher) Room() (room, reserve int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended || d.offline {
		return 0, 0
	}
	room, now := d.slotCount(), time.Now()
	for _, h := range d.sharing.hosts {
		room -= d.slotsUsedBy(h, now)
	}
	return room, d.Concurrency / 3
}

// slotsUsedBy leaves out a batch's last request unless it turns out long, so that the next batch arrives in time.
func (d *Dispatcher) slotsUsedBy(h *host, now time.Time) (used int) {
	if h.head.Len() > 0 && h.in != &d.sleeping {
		used = h.share.usable
	}
	if h.pace == nil {
		return used
	}
	used = min(used, h.pace.Limit())
	if now.Sub(h.share.batches[0].began) > maxBatchTime {
		used = max(used, h.pace.InFlight())
	}
	return used
}
