// Package dispatch decides which URL is fetched next. It keeps the heads of the
// frontier's queues in memory, one for each host, and hands out a URL only when its
// host can be asked, so that a waiting host holds no worker.
//
// The order is priority, then the host's backlog, then arrival. Each host has a pace, from package hosts, and a
// health, which health.go describes.
package dispatch

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// minHosts is the fewest hosts whose queues may be in memory at once.
	minHosts = 2048
	// rememberedHosts is how many hosts without work keep their pace and robots.txt.
	rememberedHosts = 8192
)

// Config sets up a Dispatcher.
type Config struct {
	Frontier *frontier.Frontier
	// Concurrency is the most requests in flight over all hosts.
	Concurrency int
	// Spare is the most extra slots. One is added for each request that is overdue or goes to a doubtful host. If Spare is
	// above 0, Resize is told each new total. Resize must be quick, and must not call the dispatcher.
	Spare  int
	Resize func(slots int)
	// Lookahead is how many of a host's URLs are read ahead at first. A host that is
	// faster than the frontier gets more.
	Lookahead int
	// Retries is how often an unreachable host or robots.txt is tried again. With 0, no outage is waited for.
	Retries int
	// Robots makes each origin's robots.txt come first, and binds its URLs.
	Robots bool
	// RobotsExempt, if set, reports whether an entry needs no robots.txt. It must be quick.
	RobotsExempt func(*frontier.Entry) bool
	// MaxURLs, if positive, ends dispatching after that many URLs.
	MaxURLs int
	// Source, if set, supplies the entries in place of Frontier.
	Source Source
	// Limits gives the user's bounds for a URL's host.
	Limits func(weburl.URL) hosts.Limits
	// Local reports whether an entry can be handled without a request.
	Local func(context.Context, *frontier.Entry) bool
}

// Dispatcher hands out tickets. One goroutine ranges over Tickets, one calls Feed, and any
// may call the other methods.
type Dispatcher struct {
	Config
	changed  chan struct{} // wakes Tickets
	feedWake chan struct{} // wakes Feed

	mu       sync.Mutex
	hosts    map[string]*host              // those with work
	idle     *simplelru.LRU[string, *host] // those without
	ready    indexedHeap[*host]
	doubtful indexedHeap[*host] // ready too, but likely to leave a request waiting
	sleeping indexedHeap[*host]
	feeding  feedState
	waiters  []*waiter // the calls to Acquire, oldest first

	slots       slotCounts
	taken       int       // entries taken from the frontier and not yet given back or committed
	urlsStarted int       // URLs that count towards MaxURLs
	deadline    time.Time // that ServeUntil set
	seeded      bool
	offline     bool
	ended       bool
}

// New returns a dispatcher, which becomes the frontier's listener unless it has another source.
func New(cfg Config) *Dispatcher {
	idle, _ := simplelru.NewLRU[string, *host](rememberedHosts, nil) // fails only for a size below one
	d := &Dispatcher{
		Config:   cfg,
		changed:  make(chan struct{}, 1),
		feedWake: make(chan struct{}, 1),
		hosts:    map[string]*host{},
		idle:     idle,
		ready:    indexedHeap[*host]{before: (*host).goesBefore},
		doubtful: indexedHeap[*host]{before: (*host).wakesBefore},
		sleeping: indexedHeap[*host]{before: (*host).wakesBefore},
		feeding:  feedState{more: true, due: time.Now()},
	}
	if d.Source == nil {
		d.Source = frontierSource{d}
		cfg.Frontier.Listen(d.applyUpdate)
	}
	return d
}

// Tickets yields each ticket at the moment when it is asked for and may start. It
// ends when the job is over, MaxURLs is reached, Stop is called or ctx ends.
func (d *Dispatcher) Tickets(ctx context.Context) iter.Seq[*Ticket] {
	return func(yield func(*Ticket) bool) {
		timer := time.NewTimer(time.Hour)
		defer timer.Stop()
		for {
			ticket, wakeAt, ended := d.next(time.Now())
			if ticket != nil {
				if !yield(ticket) {
					return
				}
				continue
			}
			if ended {
				return
			}
			var alarm <-chan time.Time
			if !wakeAt.IsZero() {
				timer.Reset(time.Until(wakeAt))
				alarm = timer.C
			}
			select {
			case <-d.changed:
			case <-alarm:
			case <-ctx.Done():
				return
			}
		}
	}
}

// next returns a ticket, or else the time to look again if nothing changes before then.
func (d *Dispatcher) next(now time.Time) (ticket *Ticket, wakeAt time.Time, ended bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended || d.offline || !d.hasFreeSlot() || d.isPastDeadline(now) {
		return nil, time.Time{}, d.ended
	}
	for d.sleeping.Len() > 0 && !d.sleeping.first().wakeAt.After(now) {
		d.schedule(d.sleeping.first(), now)
	}
	var h *host
	switch {
	case d.doubtful.Len() > 0 && d.hasSlotForDoubtful():
		h = d.doubtful.first()
	case d.ready.Len() > 0:
		h = d.ready.first()
	case d.sleeping.Len() > 0:
		return nil, d.sleeping.first().wakeAt, false
	default:
		return nil, time.Time{}, false
	}
	d.unschedule(h)
	ticket = d.issue(h, now)
	if ticket.Kind == Request && ticket.Fetch.Attempts == 0 && ticket.Fetch.NextURL == "" {
		d.urlsStarted++
	}
	if d.MaxURLs > 0 && d.urlsStarted == d.MaxURLs {
		d.end()
	}
	d.schedule(h, now)
	return ticket, time.Time{}, false
}

// Feed runs the source, and returns when dispatching has ended, if not before.
func (d *Dispatcher) Feed(ctx context.Context) error { return d.Source.Feed(ctx) }

// Seeded says that no more seeds will come.
func (d *Dispatcher) Seeded() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seeded = true
	signal(d.feedWake)
}

// Committed says that the frontier has stored the results of n tickets.
func (d *Dispatcher) Committed(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.taken -= n
	if d.taken == 0 {
		signal(d.feedWake)
	}
}

// Taken returns the number of entries that are taken and not yet committed.
func (d *Dispatcher) Taken() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.taken
}

// Stop ends dispatching. Tickets that are out stay valid.
func (d *Dispatcher) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.end()
}

func (d *Dispatcher) end() {
	d.ended = true
	signal(d.changed)
	signal(d.feedWake)
}

// ReachedMaxURLs reports whether MaxURLs is what ended dispatching.
func (d *Dispatcher) ReachedMaxURLs() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.MaxURLs > 0 && d.urlsStarted >= d.MaxURLs
}

// SetConcurrency makes n the most requests in flight, without spare slots.
func (d *Dispatcher) SetConcurrency(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.Concurrency, d.Spare = n, 0
	d.serveWaiters(time.Now())
	signal(d.changed)
}

// SetOffline stops handing out tickets, or starts again.
func (d *Dispatcher) SetOffline(offline bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.offline = offline
	d.serveWaiters(time.Now())
	signal(d.changed)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
