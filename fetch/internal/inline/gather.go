package inline

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// smallWrite is the size of two WINDOW_UPDATE frames in a record of TLS 1.2.
	smallWrite = 55
	gatherFor  = time.Millisecond
)

// gatherer is a connection that, once switched on, holds very small writes back until the next larger one, or for
// gatherFor. HTTP/2 in net/http acknowledges nearly every read at once, which costs more than the read.
type gatherer struct {
	net.Conn
	on atomic.Bool

	mu    sync.Mutex
	held  []byte
	timer *time.Timer
	err   error // of a write that was held back
}

func (g *gatherer) Write(p []byte) (int, error) {
	if !g.on.Load() {
		return g.Conn.Write(p)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	first := len(g.held) == 0
	switch {
	case g.err != nil:
		return 0, g.err
	case len(p) > smallWrite && first:
		return g.Conn.Write(p)
	}
	switch g.held = append(g.held, p...); {
	case len(p) > smallWrite:
		if g.send(); g.err != nil {
			return 0, g.err
		}
	case g.timer == nil:
		g.timer = time.AfterFunc(gatherFor, g.flush)
	case first:
		g.timer.Reset(gatherFor)
	}
	return len(p), nil
}

func (g *gatherer) flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.send()
}

func (g *gatherer) send() {
	if len(g.held) > 0 {
		_, g.err = g.Conn.Write(g.held)
		g.held = g.held[:0]
	}
}
