package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"example.com/crawl/fetch/weburl"
)

func testClient(t testing.TB, opts Options) *Client {
	t.Helper()
	c, err := NewClient(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func testServer(t testing.TB, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

// testTLSServer speaks HTTP/2, and also returns the file that vouches for it.
func testTLSServer(t testing.TB, h http.HandlerFunc) (url, caCert string) {
	s := httptest.NewUnstartedServer(h)
	s.EnableHTTP2, s.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s.URL, testFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
}

func testFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func seed(url string) Request {
	u, err := weburl.Parse(url)
	if err != nil {
		panic(err)
	}
	return Request{URL: u, Named: true}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, size))).Read(data)
	return data
}

func mustFetch(t testing.TB, c *Client, req Request) *Response {
	t.Helper()
	resp, err := c.Fetch(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return resp
}

func mustFail(t *testing.T, c *Client, req Request, cause Cause) Error {
	t.Helper()
	_, err := c.Fetch(t.Context(), req)
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Cause != cause {
		t.Fatalf("got %#v (%v), want cause %q", err, err, cause)
	}
	return *e
}

func wantBody(t *testing.T, resp *Response, want []byte) {
	t.Helper()
	b := resp.Body
	got, err := b.Bytes()
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes %.60q (%v), want %d bytes %.60q", len(got), got, err, len(want), want)
	}
	if b.Size != int64(len(want)) || b.SHA256 != sha256.Sum256(want) ||
		!bytes.Equal(b.Head(), want[:min(len(want), headSize)]) {
		t.Fatalf("size %d, hash or head does not match the %d bytes", b.Size, len(want))
	}
}

func wantEmptyDir(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the spool holds %v (%v)", left, err)
	}
}

func TestBodiesOfEverySizeArriveWhole(t *testing.T) {
	for _, size := range []int{0, 1, minBuffer, 100_000, memoryLimit - 1, memoryLimit, memoryLimit + 1, 11 << 20} {
		for _, announced := range []bool{true, false} {
			t.Run(fmt.Sprint(size, announced), func(t *testing.T) {
				data, dir := noise(size), t.TempDir()
				c := testClient(t, Options{SpoolDir: dir})
				resp := mustFetch(t, c, seed(testServer(t, func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "application/PDF; charset=ISO-8859-1")
					if announced {
						w.Header().Set("Content-Length", fmt.Sprint(size))
					}
					w.(http.Flusher).Flush()
					_, _ = w.Write(data)
				})))
				wantBody(t, resp, data)
				if resp.MediaType != "application/pdf" || resp.Charset != "iso-8859-1" || c.BytesReceived() != int64(size) {
					t.Errorf("type %q, charset %q, %d bytes received", resp.MediaType, resp.Charset, c.BytesReceived())
				}
				if size != memoryLimit && (resp.Body.Path() != "") != (size > memoryLimit) {
					t.Errorf("path is %q", resp.Body.Path())
				}
				resp.Body.Close()
				wantEmptyDir(t, dir)
			})
		}
	}
}

func TestLimits(t *testing.T) {
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		switch r.URL.Path {
		case "/ten":
			_, _ = io.WriteString(w, "0123456789")
			return
		case "/announced":
			w.Header().Set("Content-Length", "1000000000000")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		}
		for chunk := make([]byte, 1<<15); r.Context().Err() == nil; {
			_, _ = w.Write(chunk)
		}
	})
	dir := t.TempDir()
	c := testClient(t, Options{SpoolDir: dir})
	for path, limit := range map[string]int64{"/ten": 9, "/announced": 1 << 30, "/endless": 1000, "/endless2": 3 << 20} {
		req := seed(url + path)
		req.Want = func(*Response) (int64, bool) { return limit, true }
		if e := mustFail(t, c, req, CauseTooLarge); e.Retryable {
			t.Errorf("%s is retryable", path)
		}
	}
	wantEmptyDir(t, dir)

	req := seed(url + "/ten")
	req.MaxBytes = 10
	wantBody(t, mustFetch(t, c, req), []byte("0123456789"))
	wantBody(t, mustFetch(t, c, seed(url+"/missing")), make([]byte, errorBodyLimit))

	req = seed(url + "/endless")
	req.Want = func(r *Response) (int64, bool) { return 0, r.MediaType != "text/plain" }
	if resp := mustFetch(t, c, req); !resp.Declined || resp.Body.Size != 0 {
		t.Errorf("a declined body was read: %+v", resp)
	}

	_, err := testClient(t, Options{MinFreeDisk: 1 << 60}).Fetch(t.Context(), seed(url+"/endless"))
	if _, local := errors.AsType[*LocalError](err); !local || !errors.Is(err, ErrDiskFull) {
		t.Errorf("at the floor of free space: %v", err)
	}
}

