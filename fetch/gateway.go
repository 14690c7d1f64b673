package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/scheduler"
)

// ErrGatewayClosed is the error of requests that a closed [Gateway] refuses or
// cuts short.
var ErrGatewayClosed = errors.New("gateway closed")

// GatewayConfig sets up a [Gateway]. The zero value is usable.
type GatewayConfig struct {
	// Concurrency is the most requests in flight over all hosts. Default 32.
	Concurrency int
	// PerHost is the most in flight to one host and port. Default 6; the
	// gateway uses fewer while the host pushes back.
	PerHost int
	// Delay is the least time between the starts of two requests to one host.
	Delay time.Duration
	// Timeout limits one attempt, from leaving the queue until its body is
	// closed. Default 5 minutes; negative means no limit.
	Timeout time.Duration
	// Retries is how often a safe request is repeated after a network error, a
	// timeout or a server error. Default 3; negative means never.
	Retries int
	// Refusals is how often a request is repeated after a 429, or a safe one
	// after a 503 with Retry-After. Default 10; negative means never.
	Refusals int
	// Transport sends the requests. Nil means one of the gateway's own, which
	// honours the proxy environment variables.
	Transport http.RoundTripper
}

// Gateway schedules an application's HTTP calls: it sends them highest priority
// first, at a pace that each host accepts, and repeats those that may be
// repeated. A request that waits for its host holds no slot.
//
// GET, HEAD, OPTIONS and TRACE count as safe. Any other request is repeated
// only after a 429, and one with a body only if it has GetBody, which
// [http.NewRequest] sets for bodies in memory. When the repeats are used up the
// caller gets the last response or error.
//
// Unlike a crawl, a gateway neither reads robots.txt nor guards private addresses.
type Gateway struct {
	cfg      GatewayConfig
	own      *http.Transport // nil if the caller supplied one
	queue    *gatewayQueue
	arrivals atomic.Uint64
	stop     context.CancelFunc
	stopped  chan struct{}
}

// NewGateway starts a gateway. Close it when done.
func NewGateway(cfg GatewayConfig) *Gateway {
	cfg.Concurrency = cmp.Or(max(cfg.Concurrency, 0), 32)
	cfg.PerHost = cmp.Or(max(cfg.PerHost, 0), 6)
	cfg.Timeout = cmp.Or(cfg.Timeout, 5*time.Minute)
	cfg.Retries = cmp.Or(cfg.Retries, 3)
	cfg.Refusals = cmp.Or(cfg.Refusals, retry.DefaultRefusals)
	ctx, stop := context.WithCancel(context.Background())
	queue := newGatewayQueue(hosts.Limits{Max: cfg.PerHost, Delay: cfg.Delay})
	g := &Gateway{cfg: cfg, queue: queue, stop: stop, stopped: make(chan struct{})}
	if cfg.Transport == nil {
		g.own = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConns:        4 * cfg.Concurrency,
			MaxIdleConnsPerHost: cfg.PerHost,
			IdleConnTimeout:     gatewayIdleTime,
		}
		g.cfg.Transport = g.own
	}
	stage := pipeline.NewStage(pipeline.Config[*gatewayCall, struct{}]{
		Concurrency: cfg.Concurrency,
		Timeout:     cfg.Timeout,
		Describe:    func(c *gatewayCall) pipeline.Traits { return pipeline.Traits{Timeout: c.timeout} },
		Work:        func(ctx context.Context, c *gatewayCall) (struct{}, error) { return struct{}{}, c.holdSlot(ctx) },
	})
	go func() {
		defer close(g.stopped)
		_ = stage.Run(ctx, g.queue.due(ctx), cancelCall) // ends only when Close cancels ctx
		g.queue.close()
	}()
	return g
}

// Client returns a client that sends everything, each redirect too, through the
// gateway. The caller may set its Jar, CheckRedirect and Timeout.
func (g *Gateway) Client() *http.Client { return &http.Client{Transport: g} }

// Close fails the waiting requests, cancels those in flight and returns once
// the gateway's goroutines have ended. The error is always nil.
func (g *Gateway) Close() error {
	g.stop()
	<-g.stopped
	if g.own != nil {
		g.own.CloseIdleConnections()
	}
	return nil
}

type (
	priorityKey struct{}
	timeoutKey  struct{}
)

// WithPriority sets the priority of the [Gateway] requests made with the
// returned context. Higher goes first; the default is 0.
func WithPriority(ctx context.Context, priority int) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// WithTimeout replaces [GatewayConfig.Timeout] for the requests made with the
// returned context. Unlike a deadline, it does not count time spent waiting.
func WithTimeout(ctx context.Context, timeout time.Duration) context.Context {
	return context.WithValue(ctx, timeoutKey{}, timeout)
}

// RoundTrip implements [http.RoundTripper]. The request keeps its slot until
// the response body is closed or read to its end.
func (g *Gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, body, arrival := req.Context(), req.Body, g.arrivals.Add(1)
	replayable := body == nil || body == http.NoBody || req.GetBody != nil
	limits := retry.Limits{Retries: g.cfg.Retries, Refusals: g.cfg.Refusals}
	for used := (retry.Counts{}); ; {
		resp, err := g.attempt(req, body, arrival)
		if !replayable || ctx.Err() != nil || errors.Is(err, ErrGatewayClosed) {
			return resp, err
		}
		kind, retryAfter := retry.Temporary, time.Duration(0)
		if err == nil {
			retryAfter = RetryAfter(resp.Header, time.Now())
			kind = retry.ForStatus(resp.StatusCode, retryAfter)
		}
		notProcessed := err == nil && resp.StatusCode == http.StatusTooManyRequests
		wait, again := limits.Next(&used, kind, retryAfter)
		if !again || !isSafeMethod(req.Method) && !notProcessed {
			return resp, err
		}
		if kind == retry.Refusal && retryAfter > 0 {
			wait = 0 // the whole host waits, and the request keeps its place in the queue
		}
		if err == nil {
			_, _ = io.CopyN(io.Discard, resp.Body, errorBodyLimit) // failing costs only the connection
			resp.Body.Close()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-g.stopped:
			return nil, ErrGatewayClosed
		}
		if req.GetBody != nil {
			body, err = req.GetBody()
			if err != nil {
				return nil, err
			}
		}
	}
}

// cancelCall ends a call whose slot was taken away.
func cancelCall(r pipeline.Result[*gatewayCall, struct{}]) {
	if errors.Is(r.Err, scheduler.ErrClosed) {
		r.Err = ErrGatewayClosed
	}
	r.In.cancel(r.Err)
}

func isSafeMethod(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}
