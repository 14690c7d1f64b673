package transport

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// streamError receives the unexported error with which net/http reports a reset stream. errors.As fills any struct
// that has these fields.
type streamError struct {
	StreamID uint32
	Code     uint32
	Cause    error
}

func (streamError) Error() string { return "HTTP/2 stream error" }

// Error codes of RFC 9113. net/http resets a stream with protocolError when a header holds a control byte.
const (
	protocolError  = 0x1
	refusedStream  = 0x7
	http11Required = 0xd
)

// http2Pool holds one HTTP/2 connection for each address. net/http's own pool opens another when one is full, and
// does not tell the server's limit.
type http2Pool struct {
	starter *http.Transport // starts HTTP/2 on the connection that it finds in the context

	mu    sync.Mutex
	conns map[string]*http2Conn
}

type http2Conn struct {
	*http.ClientConn
	address    string
	used       atomic.Bool
	maxStreams atomic.Int64 // 0 until known
}

type connKey struct{}

func newHTTP2Pool(timeout time.Duration) *http2Pool {
	starter := &http.Transport{
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ctx.Value(connKey{}).(*tls.Conn), nil
		},
		ForceAttemptHTTP2: true,
		HTTP2: &http.HTTP2Config{
			StrictMaxConcurrentRequests: true,
			SendPingTimeout:             timeout / 2,
			PingTimeout:                 timeout / 2,
			WriteByteTimeout:            timeout,
		},
		DisableCompression:     true,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	return &http2Pool{starter: starter, conns: map[string]*http2Conn{}}
}

// add takes over a connection. It closes it if another request has opened one to the same address meanwhile.
func (p *http2Pool) add(ctx context.Context, address string, secured *tls.Conn) error {
	started, err := p.starter.NewClientConn(context.WithValue(ctx, connKey{}, secured), "https", address)
	if err != nil {
		secured.Close()
		return err
	}
	conn := &http2Conn{ClientConn: started, address: address}
	p.mu.Lock()
	_, duplicate := p.conns[address]
	if !duplicate {
		p.conns[address] = conn
	}
	p.mu.Unlock()
	if duplicate {
		conn.Close()
		return nil
	}
	conn.SetStateHook(func(*http.ClientConn) {
		if conn.Err() != nil {
			p.forget(conn)
		}
	})
	return nil
}

// find returns the connection for a request, or nil. A request that must not be sent twice gets only a connection
// that can take it at once.
func (p *http2Pool) find(address string, req *http.Request) *http2Conn {
	p.mu.Lock()
	conn := p.conns[address]
	p.mu.Unlock()
	if conn != nil && !isSafe(req) && conn.Available() == 0 {
		p.forget(conn)
		return nil
	}
	return conn
}

// forget gives a connection no more requests. It closes by itself once it has been idle for a while.
func (p *http2Pool) forget(conn *http2Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conns[conn.address] == conn {
		delete(p.conns, conn.address)
	}
}

func (p *http2Pool) closeIdle() {
	p.mu.Lock()
	conns := slices.Collect(maps.Values(p.conns))
	p.mu.Unlock()
	for _, conn := range conns {
		if conn.used.Load() && conn.InFlight() == 0 {
			p.forget(conn)
			conn.Close()
		}
	}
}

// streams returns how many streams the server allows. Call it after a response, which follows the server's settings.
func (c *http2Conn) streams() int {
	if known := c.maxStreams.Load(); known > 0 {
		return int(known)
	}
	busy, free := c.InFlight(), c.Available()
	if free > 0 && busy == c.InFlight() { // otherwise the two may not add up to the limit
		c.maxStreams.Store(int64(busy + free))
	}
	return max(busy+free, 1)
}