func TestRedirectsAreReturnedAndCookiesKept(t *testing.T) {
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		if cookie := r.Header.Get("Cookie"); cookie != "" {
			_, _ = io.WriteString(w, cookie)
			return
		}
		w.Header().Set("Set-Cookie", `prefs={"a":"b c"}; Path=/`)
		w.Header().Set("Location", "../sale-50%.html?q=caf\xe9")
		w.WriteHeader(http.StatusFound)
	})
	c := testClient(t, Options{})
	if resp := mustFetch(t, c, seed(url+"/a/b")); resp.Status != 302 ||
		resp.Location.String() != url+"/sale-50%.html?q=caf%E9" {
		t.Errorf("status %d, location %s", resp.Status, resp.Location)
	}
	wantBody(t, mustFetch(t, c, seed(url+"/a/b")), []byte(`prefs={"a":"b c"}`))
}

func TestSecretsAreSentButNotRecorded(t *testing.T) {
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprint(w, []string{user, password, r.Header.Get("Cookie"), r.Header.Get("X-Token"),
			r.Header.Get("If-None-Match")})
	})
	c := testClient(t, Options{
		UserAgent:    "tester",
		AllowPrivate: true,
		Netrc:        testFile(t, "\ufeffmachine other.test login no password no\r\ndefault login ann password s3"),
		CookieFile:   testFile(t, "\ufeff# Netscape\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7\r\n"),
	})
	req := seed(url)
	req.Header, req.ETag = http.Header{"x-token": {"t"}, "Cookie": {"own=1"}}, `"v"`
	resp := mustFetch(t, c, req)
	wantBody(t, resp, []byte(`[ann s3 own=1; id=7 t "v"]`))
	want := http.Header{"User-Agent": {"tester"}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip, deflate, br, zstd"},
		"If-None-Match": {`"v"`}}
	if diff := cmp.Diff(want, resp.RequestHeader); diff != "" {
		t.Error(diff)
	}
	wantBody(t, mustFetch(t, c, Request{URL: req.URL}), []byte("[  id=7  ]"))

	req.Header = http.Header{"X-Token": {"s3\r\nX: y"}}
	if e := mustFail(t, c, req, CauseRequest); strings.Contains(e.Error(), "s3") {
		t.Errorf("the message holds the secret: %v", e)
	}
}

func TestBadOptionsNameTheirSetting(t *testing.T) {
	for want, opts := range map[string]Options{
		"http.proxy":      {Proxy: "ftp://ann:s3cret@proxy.test"},
		"http.ca_cert":    {CACert: testFile(t, "s3cret")},
		"http.cookies":    {CookieFile: testFile(t, "a.test FALSE / FALSE 0 id s3cret")},
		"JSON":            {CookieFile: testFile(t, `[{"value":"s3cret"}]`)},
		"netrc":           {Netrc: testFile(t, `machine a password "s3cret`)},
		"http.user_agent": {UserAgent: "a\nb"},
	} {
		if _, err := NewClient(opts); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestTLSAndHTTP2(t *testing.T) {
	url, caCert := testTLSServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		_, _ = io.WriteString(w, "<!doctype html>")
	})
	if e := mustFail(t, testClient(t, Options{}), seed(url), CauseTLS); e.Retryable ||
		!strings.Contains(e.Error(), "http.ca_cert") {
		t.Errorf("%+v", e)
	}
	for _, opts := range []Options{{CACert: caCert}, {Insecure: true}} {
		resp := mustFetch(t, testClient(t, opts), seed(url))
		wantBody(t, resp, []byte("<!doctype html>"))
		if resp.Proto != "HTTP/2.0" || resp.MediaType != "text/html" || resp.Charset != "" {
			t.Errorf("%+v", resp)
		}
	}
	plain := strings.Replace(testServer(t, http.NotFound), "http", "https", 1)
	mustFail(t, testClient(t, Options{}), seed(plain), CauseTLS)
}

