// Package mirror tests the copy that opens from disk, through the built command.
package mirror

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestLinksLeadToLocalFiles(t *testing.T) {
	t.Parallel()
	const index = "<!doctype html><meta charset=latin1>\r\n<link rel=stylesheet href='%s'>\r\n" +
		"<IMG srcset=\"%s 1x, %s 2x\"> caf\xe9 "
	fill := func(refs ...string) string {
		page := index
		for _, ref := range refs[:3] {
			page = strings.Replace(page, "%s", ref, 1)
		}
		return page + e2e.Anchors(refs[3:]...)
	}
	served := fill("/style?v=1", "/a.png", "{site}/w_1,h_2.png",
		"sub#part", "old", "/blog/", "missing", "#here", "sub/?utm_source=x", "50%25.html")
	site, d := e2e.NewSite(t, e2e.Pages{
		"/docs/": served, "/docs/sub": "<base href=/>" + e2e.Anchors("docs/"),
		"/docs/sub/":       e2e.Anchors("../index.html"),
		"/docs/index.html": served, "/docs/50%25.html": "", "/a.png": "a", "/w_1,h_2.png": "b",
	}), e2e.NewDir(t)
	site.SetWith("/style?v=1", "Content-Type", "text/css", `p{background:url("/a.png")}`)
	site.Handle("/docs/old", e2e.Redirect("/docs/sub"))
	d.Run(0, "-p", "mirror", site.URL+"/docs/")

	read := func(name string) string { return d.Read("mirror/" + site.Host() + "/" + name) }
	e2e.Equal(t, "the index", read("docs/index.html"), fill("../style@v=1.css", "../a.png", "../w_1,h_2.png",
		"sub.html#part", "sub.html", site.URL+"/blog/", site.URL+"/docs/missing", "#here",
		"sub/index.html", "50%2525.html"))
	e2e.Equal(t, "a page with a base", read("docs/sub.html"), `<base href="">`+e2e.Anchors("index.html"))
	e2e.Equal(t, "a page in a folder", read("docs/sub/index.html"), e2e.Anchors("../index.html"))
	e2e.Equal(t, "the style sheet", read("style@v=1.css"), `p{background:url("a.png")}`)
	e2e.Equal(t, "a name with a percent sign", read("docs/50%25.html"), "")
	e2e.Equal(t, "the saved file", d.Read(d.Manifest()[site.URL+"/docs/"].Path),
		strings.ReplaceAll(served, "{site}", site.URL))
}

func TestDeeperRunTurnsLinksLocal(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors("a"), "/a": "a"}), e2e.NewDir(t)
	index := "mirror/" + site.Host() + "/index.html"
	d.Run(0, "-p", "mirror", "--depth", "0", site.URL)
	e2e.Equal(t, "the index", d.Read(index), e2e.Anchors(site.URL+"/a"))
	d.Run(0, "-p", "mirror", site.URL)
	e2e.Equal(t, "the index", d.Read(index), e2e.Anchors("a.html"))
	e2e.Equal(t, "requests", site.Asked(), "/ /a")
	e2e.Equal(t, "files", len(d.Tree("mirror")), 3)
}

func TestTheMirrorIsWholeAndTakesNoRoomTwice(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{
		"/docs/":     `<script type=module src=/js/app.js></script>` + e2e.Anchors("/uploads/a.pdf", "/a.iso", "lost"),
		"/js/app.js": `import "/js/tide.js"`, "/js/tide.js": "", "/uploads/a.pdf": "%PDF-1.4",
	}), e2e.NewDir(t)
	d.Run(0, "-p", "mirror", site.URL+"/docs/").Says("mirror/index.html", "Dead")
	e2e.Equal(t, "the module", d.Read("mirror/"+site.Host()+"/js/app.js"), `import "./tide.js"`)
	e2e.Equal(t, "dead links", site.Lines(d.Read("dead-links.jsonl")),
		[]string{`{"url":"/docs/lost","reason":"HTTP 404 Not Found","pages":["/docs/"]}`})
	path := func(folder string) string {
		return filepath.Join(d.Path, e2e.Out, folder, site.Host(), "uploads/a.pdf")
	}
	saved, _ := os.Stat(path("files"))
	mirrored, _ := os.Stat(path("mirror"))
	e2e.Equal(t, "whether the document is one file", os.SameFile(saved, mirrored), true)

	e2e.Equal(t, "removing it", os.Remove(path("mirror")), nil)
	d.Run(0, "-p", "mirror", site.URL+"/docs/")
	e2e.Equal(t, "the document", d.Read("mirror/"+site.Host()+"/uploads/a.pdf"), "%PDF-1.4")

	site.Fail(http.StatusForbidden, "/js/tide.js")
	d.Run(3, "-p", "mirror", "--refresh", site.URL+"/docs/")
}
