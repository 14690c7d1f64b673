// Package scope tests which URLs the built command takes into a job.
package scope

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func manual() e2e.Pages {
	return e2e.Pages{
		"/docs/": `<link rel=stylesheet href=/s.css><link rev=made href=who@host>` +
			e2e.Anchors("a", "/blog/", "..;jsessionid=1/blog/", "mailto:a@b"),
		"/docs/a":     `<img src=/a.png>` + e2e.Anchors("b", "c.pdf"),
		"/docs/b":     "b",
		"/docs/c.pdf": "c",
		"/blog/":      "blog",
		"/s.css":      "p{background:url(s.png)}",
		"/a.png":      "a",
		"/s.png":      "s",
	}
}

func TestFlagsNarrowAndWiden(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"":                                   "/a.png /docs/ /docs/a /docs/b /docs/c.pdf /s.css /s.png",
		"--depth 0":                          "/docs/ /s.css /s.png",
		"--depth 1":                          "/a.png /docs/ /docs/a /s.css /s.png",
		"--scope host --depth 1":             "/a.png /blog/ /docs/ /docs/a /s.css /s.png",
		"--assets=false":                     "/docs/ /docs/a /docs/b /docs/c.pdf",
		"--exclude *.png --exclude */b":      "/docs/ /docs/a /docs/c.pdf /s.css",
		"--include */docs/a --include *.pdf": "/docs/ /docs/a /docs/c.pdf",
	} {
		t.Run(flags, func(t *testing.T) {
			site, d := e2e.NewSite(t, manual()), e2e.NewDir(t)
			d.Run(0, append(strings.Fields(flags), site.URL+"/docs/")...)
			e2e.Equal(t, "requests", site.Asked(), want)
		})
	}
}

func TestAcceptNarrowsOnlyWhatIsSaved(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, manual()), e2e.NewDir(t)
	d.Run(0, "--accept", "*.pdf", site.URL+"/docs/")
	if saved := d.Tree("files/" + site.Host()); len(saved) != 1 || saved["docs/c.pdf"] == "" {
		t.Errorf("saved %v", saved)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestSitemaps(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{"/d/": "no links", "/d/a": "a", "/d/b": "b", "/d/c": "c", "/d/e": "e"})
	d := e2e.NewDir(t)
	urlset := func(path string) string { return "<urlset><url><loc>" + site.URL + path + "</loc></url></urlset>" }
	store := e2e.NewSite(t, e2e.Pages{"/m.xml": urlset("/d/e")})
	site.Set(e2e.Pages{
		"/robots.txt": "Sitemap: /index.xml\nSitemap: " + store.URL + "/m.xml",
		"/index.xml": `<sitemapindex><sitemap><loc>{site}/m.xml.gz</loc></sitemap><sitemap><loc>{site}/m?p=2</loc></sitemap>
			<sitemap><loc>{site}/m.txt</loc></sitemap></sitemapindex>`,
		"/m.xml.gz": gzipped(urlset("/d/a")),
		"/m?p=2":    urlset("/d/b"),
		"/m.txt":    "\uFEFF{site}/d/c\r\n{site}/elsewhere\r\n",
	})
	d.Run(0, "--sitemap", "--allow-private", "--depth", "0", site.URL+"/d/")
	e2e.Equal(t, "requests", site.Asked(), "/d/ /d/a /d/b /d/c /d/e /index.xml /m.txt /m.xml.gz /m?p=2 /sitemap.xml")
}

func TestRedirectedSeedGetsItsSitemapEntries(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/a/": "a", "/b/": "b", "/b/x": "x", "/c/x": "x",
		"/sitemap.xml": "{site}/a/x\n{site}/b/x\n{site}/c/x\n",
	})
	sitemapRead := make(chan struct{})
	site.Handle("/a/x", func(w http.ResponseWriter, r *http.Request) { // only the sitemap leads here
		close(sitemapRead)
		e2e.Echo(w, r)
	})
	site.Handle("/old/", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-sitemapRead:
			http.Redirect(w, r, "/b/", http.StatusMovedPermanently)
		case <-r.Context().Done():
		}
	})
	e2e.NewDir(t).Run(0, "--sitemap", site.URL+"/a/", site.URL+"/old/")
	e2e.Equal(t, "requests", site.Asked(), "/a/ /a/x /b/ /b/x /old/ /sitemap.xml")
}

