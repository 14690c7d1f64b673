package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/crawl/fetch/internal/transport"
)

// The stages of an exchange.
const (
	connecting int32 = iota
	handshaking
	connected
)

// notWaiting marks the time spent on the disk, the rate limit or the caller, which is no stall.
const notWaiting = -1

// exchange is one request and the reader of its response's bytes. One timer watches both the stall timeout and the
// attempt's timeout. Its errors are of type [*Error] or [*LocalError].
type exchange struct {
	attempt *attempt
	resp    *http.Response
	latency time.Duration
	streams int // that the server allows over HTTP/2
	proxied bool
	err     error // the first error of Read, which is then repeated

	ctx    context.Context
	cancel context.CancelCauseFunc
	trace  httptrace.ClientTrace
	stage  atomic.Int32
	// waitingSince and gotConnAt count from the attempt's start.
	waitingSince, gotConnAt atomic.Int64

	mu    sync.Mutex
	timer *time.Timer // nil once closed
}

// send makes the request and waits for the answer's header. The caller closes the exchange.
func (a *attempt) send(ctx context.Context, header http.Header) (*exchange, error) {
	x := &exchange{attempt: a}
	x.trace.GetConn = func(string) { x.stage.Store(connecting) }
	x.trace.TLSHandshakeStart = func() { x.stage.CompareAndSwap(connecting, handshaking) }
	x.trace.GotConn = func(info httptrace.GotConnInfo) {
		transport.ExpectResponse(info.Conn)
		now := int64(a.elapsed())
		x.stage.Store(connected)
		x.gotConnAt.Store(now)
		x.waitingSince.Store(now)
	}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	now := a.elapsed()
	x.waitingSince.Store(int64(now))
	x.mu.Lock()
	x.timer = time.AfterFunc(x.timeLeft(now), x.watch)
	x.mu.Unlock()
	a.client.network.busy.Add(1)

	if err := x.roundTrip(header); err != nil {
		defer x.close()
		return nil, x.explain(err)
	}
	x.waitingSince.Store(notWaiting)
	x.latency = a.elapsed() - time.Duration(x.gotConnAt.Load())
	a.client.jar.Store(a.URL, x.resp.Header["Set-Cookie"])
	return x, nil
}

// explain turns a failure to get a response's header into an [*Error] or a [*LocalError].
func (x *exchange) explain(err error) error {
	stage := x.stage.Load()
	switch {
	case x.ctx.Err() != nil:
		return x.interruption()
	case stage != connected:
		return connectError(err, x.proxied, stage == handshaking)
	}
	return responseError(err)
}

func (x *exchange) roundTrip(header http.Header) error {
	a, n := x.attempt, x.attempt.client.network
	proxy, err := n.proxy(x.ctx, a.URL, a.Named)
	x.proxied = proxy != nil
	if err != nil {
		return err
	}
	ctx := httptrace.WithClientTrace(x.ctx, &x.trace)
	req := http.Request{Method: a.method(), URL: a.URL.NetURL(), Header: header, Host: first(header, "Host")}
	if len(a.Body) > 0 {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(a.Body)), nil }
		req.Body, _ = req.GetBody()
		req.ContentLength = int64(len(a.Body))
	}
	route := n.direct[n.reach(a.Named)]
	switch {
	case proxy == nil:
	case req.URL.Scheme == "http" && strings.HasPrefix(proxy.Scheme, "http"):
		route = n.forwarded
		// The proxy reads its target from Host, so another Host would lead it past the guard.
		req.URL, req.Host = a.URL.ProxiedNetURL(), ""
	default:
		route = n.tunneled
		ctx = context.WithValue(ctx, proxyKey{}, proxy)
	}
	x.resp, x.streams, err = route.Send(req.WithContext(ctx)) //nolint:bodyclose // x.close closes it
	return err
}

