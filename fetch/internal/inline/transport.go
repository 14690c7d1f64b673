// Package inline makes HTTP/1 requests on the caller's goroutine. An [http.Transport] passes each request through two
// more, which for small files costs a tenth of a job's processor time. Requests are still written and answers parsed
// by net/http, and a server that chooses HTTP/2 is left to it altogether.
package inline

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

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
	t.idle = pool{most: base.MaxIdleConns, mostEach: base.MaxIdleConnsPerHost, life: base.IdleConnTimeout}
	t.http2, _ = lru.New[string, struct{}](max(4*base.MaxIdleConns, 4096)) // fails only for a size below one
	base.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		ready, _ := ctx.Value(handOver{}).(chan net.Conn)
		select {
		case raw := <-ready:
			return raw, nil
		default:
			return t.dial(ctx, endpoint{address, true})
		}
	}
	return t
}

// endpoint is what a connection leads to.
type endpoint struct {
	address string // a host, with its port unless that is the scheme's own
	secure  bool
}

// handOver is the context key of a channel that holds a connection for base to use.
type handOver struct{}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	to, ctx := endpoint{req.URL.Host, req.URL.Scheme == "https"}, req.Context()
	if to.secure {
		if _, chose := t.http2.Get(to.address); chose {
			return t.base.RoundTrip(req)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	trace := httptrace.ContextClientTrace(ctx)
	if c := t.idle.take(to); c != nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: c.raw, Reused: true})
		// The server may have closed it, with or without a 408, or sent more than its last answer announced.
		resp, err := c.exchange(req, t.base.MaxResponseHeaderBytes)
		if ctx.Err() != nil || err == nil && resp.StatusCode != http.StatusRequestTimeout {
			return resp, err
		} else if err == nil {
			resp.Body.Close()
		}
	}

	trace.GetConn(to.address)
	raw, err := t.dial(ctx, to)
	if err != nil {
		return nil, err
	}
	if secured, ok := raw.(*tls.Conn); ok && secured.ConnectionState().NegotiatedProtocol == "h2" {
		t.http2.Add(to.address, struct{}{})
		return t.delegate(req, raw)
	}
	trace.GotConn(httptrace.GotConnInfo{Conn: raw})
	return newConn(raw, to, &t.idle, t.base.ReadBufferSize).exchange(req, t.base.MaxResponseHeaderBytes)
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

func (t *Transport) dial(ctx context.Context, to endpoint) (net.Conn, error) {
	place := url.URL{Host: to.address}
	port := "80"
	if to.secure {
		port = "443"
	}
	raw, err := t.base.DialContext(ctx, "tcp", net.JoinHostPort(place.Hostname(), cmp.Or(place.Port(), port)))
	if err != nil || !to.secure {
		return raw, err
	}
	httptrace.ContextClientTrace(ctx).TLSHandshakeStart()
	config := t.tls.Clone()
	config.ServerName = place.Hostname()
	secured := tls.Client(raw, config)
	err = cmp.Or(raw.SetDeadline(time.Now().Add(t.base.TLSHandshakeTimeout)), secured.HandshakeContext(ctx), raw.SetDeadline(time.Time{}))
	if err != nil {
		raw.Close()
		return nil, err
	}
	return secured, nil
}

// CloseIdleConnections closes the connections that carry no request.
func (t *Transport) CloseIdleConnections() {
	t.idle.closeAll()
	t.base.CloseIdleConnections()
}
