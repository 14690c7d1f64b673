// Package inline makes HTTP/1 requests on the caller's goroutine. An [http.Transport] passes each request through two
// more, which for small files costs a tenth of a job's processor time. Requests are still written and answers parsed
// by net/http, and a server that chooses HTTP/2 is left to it altogether.
package inline

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Transport is an [http.RoundTripper] for GET requests without a proxy. Its requests carry an
// [httptrace.ClientTrace], of which it calls GetConn, TLSHandshakeStart and GotConn.
type Transport struct {
	base  *http.Transport
	tls   *tls.Config
	idle  pool
	http2 *lru.Cache[string, struct{}] // addresses that chose it
}

// New returns a transport with the dialer, TLS settings and limits of base, all of which must be set. It owns base.
func New(base *http.Transport) *Transport {
	t := &Transport{base: base, tls: base.TLSClientConfig.Clone()}
	t.tls.NextProtos = []string{"h2", "http/1.1"}
	t.idle = pool{
		most: base.MaxIdleConns, mostEach: base.MaxIdleConnsPerHost, life: base.IdleConnTimeout,
		byEnd: map[endpoint][]*conn{}, waiting: map[endpoint][]chan *conn{},
	}
	t.http2, _ = lru.New[string, struct{}](max(4*base.MaxIdleConns, 4096)) // fails only for a size below one
	base.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		ready, _ := ctx.Value(handOver{}).(chan net.Conn)
		select {
		case raw := <-ready:
			return raw, nil
		default:
			return t.dial(ctx, endpoint{"https", address})
		}
	}
	return t
}

// endpoint is what a connection leads to.
type endpoint struct {
	scheme  string
	address string // a host, with its port unless that is the scheme's own
}

func (e endpoint) secure() bool { return e.scheme == "https" }

// handOver is the context key of a channel that holds a connection for base to use.
type handOver struct{}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	to, ctx := endpoint{req.URL.Scheme, req.URL.Host}, req.Context()
	if t.shares(to) || req.Method != http.MethodGet || req.Body != nil {
		return t.base.RoundTrip(req)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if resp, final, err := t.reuse(t.idle.take(to), req); final {
		return resp, err
	}

	trace := httptrace.ContextClientTrace(ctx)
	trace.GetConn(to.address)
	raw, freed, err := t.dialOrWait(ctx, to)
	if freed != nil {
		if resp, final, err := t.reuse(freed, req); final {
			return resp, err
		}
		trace.GetConn(to.address)
		raw, err = t.dial(ctx, to)
	}
	if err != nil && t.shares(to) && errors.Is(err, context.Canceled) {
		return t.base.RoundTrip(req)
	} else if err != nil {
		return nil, err
	}
	if speaksHTTP2(raw) {
		t.http2.Add(to.address, struct{}{})
		return t.delegate(req, raw)
	}
	trace.GotConn(httptrace.GotConnInfo{Conn: raw})
	return newConn(raw, to, &t.idle, t.base.ReadBufferSize).exchange(req, t.base.MaxResponseHeaderBytes)
}

// shares reports whether an endpoint is known to speak HTTP/2, and so is left to base.
func (t *Transport) shares(to endpoint) (chose bool) {
	if to.secure() {
		_, chose = t.http2.Get(to.address)
	}
	return chose
}

// reuse makes the request over c, which may be nil. The result is not final if c may be to blame: the server may have
// closed it, with or without a 408, or sent more than its last answer announced.
func (t *Transport) reuse(c *conn, req *http.Request) (resp *http.Response, final bool, err error) {
	if c == nil {
		return nil, false, nil
	}
	ctx := req.Context()
	httptrace.ContextClientTrace(ctx).GotConn(httptrace.GotConnInfo{Conn: c.raw, Reused: true})
	resp, err = c.exchange(req, t.base.MaxResponseHeaderBytes)
	if ctx.Err() != nil || err == nil && resp.StatusCode != http.StatusRequestTimeout {
		return resp, true, err
	} else if err == nil {
		resp.Body.Close()
	}
	return nil, false, nil
}

// delegate has base make the request, over raw unless it has a connection of its own by now.
func (t *Transport) delegate(req *http.Request, raw net.Conn) (*http.Response, error) {
	ready := make(chan net.Conn, 1)
	ready <- raw
	resp, err := t.base.RoundTrip(req.WithContext(context.WithValue(req.Context(), handOver{}, ready)))
	select {
	case unused := <-ready:
		hangUp(unused)
	default:
	}
	return resp, err
}

// CloseIdleConnections closes the connections that carry no request.
func (t *Transport) CloseIdleConnections() {
	t.idle.closeAll()
	t.base.CloseIdleConnections()
}