func TestLateSeedGetsItsSitemapEntries(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/a/": "a", "/a/x": "x", "/b/": "b", "/b/x": "x", "/c/": "c", "/c/x": "x", "/d/x": "x",
		"/sitemap.xml": "<sitemapindex><sitemap><loc>{site}/m.txt</loc></sitemap></sitemapindex>",
		"/m.txt":       "{site}/a/x\n{site}/b/x\n{site}/c/x\n{site}/d/x\n",
	})
	d := e2e.NewDir(t)
	job := d.Command("--sitemap", site.URL+"/a/", "-")
	pipe, err := job.Cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	site.Handle("/a/x", func(w http.ResponseWriter, r *http.Request) { // only the sitemap leads here
		fmt.Fprintln(pipe, site.URL+"/b/")
		pipe.Close()
		e2e.Echo(w, r)
	})
	job.Start().Expect(0)
	e2e.Equal(t, "requests with a pipe", site.Asked(), "/a/ /a/x /b/ /b/x /m.txt /sitemap.xml")
	d.Run(0, "--sitemap", site.URL+"/c/")
	e2e.Equal(t, "requests for an added seed", site.Asked(), "/c/ /c/x")
	d.Run(0, "--sitemap", site.URL+"/c/")
	e2e.Equal(t, "requests of a finished job", site.Asked(), "")
}

