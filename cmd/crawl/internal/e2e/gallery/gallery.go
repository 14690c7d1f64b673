// Package gallery serves made-up pictures and pages on loopback, and counts the requests for them.
package gallery

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// Picture returns a grainy gradient. Each seed gives another.
func Picture(width, height, seed int) *image.NRGBA {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			grain := random.IntN(50)
			m.SetNRGBA(x, y,
				color.NRGBA{R: byte(150*x/width + grain), G: byte(150*y/height + grain), B: byte(seed%100 + grain), A: 255})
		}
	}
	return m
}

// JPEG returns a [Picture] as a JPEG of high quality.
func JPEG(width, height, seed int) string {
	var out strings.Builder
	_ = jpeg.Encode(&out, Picture(width, height, seed), &jpeg.Options{Quality: 97}) // the writer cannot fail
	return out.String()
}

// PNG encodes m.
func PNG(m image.Image) string {
	var out bytes.Buffer
	_ = png.Encode(&out, m) // the writer cannot fail
	return out.String()
}

// Server answers 404 for all that it has not been given. It may be changed while it serves.
type Server struct {
	URL string
	// Host names the folders that hold the server's files in a job's output.
	Host string

	mu       sync.Mutex
	handlers e2e.Routes
	hits     map[string]int
	watch    func(path string)
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{handlers: e2e.Routes{}, hits: map[string]int{}}
	server := e2e.NewServer(t, e2e.Routes{"/robots.txt": http.NotFound, "*": s.serve})
	s.URL, s.Host = server.URL, path.Base(server.Folder)
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler, known := s.handlers[r.URL.Path]
	s.hits[r.URL.Path]++
	if s.watch != nil {
		s.watch(r.URL.Path)
	}
	s.mu.Unlock()
	if !known {
		handler = http.NotFound
	}
	handler(w, r)
}

// File returns a handler that serves content with an ETag and ranges, typed by the path's extension.
func File(content string) http.HandlerFunc {
	tag := fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(content)))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", tag)
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(content))
	}
}

// Put serves content at a path, and returns its URL.
func (s *Server) Put(path, content string) string { return s.Handle(path, File(content)) }

// Handle has handler answer for a path, and returns its URL.
func (s *Server) Handle(path string, handler http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handler
	return s.URL + path
}

// Watch has fn told of each request but those for robots.txt, one at a time and before it is answered.
func (s *Server) Watch(fn func(path string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch = fn
}

// Hits returns how often each path but robots.txt was asked for since the last call.
func (s *Server) Hits() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.hits)
	return maps.Clone(s.hits)
}
