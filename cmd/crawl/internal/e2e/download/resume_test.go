// Package download_test runs the download profile of the built command.
package download_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

const mib = 1 << 20

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func modified() time.Time { return time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC) }

// file serves content with ranges and a tag that follows from it.
func file(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, content[:4]))
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", modified(), strings.NewReader(content))
	}
}

type limitedWriter struct {
	http.ResponseWriter
	left int
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	w.left -= n
	if n < len(p) && err == nil {
		err = io.ErrShortWrite
	}
	return n, err
}

// cut ends each answer of handler after size bytes.
func cut(size int, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { handler(&limitedWriter{w, size}, r) }
}

// stalled is cut with a connection that stays open.
func stalled(size int, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		cut(size, handler)(w, r)
		_ = http.NewResponseController(w).Flush()
		e2e.Hang(w, r)
	}
}

func ranges(hits []e2e.Hit) string {
	var asked []string
	for _, hit := range hits {
		asked = append(asked, strings.TrimPrefix(hit.Header.Get("Range"), "bytes="))
	}
	return strings.Join(asked, ",")
}

func TestACutTransferContinuesWithoutUsingRetries(t *testing.T) {
	t.Parallel()
	content := noise(1, 3_500_000)
	for _, profile := range []string{"download", "site"} {
		s, d := e2e.NewServer(t, e2e.Routes{"/f.iso": cut(1_000_000, file(content))}), e2e.NewDir(t)
		d.Run(0, "-p", profile, "--retries", "0", s.URL+"/f.iso")
		d.Saved(s.URL+"/f.iso", content)
		if hits := s.Hits("/f"); ranges(hits) != ",1000000-,2000000-,3000000-" || hits[1].Header.Get("If-Range") == "" {
			t.Errorf("%s asked for the ranges %s", profile, ranges(hits))
		}
	}
}

func TestATimeoutContinuesTheTransfer(t *testing.T) {
	t.Parallel()
	content := noise(1, 2*mib)
	s, d := e2e.NewServer(t, e2e.Routes{"/f": e2e.InTurn(stalled(mib, file(content)), file(content))}), e2e.NewDir(t)
	d.Write("urls.txt", s.URL+"/f\n  timeout=2\n")
	d.Run(0, "-p", "download", "urls.txt")
	d.Saved(s.URL+"/f", content)
	if asked := ranges(s.Hits("/f")); asked != ",1048576-" {
		t.Errorf("the ranges are %s", asked)
	}
}

func TestAPartialFileThatCannotBeContinuedIsFetchedWhole(t *testing.T) {
	t.Parallel()
	old, content := noise(3, 2*mib), noise(4, 2*mib)
	without := func(header string, handler http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			r = r.Clone(r.Context())
			r.Header.Del(header)
			handler(w, r)
		}
	}
	routes := e2e.Routes{
		"/changed":          e2e.InTurn(cut(mib, file(old)), file(content)),
		"/ignores-if-range": e2e.InTurn(cut(mib, file(old)), without("If-Range", file(content))),
		"/ignores-range":    e2e.InTurn(cut(mib, file(content)), without("Range", file(content))),
	}
	s := e2e.NewServer(t, routes)
	for target := range routes {
		d := e2e.NewDir(t)
		d.Run(0, "-p", "download", s.URL+target)
		d.Saved(s.URL+target, content)
	}
}

func TestAKilledDownloadContinuesBesideAForeignFile(t *testing.T) {
	t.Parallel()
	content := noise(5, 4*mib)
	s, d := e2e.NewServer(t, e2e.Routes{"/f.iso": e2e.InTurn(stalled(2*mib, file(content)), file(content))}), e2e.NewDir(t)
	p := d.Start("-p", "download", s.URL+"/f.iso")
	for range time.Tick(10 * time.Millisecond) {
		if saved, _ := filepath.Glob(filepath.Join(d.Path, e2e.Out, ".crawl/partial/*.resume")); len(saved) > 0 {
			break
		}
	}
	p.Kill()
	d.Write(e2e.Out+"/files/f.iso", "mine")
	d.Run(0, "-p", "download", s.URL+"/f.iso")
	name := d.Saved(s.URL+"/f.iso", content)
	if asked := ranges(s.Hits("/f")); asked == "," || d.Read("files/f.iso") != "mine" ||
		!strings.HasPrefix(name, "files/f~") {
		t.Errorf("%s came in the ranges %s, beside %v", name, asked, d.Tree("files"))
	}
}

func TestRetryContinuesADownloadThatFailed(t *testing.T) {
	t.Parallel()
	content := noise(6, 2*mib)
	s, d := e2e.NewServer(t,
		e2e.Routes{"/f": e2e.InTurn(cut(mib, file(content)), cut(0, file(content)), file(content))}), e2e.NewDir(t)
	d.Run(3, "-p", "download", "--retries", "0", s.URL+"/f")
	d.Run(0, "retry")
	d.Saved(s.URL+"/f", content)
	if asked := ranges(s.Hits("/f")); asked != ",1048576-,1048576-" {
		t.Errorf("the ranges are %s", asked)
	}
}

func TestALargeFileIsSplitWithinTheHostsLimit(t *testing.T) {
	t.Parallel()
	// No answer gets past its header until three connections are open.
	content, gate := noise(7, 16*mib), e2e.NewGate()
	var arrived atomic.Int64
	s := e2e.NewServer(t, e2e.Routes{"/f": func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == 3 {
			time.AfterFunc(100*time.Millisecond, func() { // a fourth has time to show
				if n := arrived.Load(); n != 3 {
					t.Errorf("%d connections", n)
				}
				gate.Open()
			})
		}
		file(content)(heldWriter{w, func() { gate.Before(func(http.ResponseWriter, *http.Request) {})(w, r) }}, r)
	}})
	d := e2e.NewDir(t)
	d.Run(0, "-p", "download", "--per-host", "3", s.URL+"/f")
	d.Saved(s.URL+"/f", content)
}

// heldWriter calls hold once the header is out.
type heldWriter struct {
	http.ResponseWriter
	hold func()
}

func (w heldWriter) WriteHeader(status int) {
	w.ResponseWriter.WriteHeader(status)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	w.hold()
}

func TestLimitRate(t *testing.T) {
	t.Parallel()
	s, d, began := e2e.NewServer(t, e2e.Routes{"*": file(noise(8, 300_000))}), e2e.NewDir(t), time.Now()
	d.Run(0, "-p", "download", "--limit-rate", "1MB", s.URL+"/a", s.URL+"/b")
	if took := time.Since(began); took < 500*time.Millisecond {
		t.Errorf("600 kB took %v", took)
	}
}