func TestSitemapPriorityOrdersTheCrawl(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/m.xml": `<urlset><url><loc>{site}/low</loc><priority>0.1</priority></url>
		<url><loc>{site}/high</loc><priority>0.9</priority></url></urlset>`, "/low": "l", "/high": "h"}), e2e.NewDir(t)
	d.Start("--max-pages", "1", site.URL+"/m.xml").Wait()
	d.Start("--max-pages", "1", site.URL+"/m.xml").Wait()
	e2e.Equal(t, "requests", site.Asked(), "/high /m.xml")
}

func TestFeedsRefreshesAndNofollow(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/": `<link rel=alternate type=application/rss+xml href=rss.xml>` +
			`<link rel=alternate type=application/atom+xml href=atom.xml>` +
			e2e.Anchors("moved", "meta", "header", "p?utm_source=x&id=1", "p?id=1&fbclid=y"),
		"/rss.xml":  `<rss><channel><item><link>{site}/r</link></item></channel></rss>`,
		"/atom.xml": `<feed><entry><link href="t"/></entry></feed>`,
		"/moved":    `<meta http-equiv=Refresh content="0; URL='here'">`,
		"/meta":     `<meta name=robots content=nofollow><img src=i.png>` + e2e.Anchors("x"),
		"/r":        "", "/t": "", "/here": "", "/i.png": "", "/p?id=1": "", "/x": "", "/y": "",
	})
	site.SetWith("/header", "X-Robots-Tag", "crawl: nofollow", e2e.Anchors("y"))
	d := e2e.NewDir(t)
	d.Run(0, site.URL)
	e2e.Equal(t, "requests", site.Asked(), "/ /atom.xml /header /here /i.png /meta /moved /p?id=1 /r /rss.xml /t")
	e2e.Equal(t, "cause", site.Outcomes(d)["/y"], "nofollow")
	d.Run(0, "--ignore-nofollow", site.URL)
	e2e.Equal(t, "requests", site.Asked(), "/x /y")
}

func TestTrapsEnd(t *testing.T) {
	t.Parallel()
	for reason, page := range map[string]func(n int) string{
		"the path repeats itself": func(int) string { return e2e.Anchors("a/") },
		"a calendar far from today": func(n int) string {
			return e2e.Anchors(fmt.Sprintf("/calendar?year=%d", max(n+1, 2025)))
		},
		"a session id in the link": func(n int) string { return e2e.Anchors(fmt.Sprintf("/?sid=f00dfeedbeefcafe%d", n)) },
		"meta refreshes or frames": func(n int) string {
			return fmt.Sprintf(`<meta http-equiv=refresh content="0;url=/?n=%d">`, n+1)
		},
		"frames in a row": func(n int) string { return fmt.Sprintf(`<iframe src="/?n=%d"></iframe>`, n+1) },
	} {
		t.Run(reason, func(t *testing.T) {
			site := e2e.NewSite(t, e2e.Pages{"/robots.txt": ""})
			site.Handle("*", func(w http.ResponseWriter, r *http.Request) {
				_, last, _ := strings.Cut(r.URL.RawQuery, "=")
				n, _ := strconv.Atoi(last)
				site.Page(page(n))(w, r)
			})
			e2e.NewDir(t).Run(0, site.URL).Says(reason)
		})
	}
}

func TestChainsThatAddNoDepthEnd(t *testing.T) {
	t.Parallel()
	for reason, c := range map[string]struct{ first, kind, next string }{
		"style sheets in a row": {`<link rel=stylesheet href="/0">`, "text/css", `@import "/%d";`},
		"feeds in a row": {`<link rel=alternate type=application/atom+xml href="/0">`,
			"application/atom+xml", `<feed><link rel="next" href="/%d"/></feed>`},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			site := e2e.NewSite(t, e2e.Pages{"/robots.txt": "", "/": c.first})
			site.Handle("*", func(w http.ResponseWriter, r *http.Request) {
				n, _ := strconv.Atoi(r.URL.Path[1:])
				e2e.Serve(c.kind, fmt.Sprintf(c.next, n+1))(w, r)
			})
			e2e.NewDir(t).Run(0, "--max-pages", "1100", site.URL).Says(reason)
		})
	}
}

// A page is held back until the site has served another, so that each order of finding is forced.
func TestFoundAgainInEitherOrder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags        string
		narrow, wide string // two pages that lead to /x
		x, want      string
	}{
		"shallower":            {"--depth 3", e2e.Anchors("step"), e2e.Anchors("x"), "/x", "/end"},
		"asset and page":       {"", `<object data=x></object>`, e2e.Anchors("x"), "/x", "/end"},
		"outside and in depth": {"--depth 2 --outside", e2e.Anchors("far"), e2e.Anchors("x.pdf"), "/x.pdf", "/x.pdf"},
	} {
		for _, order := range [][2]string{{"/narrow", "/wide"}, {"/wide", "/narrow"}} {
			t.Run(name+order[1], func(t *testing.T) {
				pages := e2e.Pages{
					"/": e2e.Anchors("narrow", "wide"), "/narrow": c.narrow, "/wide": c.wide,
					"/step": e2e.Anchors("x"), "/far": e2e.Anchors("x.pdf"), "/x": e2e.Anchors("end"), "/x.pdf": "pdf", "/end": "end",
				}
				site, d := e2e.NewSite(t, pages), e2e.NewDir(t)
				served := make(chan struct{}, 8)
				site.Handle(c.x, func(w http.ResponseWriter, r *http.Request) {
					site.Page(pages[c.x])(w, r)
					served <- struct{}{}
				})
				site.Handle(order[1], func(w http.ResponseWriter, r *http.Request) {
					select {
					case <-served:
						site.Page(pages[order[1]])(w, r)
					case <-r.Context().Done():
					}
				})
				d.Run(0, append(strings.Fields(c.flags), site.URL)...)
				lines := d.Manifest()
				if lines[site.URL+c.want].Path == "" || lines[site.URL+c.x].Depth > 2 {
					t.Errorf("%s is %+v, and %s %+v", c.want, lines[site.URL+c.want], c.x, lines[site.URL+c.x])
				}
			})
		}
	}
}
