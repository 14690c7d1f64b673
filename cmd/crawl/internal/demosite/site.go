// Package demosite is a small shop of photographs for crawl demo and the tutorial. It has
// what real sites have: a style sheet, pagination, a robots.txt, ETags, latency, prices
// that change, and a picture that fails the first time.
package demosite

import (
	"fmt"
	"hash/crc32"
	"image/jpeg"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// The size of the site.
const (
	albums         = 6
	photosPerAlbum = 6
)

const latency = 80 * time.Millisecond

const style = `body { font: 18px system-ui; margin: 3em auto; max-width: 60em }
.print { display: inline-block; width: 31%; margin: 1% }
img { width: 100% }
`

type site struct {
	failedOnce atomic.Bool
	// onSale is set while two prints are at half price.
	onSale atomic.Bool
}

// Handler returns the site. A request for /sale starts or ends a sale; no page links there.
func Handler() http.Handler {
	s, mux := new(site), http.NewServeMux()
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, r *http.Request) {
		serve(w, r, "text/plain", "User-agent: *\nDisallow: /admin/\n")
	})
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "text/css", style) })
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		page(w, r, "Hills", `<p><a href="/albums/1/">The albums</a> · <a href="/admin/">Sign in</a>`)
	})
	mux.HandleFunc("GET /albums/{album}/{$}", s.album)
	mux.HandleFunc("GET /photos/{number}/hills.jpg", s.photo)
	mux.HandleFunc("GET /sale", s.toggleSale)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(latency):
			mux.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (s *site) toggleSale(w http.ResponseWriter, _ *http.Request) {
	if s.onSale.CompareAndSwap(false, true) {
		fmt.Fprintln(w, "The sale has begun.")
		return
	}
	s.onSale.Store(false)
	fmt.Fprintln(w, "The sale is over.")
}

func (s *site) price(photo int) float64 {
	price := float64(18 + 2*photo)
	if s.onSale.Load() && (photo == 2 || photo == 9) {
		return price / 2
	}
	return price
}

func (s *site) album(w http.ResponseWriter, r *http.Request) {
	number, err := strconv.Atoi(r.PathValue("album"))
	if err != nil || number < 1 || number > albums {
		http.NotFound(w, r)
		return
	}
	var body strings.Builder
	for i := range photosPerAlbum {
		photo := (number-1)*photosPerAlbum + i + 1
		fmt.Fprintf(&body, `<div class="print"><img src="/photos/%d/hills.jpg" alt="Hills">`, photo)
		fmt.Fprintf(&body, `<h2>Hills no. %d</h2><p class="price">€%.2f</p></div>`+"\n", photo, s.price(photo))
	}
	fmt.Fprintf(&body, `<p><a href="/">Home</a> · <a href="/albums/%d/">Next album</a>`, number%albums+1)
	page(w, r, fmt.Sprint("Album ", number), body.String())
}

func (s *site) photo(w http.ResponseWriter, r *http.Request) {
	number, err := strconv.Atoi(r.PathValue("number"))
	etag := fmt.Sprintf(`"%d"`, number)
	switch {
	case err != nil:
		http.NotFound(w, r)
	case !s.failedOnce.Swap(true):
		http.Error(w, "try again", http.StatusBadGateway)
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
	default:
		w.Header().Set("Content-Type", "image/jpeg")
		w.Header().Set("Etag", etag)
		_ = jpeg.Encode(w, landscape(uint64(number)), &jpeg.Options{Quality: 97}) // It fails only if the client has left.
	}
}

func page(w http.ResponseWriter, r *http.Request, title, body string) {
	const form = `<!doctype html><meta charset="utf-8"><title>%s</title><link rel="stylesheet" href="/style.css">
<h1>%[1]s</h1>
%s`
	serve(w, r, "text/html; charset=utf-8", fmt.Sprintf(form, title, body))
}

func serve(w http.ResponseWriter, r *http.Request, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Etag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(body))))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
}
