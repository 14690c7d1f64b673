package inline

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func newTransport(config *tls.Config, dial func(context.Context, string, string) (net.Conn, error)) *Transport {
	return New(&http.Transport{
		DialContext: dial, TLSClientConfig: config, TLSHandshakeTimeout: time.Minute, ForceAttemptHTTP2: true,
		MaxIdleConns: 3, MaxIdleConnsPerHost: 2, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 10, ReadBufferSize: 256,
	})
}

func open(ctx context.Context, transport *Transport, url string) (*http.Response, error) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) {}, TLSHandshakeStart: func() {}, GotConn: func(httptrace.GotConnInfo) {},
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(req)
}

// get returns an answer's status and body, or its error.
func get(ctx context.Context, transport *Transport, url string) string {
	resp, err := open(ctx, transport, url)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

// web answers each request with what answer says, on connections that open no socket.
type web struct {
	*Transport
	dialled, open atomic.Int32
}

func newWeb(t *testing.T, answer func(c net.Conn, path string)) *web {
	t.Helper()
	w := new(web)
	w.Transport = newTransport(&tls.Config{}, func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		w.dialled.Add(1)
		w.open.Add(1)
		go func() {
			defer w.open.Add(-1)
			for requests := bufio.NewReader(theirs); ; {
				req, err := http.ReadRequest(requests)
				if err != nil {
					return
				}
				if req.URL.Path == "/plain" {
					say(theirs, plain)
				} else {
					answer(theirs, req.URL.Path)
				}
			}
		}()
		return ours, nil
	})
	t.Cleanup(w.CloseIdleConnections)
	return w
}

const plain = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nplain"

func say(c net.Conn, text string) { _, _ = io.WriteString(c, text) }

func TestAnAnswerNeverSpoilsTheNext(t *testing.T) {
	const ok, stray = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray"
	const timeout = "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"
	for name, c := range map[string]struct {
		first, later string // later is sent unasked
		hangsUp      bool
		pause        time.Duration
		want         string
		dials        int32
	}{
		"kept":                 {first: ok, want: "200 ok", dials: 1},
		"kept through a pause": {first: ok, pause: time.Second, want: "200 ok", dials: 1},
		"kept for too long":    {first: ok, pause: time.Hour, want: "200 ok", dials: 2},
		"chunked":              {first: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nA: b\r\n\r\n", want: "200 ok", dials: 1},
		"no body":              {first: "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", want: "304 ", dials: 1},
		"interim answers":      {first: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + ok, want: "200 ok", dials: 1},
		"an asked-for 408":     {first: timeout, want: "408 ", dials: 1},
		"switched":             {first: "HTTP/1.1 101 Switching Protocols\r\n\r\n", want: "101 ", dials: 2},
		"says close":           {first: "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok", want: "200 ok", dials: 2},
		"ends by closing":      {first: "HTTP/1.0 200 OK\r\n\r\nok", hangsUp: true, want: "200 ok", dials: 2},
		"closes at once":       {first: ok, hangsUp: true, want: "200 ok", dials: 2},
		"closes while idle":    {first: ok, hangsUp: true, pause: time.Second, want: "200 ok", dials: 2},
		"longer than it said":  {first: ok + stray, want: "200 ok", dials: 2},
		"more at once":         {first: ok, later: "rest of the page\r\n", want: "200 ok", dials: 2},
		"more while idle":      {first: ok, later: stray, pause: time.Second, want: "200 ok", dials: 2},
		"408 at once":          {first: ok, later: timeout, want: "200 ok", dials: 2},
		"cut short":            {first: ok[:len(ok)-1], hangsUp: true, want: "unexpected EOF", dials: 2},
		"huge header":          {first: "HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 2000), want: "the answer's header is over 1024 bytes", dials: 2},
		"endless hints":        {first: strings.Repeat("HTTP/1.1 103 Early Hints\r\n\r\n", 100), want: "the answer's header is over 1024 bytes", dials: 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWeb(t, func(conn net.Conn, _ string) {
					if say(conn, c.first); c.later != "" {
						go say(conn, c.later)
						_, _ = io.Copy(io.Discard, conn)
					} else if c.hangsUp {
						conn.Close()
					}
				})
				if got := get(t.Context(), w.Transport, "http://a.test/"); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				time.Sleep(c.pause)
				if got := get(t.Context(), w.Transport, "http://a.test/plain"); got != "200 plain" || w.dialled.Load() != c.dials {
					t.Errorf("then got %q after %d dials, want %d", got, w.dialled.Load(), c.dials)
				}
			})
		})
	}
}

func TestAnUnfinishedAnswerCostsItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWeb(t, func(c net.Conn, path string) {
			if path == "/endless" {
				say(c, "HTTP/1.1 200 OK\r\n\r\nand so")
			}
		})
		for _, path := range []string{"/silent", "/endless"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if got := get(ctx, w.Transport, "http://a.test"+path); strings.HasPrefix(got, "200") {
				t.Errorf("%s was taken for whole: %q", path, got)
			}
			cancel()
		}
		resp, err := open(t.Context(), w.Transport, "http://a.test/endless")
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if _, err := resp.Body.Read(make([]byte, 1)); !errors.Is(err, http.ErrBodyReadAfterClose) {
			t.Errorf("a read after Close gave %v", err)
		}
		if synctest.Wait(); w.open.Load() != 0 {
			t.Errorf("%d connections are open", w.open.Load())
		}
	})
}

func TestIdleConnectionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWeb(t, func(c net.Conn, _ string) {
			time.Sleep(time.Second)
			say(c, plain)
		})
		stay := func(want int32, hosts ...string) {
			t.Helper()
			var group sync.WaitGroup
			for _, host := range hosts {
				group.Go(func() { get(t.Context(), w.Transport, "http://"+host+".test/") })
			}
			group.Wait()
			if synctest.Wait(); w.open.Load() != want {
				t.Errorf("after %v, %d connections are open, want %d", hosts, w.open.Load(), want)
			}
		}
		stay(2, "a", "a", "a", "a")
		stay(3, "b", "c", "d", "e")
		time.Sleep(2 * time.Minute)
		stay(0)
	})
}

func TestTLSConnectionsAreOpenedOnceWhicheverTheProtocol(t *testing.T) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
		server.EnableHTTP2 = proto == "HTTP/2.0"
		server.StartTLS()
		defer server.Close()
		var dials atomic.Int32
		trust := &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
		transport := newTransport(trust, func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return new(net.Dialer).DialContext(ctx, network, address)
		})
		for want := range int32(2) { // the second time, the protocol is known
			for range 3 {
				if got := get(t.Context(), transport, server.URL); got != "200 "+proto || dials.Load() != want+1 {
					t.Errorf("got %q after %d dials, want %s after %d", got, dials.Load(), proto, want+1)
				}
			}
			transport.CloseIdleConnections()
		}
	}
}
