// Package explain_test tests the commands that explain and steer a job.
package explain_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// site is a server that records its requests. Paths under /hold/ get no answer until release is called.
type site struct {
	*httptest.Server
	held    chan string
	release func()

	mu    sync.Mutex
	paths []string
}

func newSite(t *testing.T, handle http.HandlerFunc) *site {
	released := make(chan struct{})
	s := &site{held: make(chan string, 1024), release: sync.OnceFunc(func() { close(released) })}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private\n")
			return
		}
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.Path)
		s.mu.Unlock()
		if strings.HasPrefix(r.URL.Path, "/hold/") {
			s.held <- r.URL.Path
			select {
			case <-released:
			case <-r.Context().Done():
				return
			}
		}
		handle(w, r)
	}))
	t.Cleanup(func() {
		s.release()
		s.Close()
	})
	return s
}

// requests returns the paths asked for that start with prefix, in order.
func (s *site) requests(prefix string) (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.paths {
		if strings.HasPrefix(path, prefix) {
			paths = append(paths, path)
		}
	}
	return paths
}

// list returns n URLs under a folder, one to a line.
func (s *site) list(folder string, n int) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "%s/%s/%s%d\n", s.URL, folder, folder, i)
	}
	return list.String()
}

func echo(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }

func page(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, "<!doctype html><title>page</title>", body)
}

// picture returns a PNG that does not compress.
func picture(width, height int) []byte {
	pixels := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix)
	var file bytes.Buffer
	_ = png.Encode(&file, pixels)
	return file.Bytes()
}

func decode[T crawler.Status | crawler.URLHistory](t *testing.T, p *e2e.Process) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.Stdout), &value); err != nil {
		t.Fatalf("%v in %s", err, p.Stdout)
	}
	return value
}

// await asks for the job's status until it is as wanted.
func await(t *testing.T, d *e2e.Dir, wanted func(crawler.Status) bool) crawler.Status {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; <-time.After(20 * time.Millisecond) {
		p := d.Start("status", "--json").Wait()
		if p.Code == 0 {
			if status := decode[crawler.Status](t, p); wanted(status) {
				return status
			}
		}
		if time.Now().After(deadline) {
			t.Fatalf("the status never came to be as wanted:\n%s%s", p.Stdout, p.Stderr)
		}
	}
}
