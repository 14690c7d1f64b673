package site_test

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func packed(coding, text string) string {
	var out strings.Builder
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func TestBodiesAreSavedAsServed(t *testing.T) {
	t.Parallel()
	text, large := strings.Repeat("caf\xe9 \xff\x00", 500), strings.Repeat("0123456789abcdef", 11<<16)
	archive := packed("gzip", text)
	want := map[string]string{
		"/a.pdf": text, "/latin.html": text, "/a.tar.gz": archive, "/large": large, "/empty": "", "/cut": text,
	}
	routes := e2e.Routes{
		"/a.pdf":      e2e.Serve("application/pdf; charset=iso-8859-1", text),
		"/latin.html": e2e.Serve("text/html; charset=iso-8859-1", text),
		"/a.tar.gz":   e2e.Serve("application/x-gzip", archive, "Content-Encoding", "gzip"),
		"/large":      e2e.Serve("", large),
		"/empty":      e2e.Status(204),
		"/cut":        e2e.InTurn(e2e.Serve("", text[:99], "Content-Length", "9999"), e2e.Serve("", text)),
	}
	for coding, name := range map[string]string{
		"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "br": "br", "zstd": "zstd",
	} {
		routes["/"+coding], want["/"+coding] = e2e.Serve("", packed(coding, text), "Content-Encoding", name), text
	}
	s, d := e2e.NewServer(t, routes), e2e.NewDir(t)
	var seeds []string
	for target := range want {
		seeds = append(seeds, s.URL+target)
	}
	d.Run(0, seeds...)
	for target, content := range want {
		d.Saved(s.URL+target, content)
	}
}

func TestBodiesThatDoNotEndWellNameTheirLimit(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{
		"/cut":    e2e.Serve("", "half", "Content-Length", "8"),
		"/packed": e2e.Serve("", packed("gzip", strings.Repeat("text", 99))[:20], "Content-Encoding", "gzip"),
		"/endless": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		},
	})
	d := e2e.NewDir(t)
	d.Run(3, "--retries", "1", "--max-download", "3MB", s.URL+"/cut", s.URL+"/packed", s.URL+"/endless")
	d.Ended(s.URL+"/cut", "failed truncated")
	d.Ended(s.URL+"/packed", "failed truncated")
	d.Ended(s.URL+"/endless", "failed too-large", "--max-download")
	if tries := d.Manifest()[s.URL+"/cut"].Attempts; tries != 2 {
		t.Errorf("%d attempts", tries)
	}
	for name := range d.Tree(".") {
		if strings.HasPrefix(name, "files/") || strings.Contains(name, "partial") {
			t.Errorf("%s was left", name)
		}
	}
}

func TestSilenceEndsByTheStallTimeout(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0") // it never accepts, so a handshake stalls
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	s := e2e.NewUnstartedServer(t, e2e.Routes{"*": e2e.Hang})
	s.EnableHTTP2 = true
	s.StartTLS()
	d, handshake := e2e.NewDir(t), "https://"+mute.Addr().String()+"/"
	d.Run(3, "--ignore-robots", "--insecure", "--retries", "0", "--stall-timeout", "2s", handshake, s.URL+"/")
	d.Ended(s.URL+"/", "failed stall", "--stall-timeout")
	if line := d.Manifest()[handshake]; !strings.Contains(line.Reason, "TLS handshake") {
		t.Errorf("the stalled handshake ended as %+v", line)
	}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	d.Write("seed.txt",
		strings.ReplaceAll("\uFEFF@/a\r\n\r\n# @/comment\r\n@/w_1,h_2/b\r\nhttp://[bad\r\n@/last", "@", s.URL))
	d.Run(3, "seed.txt").Says("line 5")
	asked(t, s, "/a", "/w_1,h_2/b", "/last")
	d.Ended("http://[bad", "failed bad-input", "seed.txt line 5")
}

func TestSitemapsAreKnownByTheirContent(t *testing.T) {
	t.Parallel()
	sitemap := func(contentType, page string, layers int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			text := `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://` +
				r.Host + page + `</loc></url></urlset>`
			for range layers {
				text = packed("gzip", text)
			}
			e2e.Serve(contentType, text)(w, r)
		}
	}
	s := e2e.NewServer(t, e2e.Routes{
		"/robots.txt": e2e.Serve("", "Sitemap: /m.xml?p=2\nSitemap: once.xml.gz\nSitemap: /twice.xml.gz\n"),
		"/m.xml?p=2":  sitemap("text/html", "/a", 0), "/once.xml.gz": sitemap("application/gzip", "/b", 1),
		"/twice.xml.gz": sitemap("text/xml", "/c", 2),
		"/":             e2e.Links(), "/a": e2e.Echo, "/b": e2e.Echo, "/c": e2e.Echo,
	})
	d := e2e.NewDir(t)
	d.Run(0, "--sitemap", s.URL+"/")
	for _, page := range []string{"/a", "/b", "/c"} {
		d.Saved(s.URL+page, page)
	}
}
