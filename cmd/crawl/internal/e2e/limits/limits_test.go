//go:build linux

// Package limits tests that the built command refuses input past each stated limit, within a cap on memory.
package limits

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// run runs the command with its writable memory capped, so that it dies if a limit does not hold.
func run(d *e2e.Dir, code int, args ...string) *e2e.Process {
	const capKiB = 768 << 10
	p := d.Command(args...)
	p.Cmd.Path, p.Cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, capKiB)},
		p.Cmd.Args...)
	p.Cmd.Env = append(p.Cmd.Env, "GOMAXPROCS=2") // threads' stacks count too
	return p.Start().Expect(code)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// endless serves one piece for as long as anyone reads.
func endless(kind, coding, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		w.Header().Set("Content-Encoding", coding)
		for err := error(nil); err == nil; {
			_, err = fmt.Fprint(w, piece)
		}
	}
}

func repeated(kind, head, piece string, times int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		fmt.Fprint(w, head, strings.Repeat(piece, times))
	}
}

func TestAnswersPastALimit(t *testing.T) {
	const html, xml = "text/html", "application/xml"
	blank := strings.Repeat(" ", 1<<20)
	packed := gzipped(blank)
	unclosed := ""
	for i := range 400 {
		unclosed += fmt.Sprintf("<b id=%d>", i)
	}
	for _, c := range []struct {
		name, flags string
		serve       http.HandlerFunc
		code        int
		says        string
	}{
		{"page size", "", endless(html, "", blank), 3, "too-large"},
		{"packed page size", "", endless(html, "gzip", packed), 3, "too-large"},
		{"file size", "--max-download 5MB", endless("video/mp4", "", blank), 3, "too-large"},
		{"decompressed size", "-p download", endless("text/plain", "gzip", packed), 3, "expands past 256 MiB"},
		{"layers of compression", "", endless(html, "gzip, gzip, gzip, gzip", packed), 3, "3 layers"},
		{
			"header size", "", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", strings.Repeat("x", 1<<20)) },
			3, "header",
		},
		{"redirects", "", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/?"+r.URL.RawQuery+"x", http.StatusFound)
		}, 3, "more than 20 redirects"},
		{
			"length of a link", "", repeated(html, "", "<a href="+strings.Repeat("x", 17_000)+">", 1), 0,
			"longer than 16384 bytes",
		},
		{
			"length of a redirect", "", http.RedirectHandler("/"+strings.Repeat("x", 17_000), http.StatusFound).ServeHTTP, 3,
			"Location",
		},
		{"links on a page", "", repeated(html, "", "<a href=x>", 2_000_000), 3, "more than 300000 links"},
		{"links in a style sheet", "", repeated("text/css", "", "p{a:url(x)}", 2_000_000), 3, "more than 300000 links"},
		{"size of a tree", "--markdown", repeated(html, "", blank, 33), 3, "larger than 32 MiB"},
		{"elements in a tree", "--markdown", repeated(html, "", "<br>", 8_000_000), 3, "more than 1500000 tags"},
		{
			"attributes in a tree", "--markdown", repeated(html, "", "<br a b c d e f g h i j k l m>", 1_000_000), 3,
			"tags, attributes",
		},
		{"nesting", "--markdown", repeated(html, "", "<div>", 500_000), 3, "512 deep"},
		{"unclosed tags", "--markdown", repeated(html, "<p>"+unclosed, "<p>x", 50_000), 3, "unclosed"},
		{
			"items of a page", "-p p.yaml", repeated(html, strings.Repeat("<div>", 200), strings.Repeat("x", 1<<20), 1), 3,
			"128 MiB",
		},
		{
			"sitemap size", "", repeated("application/gzip", gzipped("<urlset><url/>"), gzipped("<!--"+blank+"-->"), 1000), 3,
			"64 MiB unpacked",
		},
		{"sitemap nesting", "", repeated(xml, "<urlset>", "<a>", 1_000_000), 3, "more than 100 elements"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			site, d := e2e.NewSite(t, e2e.Pages{"/robots.txt": ""}), e2e.NewDir(t)
			site.Handle("*", c.serve)
			d.Write("p.yaml", "extends: scrape\nextract: [{name: d, each: div, fields: {text: {}}}]")
			run(d, c.code, append(strings.Fields(c.flags), "--retries", "0", site.URL)...).Says(c.says)
		})
	}
}

func TestOnlyTheStartOfRobotsCounts(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors("no")}), e2e.NewDir(t)
	site.Handle("/robots.txt",
		repeated("text/plain", "User-agent: *\nDisallow: /no\n"+strings.Repeat("#\n", 1<<20), "Disallow: /\n", 1))
	run(d, 0, site.URL)
	e2e.Equal(t, "outcomes", site.Outcomes(d), map[string]string{"/": "done", "/no": "robots"})
}

func TestLongLineFailsAlone(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/a": "a", "/b": "b"}), e2e.NewDir(t)
	d.Write("list.txt", site.URL+"/a\n"+site.URL+"/"+strings.Repeat("x", 8<<20)+"\n"+site.URL+"/b\n")
	run(d, 3, "list.txt").Says("1 MiB")
	e2e.Equal(t, "requests", site.Asked(), "/a /b")
}

func TestProfileTooLarge(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	d.Write("large.yaml", strings.Repeat("#", 17<<20))
	run(d, 2, "profile", "check", "large.yaml").Says("too large for a profile")
}
