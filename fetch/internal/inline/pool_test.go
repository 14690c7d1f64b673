package inline

import (
	"crypto/tls"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// timedConn remembers its read deadline.
type timedConn struct {
	net.Conn
	deadline time.Time
}

func (c *timedConn) SetReadDeadline(t time.Time) error {
	c.deadline = t
	return c.Conn.SetReadDeadline(t)
}

func TestNoDeadlineOutlastsAnIdleConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &newTransport(&tls.Config{}, nil).idle
		ours, _ := net.Pipe()
		raw := &timedConn{Conn: ours}
		p.put(newConn(raw, endpoint{}, p, 16))
		time.Sleep(time.Second)
		if p.closeAll(); !raw.deadline.IsZero() {
			t.Errorf("it is closed, with a timer set for %v", raw.deadline)
		}
	})
}
