package browser

import (
	"context"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/crawl/fetch/weburl"
)

// traffic keeps account of the requests that a page is waiting for. It is safe for concurrent use.
type traffic struct {
	// longPollAfter is how long a script's request may go unanswered before it is taken for a long poll.
	longPollAfter time.Duration

	mu      sync.Mutex
	open    []*openRequest
	started int
	// answered lists the URLs whose answers the page script has not been told to expect yet.
	answered []string
	// succeeded holds the fingerprints of data requests. One that is made again is a poll.
	succeeded map[uint64]bool
	seed      maphash.Seed
	// endpoints holds the addresses, without their queries, that have answered a request for data.
	endpoints map[weburl.URL]bool
	// queuedTime is how long requests have waited for their turn at a host, with overlaps counted once.
	queuedTime  time.Duration
	queuedUntil time.Time
	// changed has room for one signal, sent when a request goes out or ends.
	changed chan struct{}
}

type openRequest struct {
	kind        Kind
	endpoint    weburl.URL
	fingerprint uint64
	began       time.Time
	sent        time.Time // zero while it waits for its turn
}

func newTraffic(longPollAfter time.Duration) *traffic {
	return &traffic{
		longPollAfter: longPollAfter, succeeded: map[uint64]bool{}, endpoints: map[weburl.URL]bool{},
		seed: maphash.MakeSeed(), changed: make(chan struct{}, 1),
	}
}

// begin counts a request as open. It returns nil for a poll, which the page is not waiting for.
func (t *traffic) begin(req *Request) *openRequest {
	r := &openRequest{kind: req.Kind, endpoint: req.URL.WithoutQuery(), began: time.Now()}
	if req.Kind == KindData {
		r.fingerprint = maphash.String(t.seed, req.Method+withoutTimestamps(req.URL.String())+string(req.Body))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if req.Kind == KindData && t.succeeded[r.fingerprint] {
		return nil
	}
	t.open = append(t.open, r)
	t.started++
	return r
}

// markSent notes that a request's wait for its turn is over.
func (t *traffic) markSent(r *openRequest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.countQueuedTime()
	r.sent = time.Now()
	t.signal()
}

// end closes a request. deliveredURL is the name under which the page will see the answer arrive, if it will.
func (t *traffic) end(r *openRequest, succeeded bool, deliveredURL string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.countQueuedTime()
	t.open = slices.DeleteFunc(t.open, func(other *openRequest) bool { return other == r })
	if succeeded && r.kind == KindData {
		t.succeeded[r.fingerprint] = true
		t.endpoints[r.endpoint] = true
	}
	if r.kind == KindNavigation && succeeded {
		t.answered = nil
		clear(t.succeeded)
	}
	if deliveredURL != "" {
		t.answered = append(t.answered, deliveredURL)
	}
	t.signal()
}

func (t *traffic) signal() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// countQueuedTime brings queuedTime up to now. t.mu must be held.
func (t *traffic) countQueuedTime() {
	oldest := slices.IndexFunc(t.open, func(r *openRequest) bool { return r.sent.IsZero() })
	if oldest < 0 {
		return
	}
	since := t.open[oldest].began
	if t.queuedUntil.After(since) {
		since = t.queuedUntil
	}
	t.queuedUntil = time.Now()
	t.queuedTime += t.queuedUntil.Sub(since)
}

func (t *traffic) timeQueued() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.countQueuedTime()
	return t.queuedTime
}

// forgetPolls makes every request count again, for after a click that may repeat one.
func (t *traffic) forgetPolls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.succeeded)
}

// trafficState is the account at one moment.
type trafficState struct {
	started   int // requests so far
	open      int // not counting long polls
	longPolls int
}

func (t *traffic) state() trafficState {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := trafficState{started: t.started}
	for _, r := range t.open {
		if t.isLongPoll(r) {
			state.longPolls++
		} else {
			state.open++
		}
	}
	return state
}

func (t *traffic) isLongPoll(r *openRequest) bool {
	return r.kind == KindData && !r.sent.IsZero() && time.Since(r.sent) > t.longPollAfter
}

// unanswered returns the addresses of the long polls that may be slow data instead, since they have never answered.
func (t *traffic) unanswered() (endpoints []weburl.URL) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.open {
		if t.isLongPoll(r) && !t.endpoints[r.endpoint] {
			endpoints = append(endpoints, r.endpoint)
		}
	}
	return endpoints
}

// takeAnswered returns the URLs answered since the last call. It is never nil, since it is passed to a script.
func (t *traffic) takeAnswered() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	answered := append([]string{}, t.answered...)
	t.answered = nil
	return answered
}

// waitIdle returns once no request is open.
func (t *traffic) waitIdle(ctx context.Context) (trafficState, error) {
	for {
		state := t.state()
		if state.open == 0 {
			return state, nil
		}
		select {
		case <-t.changed:
		case <-time.After(time.Second): // a request may have become a long poll
		case <-ctx.Done():
			return state, ctx.Err()
		}
	}
}

// withoutTimestamps removes from a URL the query values that are the present time, in seconds or milliseconds. Polls
// add them to get past caches.
func withoutTimestamps(url string) string {
	isNow := func(moment time.Time) bool { return time.Since(moment).Abs() < time.Minute }
	parts := strings.FieldsFunc(url, func(c rune) bool { return c == '?' || c == '&' || c == '=' })
	parts = slices.DeleteFunc(parts, func(part string) bool {
		n, err := strconv.ParseInt(part, 10, 64)
		return err == nil && (isNow(time.Unix(n, 0)) || isNow(time.UnixMilli(n)))
	})
	return strings.Join(parts, "&")
}
