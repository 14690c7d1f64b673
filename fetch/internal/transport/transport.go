// Package transport sends requests with net/http, and adds what a crawler needs of it.
//
// Over HTTP/1 it repairs the responses that browsers read and net/http refuses. Over HTTP/2 it keeps to one
// connection for each host, and reports how many streams the server allows on it.
package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/fetch/internal/dial"
)

const (
	maxHeaderBytes = 256 << 10 // as in browsers
	idleTimeout    = time.Minute
	// maxSends bounds how often one request is handed from a connection that cannot take it to the next.
	maxSends = 5
)

// errUseHTTP2 ends a dial of the HTTP/1 transport when the server has chosen HTTP/2.
var errUseHTTP2 = errors.New("the server keeps closing its HTTP/2 connection")

// Config sets up a [Transport].
type Config struct {
	// Dial opens a connection to a host and port.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Proxy, if set, is as in [http.Transport]. It must not be used for https URLs: let Dial open a tunnel instead.
	Proxy func(*http.Request) (*url.URL, error)
	TLS   *tls.Config
	// Timeout bounds a TLS handshake, and the wait for a sign of life on an HTTP/2 connection.
	Timeout time.Duration
	// MaxIdle bounds the HTTP/1 connections that are kept for reuse.
	MaxIdle int
}

// Transport is safe for concurrent use.
type Transport struct {
	config Config
	http1  *http.Transport
	http2  *http2Pool
	// http1Only holds the addresses that have sent something over HTTP/2 that only HTTP/1 can repair.
	http1Only *lru.Cache[string, struct{}]
}

// New returns a transport without connections.
func New(config Config) *Transport {
	t := &Transport{config: config, http2: newHTTP2Pool(config.Timeout)}
	t.http1Only, _ = lru.New[string, struct{}](4096) // fails only for a size below one
	t.http1 = &http.Transport{
		Proxy:                  config.Proxy,
		DialContext:            t.dialPlain,
		DialTLSContext:         t.dialTLS,
		DisableCompression:     true,
		MaxIdleConns:           config.MaxIdle,
		MaxIdleConnsPerHost:    config.MaxIdle,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		ReadBufferSize:         16 << 10,
	}
	return t
}

// Send is like [http.RoundTripper]'s method. It also returns how many streams the server allows at once, which is 0
// over HTTP/1. A request's body must be in memory, with a GetBody.
//
// The request must carry an [httptrace.ClientTrace] with TLSHandshakeStart, and with a GotConn that calls
// [ExpectResponse].
func (t *Transport) Send(req *http.Request) (resp *http.Response, streams int, err error) {
	if req.URL.Scheme != "https" {
		resp, err = t.http1.RoundTrip(req)
		return resp, 0, err
	}
	address := dial.Address(req.URL)
	for range maxSends {
		var again bool
		if conn := t.http2.find(address, req); conn != nil {
			resp, again, err = t.sendHTTP2(conn, req)
			if err == nil {
				return resp, conn.streams(), nil
			}
		} else {
			resp, err = t.http1.RoundTrip(req)
			again = errors.Is(err, errUseHTTP2)
		}
		if !again || req.Context().Err() != nil {
			break
		}
		if req.GetBody != nil {
			req = req.Clone(req.Context())
			req.Body, _ = req.GetBody() // the body is in memory
		}
	}
	return resp, 0, err
}

// sendHTTP2 also reports whether a request that failed should be sent again at once, on the next connection.
func (t *Transport) sendHTTP2(conn *http2Conn, req *http.Request) (resp *http.Response, again bool, err error) {
	httptrace.ContextClientTrace(req.Context()).GotConn(httptrace.GotConnInfo{})
	reused := conn.used.Swap(true)
	resp, err = conn.RoundTrip(req)
	if err == nil || req.Context().Err() != nil {
		return resp, false, err
	}
	reset, isReset := errors.AsType[streamError](err)
	switch {
	case !isReset: // the connection has ended, or takes no more requests
		t.http2.forget(conn)
		return nil, reused && isSafe(req), err
	case reset.Code == protocolError || reset.Code == http11Required:
		t.http1Only.Add(conn.address, struct{}{})
		t.http2.forget(conn)
		return nil, isSafe(req) || reset.Code == http11Required, err
	}
	return nil, reset.Code == refusedStream, err
}

func isSafe(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Method == http.MethodHead
}

func (t *Transport) dialPlain(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := t.config.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &repairingConn{Conn: conn}, nil
}

func (t *Transport) dialTLS(ctx context.Context, _, address string) (net.Conn, error) {
	raw, err := t.config.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	protocols := []string{"h2", "http/1.1"}
	if t.config.Proxy != nil || t.http1Only.Contains(address) { // with a Proxy, the address is the proxy's
		protocols = protocols[1:]
	}
	httptrace.ContextClientTrace(ctx).TLSHandshakeStart()
	conn, err := t.config.handshake(ctx, raw, address, protocols)
	if err != nil {
		return nil, err
	}
	if conn.ConnectionState().NegotiatedProtocol != "h2" {
		return &repairingConn{Conn: conn}, nil
	}
	if err := t.http2.add(ctx, address, conn); err != nil {
		return nil, err
	}
	return nil, errUseHTTP2
}

// handshake starts TLS on a connection, and closes the connection if that fails.
func (c *Config) handshake(ctx context.Context, raw net.Conn, address string, protocols []string) (*tls.Conn, error) {
	config := c.TLS.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	config.NextProtos = protocols
	conn := tls.Client(raw, config)
	// A deadline on raw would not do: a program's own dialer need not support deadlines.
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	err := conn.HandshakeContext(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = os.ErrDeadlineExceeded
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

// CloseIdleConnections closes the connections that carry no request.
func (t *Transport) CloseIdleConnections() {
	t.http1.CloseIdleConnections()
	t.http2.closeIdle()
}
