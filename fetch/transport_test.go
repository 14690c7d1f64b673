package fetch

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// answerAll sends the same response to every request, in pieces of the given size.
func answerAll(response string, piece int) func(net.Conn) {
	return func(conn net.Conn) {
		for requests := bufio.NewReader(conn); ; {
			if _, err := http.ReadRequest(requests); err != nil {
				return
			}
			for rest := response; rest != ""; rest = rest[min(piece, len(rest)):] {
				_, _ = io.WriteString(conn, rest[:min(piece, len(rest))])
			}
		}
	}
}

func TestHeadersAreReadAsBrowsersDo(t *testing.T) {
	const (
		ok     = "HTTP/1.1 200 OK\r\n"
		body   = "A: \x01\r\n\r\n" // looks like a header, and must not be repaired
		sized  = "Content-Length: 8\r\n\r\n" + body
		chunks = "\r\n8\r\n" + body + "\r\n0\r\n\r\n"
	)
	for name, response := range map[string]string{
		"control byte in a cookie": ok + "Set-Cookie: probe=a\x01b\r\n" + sized,
		"control byte elsewhere":   ok + "Server: a\x7fb\r\n" + sized,
		"equal lengths in a line":  ok + "Content-Length: 8, 8\r\n\r\n" + body,
		"equal lengths":            ok + "content-length: 8\r\n" + sized,
		"chunked twice":            ok + strings.Repeat("Transfer-Encoding: chunked\r\n", 2) + chunks,
		"chunked twice in a line":  ok + "Transfer-Encoding: chunked, Chunked\r\n" + chunks,
		"identity":                 ok + "Transfer-Encoding: identity\r\n" + sized,
		"a length as a trailer":    ok + "Trailer: Content-Length\r\nTransfer-Encoding: chunked\r\n" + chunks,
		"HTTP/2 as the version":    "HTTP/2 200\r\n" + sized,
		"not a field":              ok + "Warning from a script\r\n(bad): 1\r\n" + sized,
		"folded, bare newlines":    "HTTP/1.1 200 OK\nLink: a,\n b\nContent-Length: 8\n\n" + body,
		"bare newlines in chunks":  ok + "Transfer-Encoding: chunked\r\n\r\n8;x\n" + body + "\n0\nA: b\n\n",
		"after early hints":        "HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Set-Cookie: \x02\r\n" + sized,
	} {
		for _, piece := range []int{1, 7, 1000} {
			t.Run(fmt.Sprint(name, piece), func(t *testing.T) {
				c, req := testClient(t, pipeOptions(t, answerAll(response, piece))), seed("http://public.test/")
				wantBody(t, mustFetch(t, c, req), []byte(body))
				wantBody(t, mustFetch(t, c, req), []byte(body))
				if cookies := c.Cookies(req.URL); len(cookies) > 0 || c.network.dialer.Open() != 1 {
					t.Errorf("cookies %v, %d connections", cookies, c.network.dialer.Open())
				}
			})
		}
	}
	old := "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Length: 4\r\n\r\na\nb\n"
	c := testClient(t, pipeOptions(t, answerAll(old, 1000)))
	wantBody(t, mustFetch(t, c, seed("http://public.test/")), []byte("a\nb\n"))
	for _, lengths := range []string{"Content-Length: 8, 7\r\n", "Content-Length: 8\r\nContent-Length: 7\r\n"} {
		c := testClient(t, pipeOptions(t, answerAll(ok+lengths+"\r\n"+body, 1000)))
		mustFail(t, c, seed("http://public.test/"), CauseProtocol)
	}
}

// serveBadCookieOverHTTP2 writes its own frames, because net/http does not send a control byte.
func serveBadCookieOverHTTP2(_ *http.Server, conn *tls.Conn, _ http.Handler) {
	_, _ = io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return
		}
		if frame.Header().Type == http2.FrameHeaders {
			var block bytes.Buffer
			encoder := hpack.NewEncoder(&block)
			_ = encoder.WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
			_ = encoder.WriteField(hpack.HeaderField{Name: "set-cookie", Value: "probe=a\x01b"})
			_ = framer.WriteHeaders(http2.HeadersFrameParam{
				StreamID: frame.Header().StreamID, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true,
			})
		}
	}
}

// connectProxy is an HTTP proxy that only opens tunnels, and only to target.
func connectProxy(t *testing.T, target string) string {
	return testServer(t, func(w http.ResponseWriter, r *http.Request) {
		far, err := net.Dial("tcp", target)
		if err != nil || r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(near, far) //nolint:errcheck // it ends with the tunnel
		_, _ = io.Copy(far, near)
	})
}

func TestControlByteOverHTTP2FallsBackToHTTP1(t *testing.T) {
	t.Setenv("NO_PROXY", "other.test")
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nSet-Cookie: probe=a\x01b\r\n\r\nok")
	}))
	s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	s.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serveBadCookieOverHTTP2}
	s.StartTLS()
	defer s.Close()
	proxy := strings.Replace(connectProxy(t, s.Listener.Addr().String()), "//", "//ann:pw@", 1)
	for _, opts := range []Options{{Insecure: true}, {Insecure: true, Proxy: proxy}} {
		wantBody(t, mustFetch(t, testClient(t, opts), seed(s.URL)), []byte("ok"))
	}
}