func TestOneConnectionServesEveryKindOfAnswer(t *testing.T) {
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Peer", r.RemoteAddr)
		switch r.URL.Path {
		case "/404":
			http.NotFound(w, r)
		case "/gzip", "/deflate", "/br", "/zstd":
			w.Header().Set("Content-Encoding", r.URL.Path[1:])
			w.(http.Flusher).Flush()
			_, _ = w.Write(encode(r.URL.Path[1:], noise(5000)))
		case "/large":
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(noise(2<<20)))
		default:
			_, _ = io.WriteString(w, "hello")
		}
	})
	c := testClient(t, Options{})
	peer := mustFetch(t, c, seed(url)).Header.Get("Peer")
	for _, path := range []string{"/404", "/gzip", "/deflate", "/br", "/zstd", "/large", "/declined", "/last"} {
		req := seed(url + path)
		req.Want = func(*Response) (int64, bool) { return 0, path != "/declined" }
		if got := mustFetch(t, c, req).Header.Get("Peer"); got != peer {
			t.Fatalf("%s came on a new connection", path)
		}
	}
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	arrived := make(chan struct{})
	handler := func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			close(arrived)
			<-r.Context().Done()
		}
	}
	plain := testServer(t, handler)
	secure, caCert := testTLSServer(t, handler)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	c := testClient(t, Options{CACert: caCert})
	mustFetch(t, c, seed(plain))
	mustFetch(t, c, seed(secure))
	go func() {
		<-arrived
		c.Close()
	}()
	if _, err := c.Fetch(context.Background(), seed(secure+"/hang")); err == nil {
		t.Error("a fetch outlived Close")
	}
}

func TestBodyFromFile(t *testing.T) {
	for _, data := range [][]byte{nil, noise(5000)} {
		path := testFile(t, string(data))
		body, err := BodyFromFile(path)
		if err != nil {
			t.Fatal(err)
		}
		wantBody(t, &Response{Body: body}, data)
		body.Close()
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func BenchmarkFetchSmall(b *testing.B) {
	data := noise(12_000)
	req := seed(testServer(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }))
	c := testClient(b, Options{})
	b.ReportAllocs()
	for b.Loop() {
		resp, err := c.Fetch(b.Context(), req)
		if err != nil {
			b.Fatal(err)
		}
		resp.Body.Close()
	}
}

func TestViewShowsTheWholeBody(t *testing.T) {
	for _, want := range []string{"", strings.Repeat("0123456789", 1000)} {
		path := filepath.Join(t.TempDir(), "saved")
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
		saved, err := BodyFromFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, body := range []*Body{saved, BodyFromBytes([]byte(want))} {
			got := "unseen"
			if err := body.View(func(data []byte) { got = string(data) }); err != nil || got != want {
				t.Errorf("saw %d of %d bytes: %v", len(got), len(want), err)
			}
		}
	}
}

func TestReplayHoldsOnlySmallFilesInMemory(t *testing.T) {
	client, err := NewClient(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, size := range []int{0, 5000, memoryLimit - 1, memoryLimit} {
		path, want := filepath.Join(t.TempDir(), "saved"), bytes.Repeat([]byte{'a'}, size)
		if err := os.WriteFile(path, want, 0o600); err != nil {
			t.Fatal(err)
		}
		body, err := client.Replay(path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := body.Bytes()
		if err != nil || !bytes.Equal(got, want) || body.SHA256 != sha256.Sum256(want) ||
			(body.Path() == "") != (size < memoryLimit) {
			t.Errorf("%d bytes came back as %d, from %q: %v", size, len(got), body.Path(), err)
		}
		body.Close()
	}
}