// timeLeft returns how much longer the exchange may go on if nothing arrives.
func (x *exchange) timeLeft(now time.Duration) time.Duration {
	left := x.attempt.StallTimeout
	if since := x.waitingSince.Load(); since != notWaiting {
		left -= now - time.Duration(since)
	}
	if timeout := x.attempt.Timeout; timeout > 0 {
		left = min(left, timeout-now)
	}
	return left
}

// watch runs when the timer fires. Reads only note the time, which is cheaper than moving the timer.
func (x *exchange) watch() {
	a := x.attempt
	now := a.elapsed()
	left := x.timeLeft(now)
	switch {
	case left > 0:
		x.mu.Lock()
		defer x.mu.Unlock()
		if x.timer != nil {
			x.timer.Reset(left)
		}
	case a.Timeout > 0 && now >= a.Timeout:
		err := fmt.Errorf("not done within %v (stages.fetch.timeout)", a.Timeout)
		x.cancel(&Error{Cause: CauseTimeout, Retryable: true, Err: err})
	default:
		err := fmt.Errorf("nothing arrived for %v (stages.fetch.stall_timeout)", a.StallTimeout)
		x.cancel(&Error{Cause: CauseStall, Retryable: true, Err: err})
	}
}

// interruption explains why the exchange's context has ended.
func (x *exchange) interruption() *Error {
	e := interrupted(x.ctx)
	if stage := x.stage.Load(); stage != connected && e.Cause != CauseCanceled {
		e.Unreachable = true
		switch {
		case stage == handshaking:
			e.Err = fmt.Errorf("TLS handshake: %w", e.Err)
		case !x.proxied && !x.attempt.client.network.dialer.Resolved(x.attempt.URL.Hostname()):
			e.Cause, e.Offline, e.Err = CauseDNS, true, fmt.Errorf("looking up the host: %w", e.Err)
		default:
			e.Err = fmt.Errorf("connecting: %w", e.Err)
		}
	}
	return e
}

// interrupted explains a context that has ended.
func interrupted(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	if e, ok := errors.AsType[*Error](cause); ok {
		own := *e
		return &own
	}
	if !errors.Is(cause, ctx.Err()) {
		cause = fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return &Error{Cause: CauseTimeout, Retryable: true, Err: cause}
	}
	return &Error{Cause: CauseCanceled, Retryable: true, Err: cause}
}

// Read reads the body as it is on the wire.
func (x *exchange) Read(p []byte) (int, error) {
	if x.err != nil {
		return 0, x.err
	}
	c := x.attempt.client
	if c.limiter != nil {
		p = p[:min(len(p), c.limiter.Burst())]
	}
	x.waitingSince.Store(int64(x.attempt.elapsed()))
	n, err := x.resp.Body.Read(p)
	x.waitingSince.Store(notWaiting)
	c.received.Add(int64(n))
	if c.limiter != nil && n > 0 {
		select {
		case <-time.After(c.limiter.ReserveN(time.Now(), n).Delay()):
		case <-x.ctx.Done():
			err = x.ctx.Err()
		}
	}
	switch {
	case err == nil || isCleanEnd(err):
		x.err = err
	case x.ctx.Err() != nil:
		x.err = x.interruption()
	default:
		x.err = truncated(err)
	}
	return n, x.err
}

// limitErrorBody ends the exchange after errorBodyWait, unless the returned timer is stopped.
func (x *exchange) limitErrorBody() *time.Timer {
	return time.AfterFunc(errorBodyWait, func() { x.cancel(nil) })
}

// discard closes an unwanted answer, reading a short one first so that its connection is used again.
func (x *exchange) discard() {
	if n := x.resp.ContentLength; n > 0 && n <= errorBodyLimit {
		defer x.limitErrorBody().Stop()
		_, _ = io.Copy(io.Discard, x) // a failure costs only the connection
	}
	x.close()
}

func (x *exchange) close() {
	x.mu.Lock()
	timer := x.timer
	x.timer = nil
	x.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	if x.resp != nil {
		x.resp.Body.Close()
	}
	x.cancel(nil)
	x.attempt.client.network.busy.Add(-1)
}