func TestHTTP2KeepsToOneConnectionAndItsStreams(t *testing.T) {
	const streams = 3
	var peers sync.Map
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		_, _ = io.Copy(w, r.Body)
	}))
	s.EnableHTTP2, s.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: streams}
	s.StartTLS()
	defer s.Close()
	c, post := testClient(t, Options{Insecure: true}), seed(s.URL)
	post.Body = []byte("sent")
	resp := mustFetch(t, c, post)
	wantBody(t, resp, post.Body)
	var group sync.WaitGroup
	for range 40 {
		group.Go(func() {
			if _, err := c.Fetch(t.Context(), seed(s.URL)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	connections := 0
	for range peers.Range {
		connections++
	}
	if connections != 1 || resp.Streams != streams {
		t.Errorf("%d connections, %d streams", connections, resp.Streams)
	}
}

func TestHTTP2ConnectionThatIsRetiredLosesNoRequest(t *testing.T) {
	var served atomic.Int64
	url, caCert := testTLSServer(t, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1)%25 == 0 {
			w.Header().Set("Connection", "close") // sends GOAWAY
		}
	})
	c := testClient(t, Options{CACert: caCert})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 15 {
				if _, err := c.Fetch(t.Context(), seed(url)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

func TestInsecureAllowsOldTLS(t *testing.T) {
	for _, config := range []*tls.Config{
		{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10},
		{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA}},
	} {
		s := httptest.NewUnstartedServer(http.NotFoundHandler())
		s.TLS, s.Config.ErrorLog = config, log.New(io.Discard, "", 0)
		s.StartTLS()
		if e := mustFail(t, testClient(t, Options{}), seed(s.URL), CauseTLS); !strings.Contains(e.Error(), "old TLS") {
			t.Errorf("the error gives no hint: %v", &e)
		}
		mustFetch(t, testClient(t, Options{Insecure: true}), seed(s.URL))
		s.Close()
	}
}

func TestGivenProxyObeysNoProxy(t *testing.T) {
	opts := pipeOptions(t, echoRequestLine)
	opts.Proxy = "inner.test:3128"
	t.Setenv("NO_PROXY", "public.test, 127.0.0.0/24")
	c := testClient(t, opts)
	for host, target := range map[string]string{
		"public.test": "/", "127.0.0.1": "/", "other.test": "http://other.test/", "localhost": "http://localhost/",
	} {
		wantBody(t, mustFetch(t, c, seed("http://"+host)), []byte("GET "+target+" HTTP/1.1"))
	}
}

func TestDeadHostBehindSOCKS5IsUnreachable(t *testing.T) {
	opts := pipeOptions(t, func(conn net.Conn) {
		say("\x05\x00")(conn)
		say("\x05\x05\x00\x01")(conn) // connection refused
	})
	opts.Proxy = "socks5://inner.test"
	if e := mustFail(t, testClient(t, opts), seed("http://public.test"), CauseProxy); !e.Unreachable || e.Offline {
		t.Errorf("%+v", e)
	}
}

func TestStreamReceivesTheDecodedBody(t *testing.T) {
	data := noise(3 << 20)
	req := seed(testServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(encode("gzip", data))
	}))
	var got bytes.Buffer
	req.Stream = &got
	wantBody(t, mustFetch(t, testClient(t, Options{}), req), nil)
	if !bytes.Equal(got.Bytes(), data) {
		t.Errorf("streamed %d of %d bytes", got.Len(), len(data))
	}
}

func TestStaticResponsesAreToldFromThoseMadeOnDemand(t *testing.T) {
	const (
		html = "Content-Type: text/html\r\nDate: Wed, 04 Mar 2020 10:00:00 GMT\r\n"
		old  = "Last-Modified: Tue, 03 Mar 2020 10:00:00 GMT\r\n"
	)
	for header, want := range map[string]bool{
		"Content-Type: image/svg+xml\r\n":                         true,
		"Content-Type: application/json\r\n":                      false,
		html:                                                      false,
		html + "ETag: W/\"1\"\r\n":                                false,
		html + old:                                                true,
		html + old + "Set-Cookie: a=1\r\n":                        false,
		html + "Age: 3\r\n":                                       true,
		html + "CF-Cache-Status: HIT\r\n":                         true,
		html + "X-Cache: MISS\r\nAge: 0\r\n":                      false,
		html + old + "Cache-Control: private, max-age=0\r\n":      false,
		html + "Last-Modified: Wed, 04 Mar 2020 10:00:00 GMT\r\n": false,
	} {
		c := testClient(t, pipeOptions(t, say("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n"+header+"\r\n")))
		if got := mustFetch(t, c, seed("http://public.test")).Static; got != want {
			t.Errorf("%q: got %t", header, got)
		}
	}
}
