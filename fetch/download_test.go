package fetch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// cutWriter breaks the connection after some bytes of the body.
type cutWriter struct {
	http.ResponseWriter
	left  int
	first func() // if set, runs before the break
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	w.left -= n
	if n < len(p) && err == nil {
		w.ResponseWriter.(http.Flusher).Flush()
		if w.first != nil {
			w.first()
		}
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func serveVersion(w http.ResponseWriter, r *http.Request, tag string, data []byte) {
	w.Header().Set("ETag", `"`+tag+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// cutThen serves the first cut bytes of version 1 once, and then leaves the requests to next.
func cutThen(t *testing.T, data []byte, cut int, next http.HandlerFunc) Request {
	var begun atomic.Bool
	return seed(testServer(t, func(w http.ResponseWriter, r *http.Request) {
		if begun.Swap(true) {
			next(w, r)
			return
		}
		w.Header().Set("Content-Disposition", "attachment; filename=kit.tgz")
		serveVersion(&cutWriter{ResponseWriter: w, left: cut}, r, "1", data)
	}))
}

func lender(limit int32) (extra func() (func(), bool), out *atomic.Int32) {
	out = new(atomic.Int32)
	return func() (func(), bool) {
		if out.Load() >= limit {
			return nil, false
		}
		out.Add(1)
		return func() { out.Add(-1) }, true
	}, out
}

func TestCutBodyIsContinuedByAnotherClient(t *testing.T) {
	for _, size := range []int{3000, 3 << 20} {
		data, dir := noise(size), t.TempDir()
		req := cutThen(t, data, size/2, func(w http.ResponseWriter, r *http.Request) { serveVersion(w, r, "1", data) })
		if e := mustFail(t, testClient(t, Options{SpoolDir: dir}), req, CauseTruncated); !e.Progressed || !e.Retryable ||
			e.Unreachable {
			t.Errorf("%+v", e)
		}
		c := testClient(t, Options{SpoolDir: dir})
		resp := mustFetch(t, c, req)
		wantBody(t, resp, data)
		if c.BytesReceived() != int64(size/2) {
			t.Errorf("fetched %d of %d bytes", c.BytesReceived(), size)
		}
		if resp.Status != 200 || resp.Length != int64(size) || resp.Filename != "kit.tgz" ||
			resp.Header.Get("Content-Range") != "" {
			t.Errorf("%+v", resp)
		}
		resp.Body.Close()
		wantEmptyDir(t, dir)
	}
}

func TestPartialFileIsNeverMixedWithAnother(t *testing.T) {
	old, size := noise(2<<20), 2<<20
	changed := noise(size + 1)[:size]
	for name, tc := range map[string]struct {
		ignore, tag string
		data        []byte
	}{
		"changed":                  {"", "2", changed},
		"changed to a small one":   {"", "2", changed[:10]},
		"Range ignored":            {"Range", "1", old},
		"If-Range ignored":         {"If-Range", "2", changed},
		"shorter under one tag":    {"", "1", changed[:10]},
		"other size under one tag": {"", "1", changed[:size-1]},
	} {
		t.Run(name, func(t *testing.T) {
			req := cutThen(t, old, size/2, func(w http.ResponseWriter, r *http.Request) {
				r.Header.Del(tc.ignore)
				serveVersion(w, r, tc.tag, tc.data)
			})
			dir := t.TempDir()
			c := testClient(t, Options{SpoolDir: dir})
			mustFail(t, c, req, CauseTruncated)
			resp := mustFetch(t, c, req)
			wantBody(t, resp, tc.data)
			resp.Body.Close()
			wantEmptyDir(t, dir)
		})
	}
}

func TestOnlyNewBytesAreProgress(t *testing.T) {
	data, dir := noise(3000), t.TempDir()
	req := cutThen(t, data, 1000, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Range")
		serveVersion(&cutWriter{ResponseWriter: w, left: 1000}, r, "1", data)
	})
	c := testClient(t, Options{SpoolDir: dir})
	mustFail(t, c, req, CauseTruncated)
	if mustFail(t, c, req, CauseTruncated).Progressed {
		t.Error("the same bytes again counted as progress")
	}
	if err := c.Forget(req); err != nil {
		t.Error(err)
	}
	wantEmptyDir(t, dir)
}

func TestPartialFileOutlastsARefusal(t *testing.T) {
	data := noise(3000)
	var refused atomic.Bool
	req := cutThen(t, data, 1000, func(w http.ResponseWriter, r *http.Request) {
		if !refused.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		serveVersion(w, r, "1", data)
	})
	c := testClient(t, Options{})
	mustFail(t, c, req, CauseTruncated)
	mustFetch(t, c, req)
	wantBody(t, mustFetch(t, c, req), data)
	if c.BytesReceived() != 3000 {
		t.Errorf("fetched %d bytes", c.BytesReceived())
	}
}

func TestEncodedTransferStartsAgainPlain(t *testing.T) {
	data := noise(2 << 20)
	req := seed(testServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") != "identity" || r.Header.Get("Range") != "" {
			w.Header().Set("Content-Encoding", "gzip")
			serveVersion(&cutWriter{ResponseWriter: w, left: 3 << 19}, r, "1", encode("gzip", data))
		}
		serveVersion(w, r, "1", data)
	}))
	c := testClient(t, Options{})
	if mustFail(t, c, req, CauseTruncated).Progressed {
		t.Error("bytes that cannot be continued counted as progress")
	}
	wantBody(t, mustFetch(t, c, req), data)
}

