package inline

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"net/url"
	"os"
	"time"

	"example.com/crawl/fetch/internal/dial"
)

// dialOrWait returns a new connection or, if that is slow to open, one that another request has freed. A server that
// takes only a few connections leaves further ones hanging for as long as those stay open. If it has turned out to
// speak HTTP/2, a slow dial is cancelled.
func (t *Transport) dialOrWait(ctx context.Context, to endpoint) (raw net.Conn, freed *conn, err error) {
	ctx, cancel := context.WithCancel(ctx)
	waited := make(chan *conn, 1)
	slow := time.AfterFunc(t.base.TLSHandshakeTimeout/10, func() {
		var c *conn
		if !t.shares(to) {
			c = t.idle.await(ctx, to)
		}
		cancel()
		waited <- c
	})
	raw, err = t.dial(ctx, to)
	if cancel(); !slow.Stop() {
		freed = <-waited
	}
	if err == nil && freed != nil {
		t.idle.put(freed)
		freed = nil
	}
	return raw, freed, err
}

func (t *Transport) dial(ctx context.Context, to endpoint) (net.Conn, error) {
	place := &url.URL{Scheme: to.scheme, Host: to.address}
	raw, err := t.base.DialContext(ctx, "tcp", dial.Address(place))
	if err != nil || !to.secure() {
		return raw, err
	}
	httptrace.ContextClientTrace(ctx).TLSHandshakeStart()
	config := t.tls.Clone()
	config.ServerName = place.Hostname()
	below := &gatherer{Conn: raw}
	secured := tls.Client(below, config)
	// Not a deadline on raw, which a program's own dialer need not support.
	ctx, cancel := context.WithTimeout(ctx, t.base.TLSHandshakeTimeout)
	defer cancel()
	if err = secured.HandshakeContext(ctx); errors.Is(err, context.DeadlineExceeded) {
		err = os.ErrDeadlineExceeded // which reads as a timeout
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	below.on.Store(speaksHTTP2(secured))
	return secured, nil
}

func speaksHTTP2(raw net.Conn) bool {
	secured, ok := raw.(*tls.Conn)
	return ok && secured.ConnectionState().NegotiatedProtocol == "h2"
}
