package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// fakeNames answers with its addresses. It never answers for silent.test.
type fakeNames map[string]string

func (f fakeNames) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	if host == "silent.test" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if f[host] == "" {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return []netip.Addr{netip.MustParseAddr(f[host])}, nil
}

// pipeOptions opens no socket: serve plays the far end of every connection, which then stays silent.
func pipeOptions(t *testing.T, serve func(net.Conn)) Options {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	return Options{
		Resolver: fakeNames{"public.test": "192.0.2.1", "inner.test": "10.0.0.1", "link.test": "169.254.1.1"},
		Dial: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go func() {
				serve(far)
				_, _ = io.Copy(io.Discard, far)
			}()
			return near, nil
		},
	}
}

// echoRequestLine answers each request with its first line.
func echoRequestLine(conn net.Conn) {
	var request string
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		request = cmp.Or(request, lines.Text())
		if lines.Text() == "" {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(request), request)
			request = ""
		}
	}
}

func say(text string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1<<16))
		_, _ = io.WriteString(conn, text)
	}
}

func TestGuard(t *testing.T) {
	for _, proxy := range []string{"", "http://inner.test:3128"} {
		opts := pipeOptions(t, echoRequestLine)
		opts.Proxy = proxy
		guarded := testClient(t, opts)
		opts.AllowPrivate = true
		open := testClient(t, opts)
		for _, host := range []string{"inner.test", "localhost", "0x7f.1", "[::ffff:10.0.0.1]", "link.test"} {
			req := seed("http://" + host)
			if host != "link.test" {
				mustFetch(t, guarded, req) // leaves a connection that the next request must not get
				req.Named = false
			}
			if e := mustFail(t, guarded, req, CausePrivateAddress); e.Retryable ||
				!strings.Contains(e.Error(), "http.allow_private") {
				t.Errorf("%s: %+v", host, e)
			}
			if e, ok := errors.AsType[*Error](guarded.Probe(t.Context(), req.URL, req.Named)); !ok ||
				e.Cause != CausePrivateAddress {
				t.Errorf("probing %s: %v", host, e)
			}
			mustFetch(t, open, req)
		}
		if err := guarded.Probe(t.Context(), seed("http://public.test").URL, false); err != nil {
			t.Error(err)
		}
	}
}

func TestRequestLine(t *testing.T) {
	const path = "/sale-50%.html?/t/7/&z=1&a"
	opts := pipeOptions(t, echoRequestLine)
	wantBody(t, mustFetch(t, testClient(t, opts), seed("http://public.test"+path)), []byte("GET "+path+" HTTP/1.1"))

	t.Setenv("all_proxy", "inner.test:3128")
	t.Setenv("no_proxy", "public.test")
	c := testClient(t, opts)
	wantBody(t, mustFetch(t, c, seed("http://public.test"+path)), []byte("GET "+path+" HTTP/1.1"))
	wantBody(t, mustFetch(t, c, seed("http://unknown.test"+path)), []byte("GET http://unknown.test"+path+" HTTP/1.1"))
}

func TestSOCKS5(t *testing.T) {
	opts := pipeOptions(t, func(conn net.Conn) {
		say("\x05\x00")(conn)
		say("\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")(conn)
		echoRequestLine(conn)
	})
	opts.Proxy = "socks5://inner.test"
	wantBody(t, mustFetch(t, testClient(t, opts), seed("http://public.test/50%")), []byte("GET /50% HTTP/1.1"))
}

func TestFailuresAreToldApart(t *testing.T) {
	const ok, site, secure = "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", "http://public.test", "https://public.test"
	drip := func(conn net.Conn) {
		say(ok)(conn)
		for range time.Tick(10 * time.Second) {
			if _, err := conn.Write([]byte("x")); err != nil {
				return
			}
		}
	}
	for name, tc := range map[string]struct {
		url, proxy string
		serve      func(net.Conn)
		dial       error
		timeout    time.Duration
		want       string
	}{
		"no such name":     {url: "http://unknown.test", want: "dns unreachable"},
		"silent resolver":  {url: "http://silent.test", want: "dns retry unreachable offline"},
		"hurried resolver": {url: "http://silent.test", timeout: time.Second, want: "dns retry unreachable offline"},
		"refused":          {url: site, dial: syscall.ECONNREFUSED, want: "connect retry unreachable"},
		"no network":       {url: site, dial: syscall.ENETUNREACH, want: "connect retry unreachable offline"},
		"no files":         {url: site, dial: syscall.EMFILE, want: "too many files"},
		"no proxy": {url: site, proxy: "ann:s3cret@inner.test", dial: syscall.ECONNREFUSED,
			want: "proxy retry offline"},
		"proxy login": {url: secure, proxy: "ann:s3cret@inner.test", serve: say("HTTP/1.1 407 \x1b[2J\r\n\r\n"),
			want: "proxy"},
		"silent handshake":  {url: secure, serve: say(""), want: "tls retry unreachable"},
		"hurried handshake": {url: secure, serve: say(""), timeout: time.Second, want: "timeout retry unreachable"},
		"silent server":     {url: site, serve: say(""), want: "stall retry"},
		"silent body":       {url: site, serve: say(ok + "x"), want: "stall retry"},
		"endless drip":      {url: site, serve: drip, timeout: 5 * time.Minute, want: "timeout retry"},
		"not HTTP":          {url: site, serve: say("\x1b[2J hello\r\n\r\n"), want: "protocol retry"},
		"hangs up":          {url: site, serve: func(c net.Conn) { say("")(c); c.Close() }, want: "connect retry"},
		"cut short":         {url: site, serve: func(c net.Conn) { say(ok + "x")(c); c.Close() }, want: "truncated retry"},
	} {
		t.Run(name, func(t *testing.T) {
			opts := pipeOptions(t, tc.serve)
			opts.Proxy = tc.proxy
			if tc.dial != nil {
				if runtime.GOOS == "windows" {
					t.Skip("Windows has other error numbers")
				}
				opts.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, tc.dial }
			}
			synctest.Test(t, func(t *testing.T) {
				req := seed(tc.url)
				req.Timeout = tc.timeout
				_, err := testClient(t, opts).Fetch(t.Context(), req)
				if got := summarize(err); got != tc.want || strings.Contains(err.Error(), "s3cret") ||
					strings.Contains(err.Error(), "\x1b") {
					t.Errorf("got %q (%v), want %q", got, err, tc.want)
				}
				time.Sleep(time.Minute) // of the fake clock, for the far end to finish
			})
		})
	}
}