func TestDamageFromAPowerCutIsFetchedAgain(t *testing.T) {
	data := noise(4 << 20)
	for name, damage := range map[string]func([]byte) []byte{
		"hole.part":    func(b []byte) []byte { clear(b[3<<19:][:4096]); return b },
		"start.part":   func(b []byte) []byte { clear(b[:4096]); return b },
		"short.part":   func(b []byte) []byte { return b[:3<<19] },
		"empty.resume": func([]byte) []byte { return nil },
		"flip.resume":  func(b []byte) []byte { b[len(b)-20]++; return b },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			req := cutThen(t, data, 7<<19, func(w http.ResponseWriter, r *http.Request) { serveVersion(w, r, "1", data) })
			mustFail(t, testClient(t, Options{SpoolDir: dir}), req, CauseTruncated)
			paths, _ := filepath.Glob(filepath.Join(dir, "*"+filepath.Ext(name)))
			content, err := os.ReadFile(paths[0])
			err = cmp.Or(err, os.WriteFile(paths[0], damage(content), 0o600))
			if err != nil {
				t.Fatal(err)
			}
			wantBody(t, mustFetch(t, testClient(t, Options{SpoolDir: dir}), req), data)
		})
	}
}

func TestKilledDownloadIsContinued(t *testing.T) {
	const cut = 2 << 20
	if url := os.Getenv("FETCH_TEST_URL"); url != "" {
		req, reports := seed(url), 0
		req.Progress = func(done, _ int64) {
			if done == cut {
				reports++
				if reports == 2 { // a whole round of saving lies between two reports
					fmt.Println()
				}
			}
		}
		mustFetch(t, testClient(t, Options{SpoolDir: os.Getenv("FETCH_TEST_DIR")}), req)
		return
	}
	data, dir := noise(3<<20), t.TempDir()
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		serveVersion(&cutWriter{ResponseWriter: w, left: cut, first: func() { <-r.Context().Done() }}, r, "1", data)
	})
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "FETCH_TEST_URL="+url, "FETCH_TEST_DIR="+dir)
	out, err := child.StdoutPipe()
	err = cmp.Or(err, child.Start())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := out.Read(make([]byte, 1)); errors.Join(err, child.Process.Kill()) != nil || child.Wait() == nil {
		t.Fatal("the child was not killed midway")
	}
	wantBody(t, mustFetch(t, testClient(t, Options{SpoolDir: dir}), seed(url)), data)
}

func TestLargeFileIsSplit(t *testing.T) {
	data := noise(minSplit + 12345)
	var requests atomic.Int32
	four := make(chan struct{})
	url, caCert := testTLSServer(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 4 {
			close(four)
		}
		if r.Header.Get("Range") == "" { // announces the file, and sends it only once the others have asked
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			w.Header().Set("Content-Type", "application/zip")
			w.Header().Set("Accept-Ranges", "bytes")
			w.Header().Set("ETag", `"1"`)
			w.(http.Flusher).Flush()
		}
		<-four
		if r.Header.Get("Range") == "" {
			_, _ = w.Write(data)
			return
		}
		serveVersion(w, r, "1", data)
	})
	req := seed(url)
	var out *atomic.Int32
	var last [2]int64
	req.Extra, out = lender(3)
	req.Progress = func(done, total int64) { last = [2]int64{done, total} }
	wantBody(t, mustFetch(t, testClient(t, Options{CACert: caCert}), req), data)
	if size := int64(len(data)); out.Load() != 0 || last != [2]int64{size, size} {
		t.Errorf("%d connections not given back; last progress %v", out.Load(), last)
	}
}

func TestServerThatRefusesMoreConnections(t *testing.T) {
	data := noise(minSplit)
	req := seed(testServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		serveVersion(w, r, "1", data)
	}))
	req.Extra, _ = lender(3)
	wantBody(t, mustFetch(t, testClient(t, Options{}), req), data)
}

func TestSplitFileCutAtRandom(t *testing.T) {
	data, dir := noise(minSplit+999), t.TempDir()
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	req := seed(testServer(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		left := 1000 + random.IntN(3<<19)
		mu.Unlock()
		serveVersion(&cutWriter{ResponseWriter: w, left: left}, r, "1", data)
	}))
	var out *atomic.Int32
	req.Extra, out = lender(3)
	for {
		resp, err := testClient(t, Options{SpoolDir: dir}).Fetch(t.Context(), req)
		if out.Load() != 0 {
			t.Fatalf("%d connections not given back", out.Load())
		}
		if err == nil {
			wantBody(t, resp, data)
			resp.Body.Close()
			break
		}
		if e, ok := errors.AsType[*Error](err); !ok || !e.Progressed {
			t.Fatalf("no progress: %v", err)
		}
	}
	wantEmptyDir(t, dir)
}

func TestTwoBodiesOfOneURL(t *testing.T) {
	data := noise(2 << 20)
	req := seed(testServer(t, func(w http.ResponseWriter, r *http.Request) { serveVersion(w, r, "1", data) }))
	c := testClient(t, Options{})
	one, other := mustFetch(t, c, req), mustFetch(t, c, req)
	one.Body.Close()
	wantBody(t, other, data)
}

func TestUnaskedPartIsNotTheFile(t *testing.T) {
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Range", "bytes="+r.URL.RawQuery)
		serveVersion(w, r, "1", []byte("0123456789"))
	})
	c := testClient(t, Options{})
	mustFail(t, c, seed(url+"?0-4"), CauseTruncated)
	wantBody(t, mustFetch(t, c, seed(url+"?0-")), []byte("0123456789"))
}
