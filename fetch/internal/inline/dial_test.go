package inline

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// admitOne makes every dial but the first hang, as a firewall does that limits connections.
func admitOne(transport *Transport, hanging func()) {
	var dials atomic.Int32
	dial := transport.base.DialContext
	transport.base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials.Add(1) == 1 {
			return dial(ctx, network, address)
		}
		hanging()
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

func TestAHangingDialGivesWayToAFreedConnection(t *testing.T) {
	for _, latency := range []time.Duration{time.Millisecond, time.Second, 8 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w := newWeb(t, func(c net.Conn, _ string) {
				time.Sleep(latency)
				say(c, plain)
			})
			admitOne(w.Transport, func() {})
			var group sync.WaitGroup
			for range 6 {
				group.Go(func() {
					for range 20 {
						ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
						if got := get(ctx, w.Transport, "http://a.test/"); got != "200 plain" {
							t.Errorf("with answers that take %v, got %q", latency, got)
						}
						cancel()
					}
				})
			}
			if group.Wait(); len(w.idle.waiting) > 0 {
				t.Errorf("still waiting: %v", w.idle.waiting)
			}
		})
	}
}

// tlsPipes returns a transport to a server that names its protocol, over connections that open no socket.
func tlsPipes(t *testing.T, http2 bool, dress func(net.Conn) net.Conn) *Transport {
	t.Helper()
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &httptest.Server{Listener: listener, EnableHTTP2: http2, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }),
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	transport := newTransport(&tls.Config{InsecureSkipVerify: true}, func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		listener.conns <- theirs
		return dress(ours), nil
	})
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func TestAHangingDialGivesWayToHTTP2(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		second := make(chan struct{})
		transport := tlsPipes(t, true, func(c net.Conn) net.Conn {
			<-second
			return c
		})
		admitOne(transport, sync.OnceFunc(func() { close(second) }))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				if got := get(ctx, transport, "https://a.test/"); got != "200 HTTP/2.0" {
					t.Errorf("got %q", got)
				}
			})
		}
		group.Wait()
	})
}

// tunnelled is a connection without deadlines, as one through SSH is.
type tunnelled struct{ net.Conn }

func (tunnelled) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (tunnelled) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (tunnelled) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

func TestAConnectionNeedsNoDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := tlsPipes(t, false, func(c net.Conn) net.Conn { return tunnelled{c} })
		for _, pause := range []time.Duration{0, 0, time.Second} {
			time.Sleep(pause)
			if got := get(t.Context(), transport, "https://a.test/"); got != "200 HTTP/1.1" {
				t.Errorf("got %q", got)
			}
		}
	})
}