func summarize(err error) string {
	e, ok := errors.AsType[*Error](err)
	if !ok && errors.Is(err, ErrTooManyFiles) {
		return "too many files"
	} else if !ok {
		return fmt.Sprint(err)
	}
	words := []string{string(e.Cause)}
	for i, set := range []bool{e.Retryable, e.Unreachable, e.Offline} {
		if set {
			words = append(words, []string{"retry", "unreachable", "offline"}[i])
		}
	}
	return strings.Join(words, " ")
}

func TestSlowErrorPageDoesNotHoldUpItsStatus(t *testing.T) {
	opts := pipeOptions(t, say("HTTP/1.1 404 Not Found\r\n\r\nno end"))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		resp := mustFetch(t, testClient(t, opts), seed("http://public.test"))
		wantBody(t, resp, []byte("no end"))
		if resp.Status != 404 || time.Since(start) != errorBodyWait {
			t.Errorf("status %d after %v of the fake clock", resp.Status, time.Since(start))
		}
	})
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := testClient(t, pipeOptions(t, func(net.Conn) { cancel() })).Fetch(ctx, seed("http://public.test"))
	if !errors.Is(err, context.Canceled) || summarize(err) != "canceled retry" {
		t.Errorf("got %q (%v)", summarize(err), err)
	}
}

func TestRateLimitIsSharedAndIsNoStall(t *testing.T) {
	opts := pipeOptions(t, say("HTTP/1.1 200 OK\r\nContent-Length: 10000\r\n\r\n"+strings.Repeat("x", 10000)))
	opts.LimitRate, opts.StallTimeout = 100, 10*time.Millisecond
	synctest.Test(t, func(t *testing.T) {
		c, start := testClient(t, opts), time.Now()
		done := make(chan error)
		for _, url := range []string{"http://public.test", "http://inner.test"} {
			go func() {
				_, err := c.Fetch(t.Context(), seed(url))
				done <- err
			}()
		}
		if err := errors.Join(<-done, <-done); err != nil || time.Since(start).Round(time.Second) != 200*time.Second {
			t.Errorf("took %v of the fake clock: %v", time.Since(start), err)
		}
	})
}

// mutedConn loses what is written to it, as a connection does that a router has forgotten.
type mutedConn struct {
	net.Conn
	muted *atomic.Bool
}

func (c mutedConn) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestDeadHTTP2ConnectionIsReplaced(t *testing.T) {
	url, caCert := testTLSServer(t, func(http.ResponseWriter, *http.Request) {})
	var latest atomic.Pointer[atomic.Bool]
	c := testClient(t, Options{CACert: caCert, StallTimeout: 2 * time.Second,
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			latest.Store(new(atomic.Bool))
			return mutedConn{conn, latest.Load()}, err
		}})
	mustFetch(t, c, seed(url))
	latest.Load().Store(true)
	for range 3 {
		if _, err := c.Fetch(t.Context(), seed(url)); err == nil {
			return
		}
	}
	t.Error("the dead connection is still in use")
}

func TestIdleHTTP2ConnectionsAreBounded(t *testing.T) {
	url, _ := testTLSServer(t, func(http.ResponseWriter, *http.Request) {})
	opts := pipeOptions(t, nil)
	opts.Insecure, opts.MaxIdleConns = true, 2
	opts.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(url, "https://"))
	}
	c := testClient(t, opts)
	for port := range 20 {
		mustFetch(t, c, seed(fmt.Sprint("https://public.test:", port+1)))
	}
	if open := c.network.dialer.Open(); open > 10 {
		t.Errorf("%d connections are open", open)
	}
}
