package inline

import (
	"bufio"
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"time"
)

// conn is a connection that speaks HTTP/1. It belongs to one request, or else to its pool.
type conn struct {
	raw     net.Conn
	to      endpoint
	pool    *pool
	limited io.LimitedReader // of raw, while a header is read
	reader  *bufio.Reader
	writer  *bufio.Writer
	abort   func() // close, as a value that is made once

	age     *list.Element // its place in the pool, or nil
	timer   *time.Timer   // starts the pool's watch
	watched chan bool     // says whether the watch left it usable
}

func newConn(raw net.Conn, to endpoint, p *pool, bufferSize int) *conn {
	c := &conn{raw: raw, to: to, pool: p, limited: io.LimitedReader{R: raw}, writer: bufio.NewWriter(raw), watched: make(chan bool, 1)}
	c.reader, c.abort = bufio.NewReaderSize(&c.limited, bufferSize), c.close
	return c
}

func (c *conn) close() { hangUp(c.raw) }

// hangUp closes a connection at once. Saying goodbye in TLS could wait for a server that has stopped reading.
func hangUp(raw net.Conn) {
	if secured, ok := raw.(*tls.Conn); ok {
		raw = secured.NetConn()
	}
	raw.Close()
}

// exchange sends a request and reads the answer's header. The connection then belongs to the answer's body.
func (c *conn) exchange(req *http.Request, maxHeader int64) (*http.Response, error) {
	b := &body{conn: c, keep: context.AfterFunc(req.Context(), c.abort)}
	resp, err := c.ask(req, maxHeader)
	if err != nil {
		b.Close()
		return nil, cmp.Or(req.Context().Err(), err)
	}
	b.reusable = !resp.Close && resp.StatusCode != http.StatusSwitchingProtocols
	if resp.Body == http.NoBody {
		b.end(io.EOF)
	} else {
		b.content, resp.Body = resp.Body, b
	}
	return resp, nil
}

// ask skips interim answers, which count towards maxHeader.
func (c *conn) ask(req *http.Request, maxHeader int64) (*http.Response, error) {
	if err := req.Write(c.writer); err != nil {
		return nil, err
	}
	if err := c.writer.Flush(); err != nil {
		return nil, err
	}
	for c.limited.N = maxHeader; ; {
		resp, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.limited.N == 0:
			return nil, fmt.Errorf("the answer's header is over %d bytes", maxHeader)
		case err != nil:
			return nil, err
		case resp.StatusCode/100 != 1 || resp.StatusCode == http.StatusSwitchingProtocols:
			c.limited.N = math.MaxInt64
			return resp, nil
		}
	}
}

// body gives its connection back once it has been read to the end, and otherwise closes it. It is not safe for
// concurrent use: a Read is interrupted through the request's context.
type body struct {
	content  io.Reader // net/http's, whose Close would read all that is left
	conn     *conn
	keep     func() bool // detaches conn from the request's context, and reports whether that was in time
	reusable bool
	err      error
}

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	n, err := b.content.Read(p)
	if err != nil {
		b.end(err)
	}
	return n, err
}

func (b *body) Close() error {
	if b.err == nil {
		b.end(http.ErrBodyReadAfterClose)
	}
	return nil
}

func (b *body) end(err error) {
	b.err = err
	if c := b.conn; b.keep() && b.reusable && err == io.EOF && c.reader.Buffered() == 0 { //nolint:errorlint // only io.EOF itself is a clean end
		c.pool.put(c)
	} else {
		c.close()
	}
}
