package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

// rememberedHosts is how many hosts a worker remembers its reports of.
const rememberedHosts = 16384

// batchSource is the [dispatch.Source] of a worker. It supplies the entries of the worker's batches, and lets a host
// have no more requests than the worker holds permits for it. The dispatcher's lock guards its fields.
type batchSource struct {
	dispatcher *dispatch.Dispatcher // is set before any method is called
	batches    map[int64]*batch
	byEntry    map[int64]*batch
	hosts      map[string]*hostShare // those whose permits it holds
	known      *simplelru.LRU[string, *hostShare]
}

// batch is a [frontier.WorkBatch] from its arrival until it has finished.
type batch struct {
	id        int64
	hasPermit bool
	began     time.Time
	size      int
	maxSize   int // that its host had
	exclusive bool
	// tickets ends with one that is still in the host's queue, and is empty once all have left it.
	tickets []*dispatch.Ticket
	// open counts the entries that are neither committed nor given back.
	open int
}

// hostShare is a worker's part in a host that other workers ask too.
type hostShare struct {
	name    string
	queue   dispatch.Queue
	batches []*batch // that hold a permit
	usable  int      // permits; the others are to be returned once their requests end
	open    []*batch // those with entries that are not committed yet, with a permit or not
	// class is Page if any URL of the host looked like one.
	class    hosts.Class
	reported frontier.HostProgress
}

func newBatchSource() *batchSource {
	known, _ := simplelru.NewLRU[string, *hostShare](rememberedHosts, nil) // fails only for a size below one
	return &batchSource{
		batches: map[int64]*batch{}, byEntry: map[int64]*batch{}, hosts: map[string]*hostShare{}, known: known,
	}
}

// Feed has nothing to do, since River brings the batches.
func (*batchSource) Feed(context.Context) error { return nil }

// Postpone has nothing to do, since review reports each wait.
func (*batchSource) Postpone(string, time.Time) {}

// Limit implements [dispatch.Source].
func (s *batchSource) Limit(host string) (requests int, isSupplied bool) {
	h := s.hosts[host]
	if h == nil || h.batches[0].exclusive {
		return math.MaxInt, h != nil
	}
	return h.usable, true
}

// add gives the dispatcher the entries of a batch.
func (s *batchSource) add(ctx context.Context, work frontier.WorkBatch) {
	tickets := s.dispatcher.NewTickets(ctx, work.Entries)
	slices.SortFunc(tickets, func(a, b *dispatch.Ticket) int { return cmp.Compare(a.ID, b.ID) })
	s.dispatcher.Edit(func(e dispatch.Editor) {
		b := &batch{
			id: work.ID, hasPermit: true, began: e.Now, exclusive: work.Exclusive, maxSize: work.MaxSize,
			tickets: tickets, size: len(tickets), open: len(tickets),
		}
		h := s.share(work.Host.Name)
		h.batches, h.open = append(h.batches, b), append(h.open, b)
		h.usable++
		s.batches[b.id], s.hosts[h.name] = b, h
		for _, t := range tickets {
			s.byEntry[t.ID] = b
			if hosts.ClassOf(t.To.Path()) == hosts.Page {
				h.class = hosts.Page
			}
		}
		h.queue = e.Add(work.Host, tickets)
	})
}

// share returns the worker's part in a host, with what is remembered of it.
func (s *batchSource) share(host string) *hostShare {
	remembered, _ := s.known.Peek(host)
	return cmp.Or(s.hosts[host], remembered, &hostShare{name: host, class: hosts.File})
}

// committed notes which entries have been committed.
func (s *batchSource) committed(ids []int64) {
	s.dispatcher.Edit(func(dispatch.Editor) {
		for _, id := range ids {
			s.closeEntry(id)
		}
	})
}

func (s *batchSource) closeEntry(id int64) {
	if b := s.byEntry[id]; b != nil {
		b.open--
		delete(s.byEntry, id)
	}
}

// delay leaves each host alone until its Due time.
func (s *batchSource) delay(waits []frontier.Host) {
	s.dispatcher.Edit(func(e dispatch.Editor) {
		for _, wait := range waits {
			if h := s.hosts[wait.Name]; h != nil {
				h.queue.Delay(wait.Due)
				h.queue.Reschedule(e.Now)
			}
		}
	})
}

// room returns how many more batches the worker could use now. A batch whose host must be waited for takes no room. If
// work is plentiful, room plus reserve keep its slots busy while the next batches are on their way.
func (s *batchSource) room() (room, reserve int) {
	s.dispatcher.Edit(func(e dispatch.Editor) {
		if e.Ended || e.Offline {
			return
		}
		room, reserve = e.Slots, s.dispatcher.Concurrency/3
		for _, h := range s.hosts {
			room -= h.slotsUsed(e.Now)
		}
	})
	return room, reserve
}

// slotsUsed leaves out a batch's last request unless it turns out long, so that the next batch arrives in time.
func (h *hostShare) slotsUsed(now time.Time) (used int) {
	host := h.queue.State()
	if host.Queued > 0 && !host.IsSleeping {
		used = h.usable
	}
	if host.Pace == nil {
		return used
	}
	used = min(used, host.Pace.Limit())
	if now.Sub(h.batches[0].began) > maxBatchTime {
		used = max(used, host.Pace.InFlight())
	}
	return used
}
