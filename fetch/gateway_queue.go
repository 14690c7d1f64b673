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

// gatewayIdleTime is how long an unused host is remembered.
const gatewayIdleTime = 90 * time.Second

// gatewayCall is one attempt at a request. The caller's goroutine sends it; the
// stage's task only holds the slot for as long as that takes.
type gatewayCall struct {
	key      string
	priority int
	arrival  uint64 // of the request, so that a repeat keeps its place
	timeout  time.Duration

	ctx     context.Context // ends with the request's, with the slot, or when the call is over
	cancel  context.CancelCauseFunc
	granted chan struct{}

	// These are guarded by the queue's mutex.
	host      *gatewayHost
	permit    hosts.Permit
	permitted bool
}

func newGatewayCall(req *http.Request, arrival uint64) *gatewayCall {
	c := &gatewayCall{
		key:     strings.ToLower(dial.Address(req.URL)),
		arrival: arrival,
		granted: make(chan struct{}),
	}
	c.priority, _ = req.Context().Value(priorityKey{}).(int)
	c.timeout, _ = req.Context().Value(timeoutKey{}).(time.Duration)
	c.ctx, c.cancel = context.WithCancelCause(req.Context())
	return c
}

func (c *gatewayCall) holdSlot(slot context.Context) error {
	close(c.granted)
	select {
	case <-c.ctx.Done():
	case <-slot.Done():
	}
	return slot.Err()
}

// explain replaces an error that ending the call has caused with the reason.
func (c *gatewayCall) explain(err error) error { return cmp.Or(context.Cause(c.ctx), err) }

func compareCalls(a, b *gatewayCall) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
}

type gatewayHost struct {
	pace    *hosts.Pace
	waiting []*gatewayCall // sorted by compareCalls
	used    time.Time
}

// gatewayQueue holds the calls that wait for their host or for a slot.
type gatewayQueue struct {
	limits  hosts.Limits
	changed chan struct{}

	mu      sync.Mutex
	hosts   map[string]*gatewayHost
	pending map[*gatewayHost]struct{} // the hosts with calls waiting
	swept   time.Time
	closed  bool
}

func newGatewayQueue(limits hosts.Limits) *gatewayQueue {
	return &gatewayQueue{
		limits:  limits,
		changed: make(chan struct{}, 1),
		hosts:   make(map[string]*gatewayHost),
		pending: make(map[*gatewayHost]struct{}),
	}
}

// wait blocks until c has a permit and a slot. If it returns nil, the caller
// must call finish.
func (q *gatewayQueue) wait(c *gatewayCall) error {
	q.add(c)
	select {
	case <-c.granted:
	case <-c.ctx.Done():
	}
	err := context.Cause(c.ctx)
	if err != nil {
		q.finish(c, hosts.Outcome{Kind: hosts.Abandoned})
	}
	return err
}

func (q *gatewayQueue) add(c *gatewayCall) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.host = q.hosts[c.key]
	if c.host == nil {
		c.host = &gatewayHost{pace: hosts.NewPace(q.limits)}
	}
	if q.closed {
		c.cancel(ErrGatewayClosed)
		return
	}
	at, _ := slices.BinarySearchFunc(c.host.waiting, c, compareCalls)
	c.host.waiting = slices.Insert(c.host.waiting, at, c)
	q.hosts[c.key] = c.host
	q.pending[c.host] = struct{}{}
	q.notify()
}

// finish ends a call. The pace learns the outcome before the slot is free, so
// that no request slips past a Retry-After.
func (q *gatewayQueue) finish(c *gatewayCall, outcome hosts.Outcome) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.host.used = time.Now()
	if c.permitted {
		c.host.pace.Finish(c.permit, outcome, c.host.used)
	} else if at, found := slices.BinarySearchFunc(c.host.waiting, c, compareCalls); found {
		q.remove(c.host, at)
	}
	c.cancel(nil)
	q.notify()
}

func (q *gatewayQueue) remove(h *gatewayHost, at int) {
	if at == 0 { // the usual case, in constant time
		h.waiting[0], h.waiting = nil, h.waiting[1:]
	} else {
		h.waiting = slices.Delete(h.waiting, at, at+1)
	}
	if len(h.waiting) == 0 {
		delete(q.pending, h)
	}
}

func (q *gatewayQueue) notify() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// due yields calls, each with its permit, until ctx ends. It is asked only when
// a slot is free, so a permit is used the moment it is granted.
func (q *gatewayQueue) due(ctx context.Context) iter.Seq[*gatewayCall] {
	return func(yield func(*gatewayCall) bool) {
		for ctx.Err() == nil {
			call, wait := q.take(time.Now())
			if call != nil {
				if !yield(call) {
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

// take returns the first call among the hosts that are ready, or else how long
// to wait before asking again.
func (q *gatewayQueue) take(now time.Time) (best *gatewayCall, wait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sweep(now)
	wait = gatewayIdleTime
	for h := range q.pending {
		at, ok := h.pace.ReadyAt(now)
		switch {
		case !ok:
		case at.After(now):
			wait = min(wait, at.Sub(now))
		case best == nil || compareCalls(h.waiting[0], best) < 0:
			best = h.waiting[0]
		}
	}
	if best != nil {
		q.remove(best.host, 0)
		best.permit, best.permitted = best.host.pace.Start(hosts.Page, now), true
	}
	return best, wait
}

// sweep forgets the hosts that have been idle for long.
func (q *gatewayQueue) sweep(now time.Time) {
	if now.Sub(q.swept) < gatewayIdleTime {
		return
	}
	q.swept = now
	maps.DeleteFunc(q.hosts, func(_ string, h *gatewayHost) bool {
		return len(h.waiting) == 0 && h.pace.InFlight() == 0 &&
			now.Sub(h.used) >= gatewayIdleTime && h.pace.Waiting(now) == hosts.NotWaiting
	})
}

func (q *gatewayQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for h := range q.pending {
		for _, c := range h.waiting {
			c.cancel(ErrGatewayClosed)
		}
	}
}
