package fetch

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/internal/dial"
)

// gateIdleTime is how long an unused host is remembered.
const gateIdleTime = 90 * time.Second

// gateTurn is one attempt at a request. The caller's goroutine sends it; the
// stage's task only holds the slot for as long as that takes.
type gateTurn struct {
	key      string
	priority int
	arrival  uint64 // of the request, so that a repeat keeps its place
	timeout  time.Duration

	ctx     context.Context // ends with the request's, with the slot, or when the turn is over
	cancel  context.CancelCauseFunc
	granted chan struct{}

	// These are guarded by the queue's mutex.
	host      *gateHost
	permit    hosts.Permit
	permitted bool
}

func gateNewTurn(req *http.Request, arrival uint64) *gateTurn {
	t := &gateTurn{
		key:     strings.ToLower(dial.Address(req.URL)),
		arrival: arrival,
		granted: make(chan struct{}),
	}
	t.priority, _ = req.Context().Value(gatePriorityKey{}).(int)
	t.timeout, _ = req.Context().Value(gateTimeoutKey{}).(time.Duration)
	t.ctx, t.cancel = context.WithCancelCause(req.Context())
	return t
}

func (t *gateTurn) holdSlot(slot context.Context) error {
	close(t.granted)
	select {
	case <-t.ctx.Done():
	case <-slot.Done():
	}
	return slot.Err()
}

// explain replaces an error that ending the turn has caused with the reason.
func (t *gateTurn) explain(err error) error { return cmp.Or(context.Cause(t.ctx), err) }

func gateCompare(a, b *gateTurn) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
}

type gateHost struct {
	pace    *hosts.Pace
	waiting []*gateTurn // sorted by gateCompare
	used    time.Time
}

// gateQueue holds the turns that wait for their host or for a slot.
type gateQueue struct {
	perHost int
	delay   time.Duration
	changed chan struct{}

	mu      sync.Mutex
	hosts   map[string]*gateHost
	pending map[*gateHost]struct{} // the hosts with turns waiting
	swept   time.Time
	closed  bool
}

func gateNewQueue(perHost int, delay time.Duration) *gateQueue {
	return &gateQueue{
		perHost: perHost,
		delay:   delay,
		changed: make(chan struct{}, 1),
		hosts:   make(map[string]*gateHost),
		pending: make(map[*gateHost]struct{}),
	}
}

// wait blocks until t has a permit and a slot. If it returns nil, the caller
// must call finish.
func (q *gateQueue) wait(t *gateTurn) error {
	q.add(t)
	select {
	case <-t.granted:
	case <-t.ctx.Done():
	}
	err := context.Cause(t.ctx)
	if err != nil {
		q.finish(t, hosts.Outcome{Kind: hosts.Abandoned})
	}
	return err
}

func (q *gateQueue) add(t *gateTurn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.host = q.hosts[t.key]; t.host == nil {
		t.host = &gateHost{pace: hosts.NewPace(q.perHost, q.delay)}
	}
	if q.closed {
		t.cancel(ErrGatewayClosed)
		return
	}
	at, _ := slices.BinarySearchFunc(t.host.waiting, t, gateCompare)
	t.host.waiting = slices.Insert(t.host.waiting, at, t)
	q.hosts[t.key] = t.host
	q.pending[t.host] = struct{}{}
	q.notify()
}

// finish ends a turn. The pace learns the outcome before the slot is free, so
// that no request slips past a Retry-After.
func (q *gateQueue) finish(t *gateTurn, outcome hosts.Outcome) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.host.used = time.Now()
	if t.permitted {
		t.host.pace.Finish(t.permit, outcome, t.host.used)
	} else if at, found := slices.BinarySearchFunc(t.host.waiting, t, gateCompare); found {
		q.remove(t.host, at)
	}
	t.cancel(nil)
	q.notify()
}

func (q *gateQueue) remove(h *gateHost, at int) {
	if at == 0 { // the usual case, in constant time
		h.waiting[0], h.waiting = nil, h.waiting[1:]
	} else {
		h.waiting = slices.Delete(h.waiting, at, at+1)
	}
	if len(h.waiting) == 0 {
		delete(q.pending, h)
	}
}

func (q *gateQueue) notify() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// due yields turns, each with its permit, until ctx ends. It is asked only when
// a slot is free, so a permit is used the moment it is granted.
func (q *gateQueue) due(ctx context.Context) iter.Seq[*gateTurn] {
	return func(yield func(*gateTurn) bool) {
		for ctx.Err() == nil {
			turn, wait := q.take(time.Now())
			if turn != nil {
				if !yield(turn) {
					return
				}
				continue
			}
			select {
			case <-q.changed:
			case <-time.After(wait):
			case <-ctx.Done():
			}
		}
	}
}

// take returns the first turn among the hosts that are ready, or else how long
// to wait before asking again.
func (q *gateQueue) take(now time.Time) (best *gateTurn, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sweep(now)
	wait = gateIdleTime
	for h := range q.pending {
		switch at, ok := h.pace.ReadyAt(now); {
		case !ok:
		case at.After(now):
			wait = min(wait, at.Sub(now))
		case best == nil || gateCompare(h.waiting[0], best) < 0:
			best = h.waiting[0]
		}
	}
	if best != nil {
		q.remove(best.host, 0)
		best.permit, best.permitted = best.host.pace.Start(now), true
	}
	return best, wait
}

func (q *gateQueue) sweep(now time.Time) {
	if now.Sub(q.swept) < gateIdleTime {
		return
	}
	q.swept = now
	maps.DeleteFunc(q.hosts, func(_ string, h *gateHost) bool {
		return len(h.waiting) == 0 && h.pace.InFlight() == 0 &&
			now.Sub(h.used) >= gateIdleTime && h.pace.Waiting(now) == hosts.NotWaiting
	})
}

func (q *gateQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for h := range q.pending {
		for _, t := range h.waiting {
			t.cancel(ErrGatewayClosed)
		}
	}
}
