package e2e

import (
	"crypto/sha256"
	"fmt"
	"image"
	"image/png"
	"mime"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"
)

// Pages maps a request's target to a body. In a body, {site} stands for the site's URL.
type Pages map[string]string

// NewSite serves pages with ETags, and with the type that their extension gives, or else as HTML.
func NewSite(t testing.TB, pages Pages) *Server {
	s := NewServer(t, nil)
	s.Set(pages)
	return s
}

// Set adds or replaces pages.
func (s *Server) Set(pages Pages) {
	for target, body := range pages {
		s.Handle(target, s.Page(body))
	}
}

// Page returns the handler of an ordinary page. It keeps a Content-Type that is already set.
func (s *Server) Page(body string) http.HandlerFunc {
	body = strings.ReplaceAll(body, "{site}", s.URL)
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(body)))
	return func(w http.ResponseWriter, r *http.Request) {
		kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(r.URL.Path)), ";")
		if kind == "" {
			kind = "text/html"
		}
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", kind)
		}
		w.Header().Set("Etag", etag)
		if r.Header.Get("If-None-Match") != etag && r.RequestURI != "/robots.txt" {
			s.mu.Lock()
			s.sent = append(s.sent, r.RequestURI)
			s.mu.Unlock()
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}
}

// SetWith adds a page that is served with one more header.
func (s *Server) SetWith(target, name, value, body string) {
	page := s.Page(body)
	s.Handle(target, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		page(w, r)
	})
}

// Picture returns a PNG.
func Picture(width, height int) string {
	var file strings.Builder
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))) // a Builder takes all
	return file.String()
}
