package kills

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func TestMain(m *testing.M) { e2e.Main(m) }

const (
	pages    = 40
	pictures = 80
)

// newSite serves a tree of pages with pictures, a large file, redirects and faults. Each URL has one
// shortest way to it, so that its depth and its parent do not depend on timing.
func newSite(t *testing.T) *gallery.Server {
	s := gallery.New(t)
	putFirstEdition(s)
	return s
}

// putSecondEdition changes pages and pictures, and takes the last four pages away.
func putSecondEdition(s *gallery.Server) {
	s.Put("/9/page.html", `<!doctype html><title>Page 9</title><a href=/>Home</a><div class=product><h2>Other</h2></div>`)
	s.Put("/new.html", `<!doctype html><title>Newer</title><div class=product><h2>Renamed product</h2></div>`)
	s.Handle("/36/page.html", e2e.Status(http.StatusGone))
	for i := range 10 {
		s.Put(fmt.Sprintf("/pictures/%d.jpg", i), gallery.JPEG(100+i, 80, 100+i))
	}
}

func putFirstEdition(s *gallery.Server) {
	for n := range pages {
		var page strings.Builder
		fmt.Fprintf(&page, `<!doctype html><title>Page %d</title><link rel=stylesheet href=/style.css><a href=/>Home</a>`, n)
		for child := 4*n + 1; child <= 4*n+4 && child < pages; child++ {
			fmt.Fprintf(&page, `<a href="/%d/page.html">More</a>`, child)
		}
		for i := 2 * n; i < 2*n+2; i++ {
			fmt.Fprintf(&page, `<div class=product><h2>Product %d</h2><img src="/pictures/%d.jpg"></div>`, i, i)
		}
		if n > 0 {
			s.Put(fmt.Sprintf("/%d/page.html", n), page.String())
		} else {
			s.Put("/", page.String()+`<a href=/large.bin>Large</a><a href=/old>Moved</a><a href=/missing.html>Missing</a>`)
		}
	}
	for i := range pictures {
		s.Put(fmt.Sprintf("/pictures/%d.jpg", i), gallery.JPEG(120+i%70, 90, i%70)) // the last ten are copies of the first
	}
	s.Put("/pictures/13.jpg", gallery.JPEG(120, 90, 0)[:900])
	s.Handle("/pictures/17.jpg", e2e.Redirect("/pictures/moved.png"))
	s.Put("/pictures/moved.png", gallery.PNG(gallery.Picture(100, 100, 1)))
	s.Put("/style.css", `body { background: url(paper.png) }`)
	s.Put("/paper.png", gallery.PNG(gallery.Picture(8, 8, 2)))
	s.Handle("/old", e2e.Redirect("/new.html"))
	s.Put("/new.html", `<!doctype html><title>New</title><div class=product><h2>Moved product</h2></div>`)
	large := make([]byte, 6<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // it cannot fail
	s.Put("/large.bin", string(large))
}

// newDir returns a directory with the inputs of all the jobs.
func newDir(t *testing.T, s *gallery.Server) *e2e.Dir {
	d := e2e.NewDir(t)
	rows := "url,caption,sku\n"
	for i := range pictures + 15 { // five are missing, and ten are there twice
		rows += fmt.Sprintf("%s/pictures/%d.jpg,Picture %d,sku%d\n", s.URL, i%(pictures+5), i, i)
	}
	d.Write("rows.csv", rows)
	d.Write("shop.yaml", "extends: scrape\nextract:\n  - {name: product, each: .product, fields: {title: h2}}\n")
	return d
}
