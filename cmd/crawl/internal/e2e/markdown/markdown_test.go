// Package markdown tests the Markdown step and its index files through the built command.
package markdown

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// written returns the files in markdown/, with "site" in place of the server's address.
func written(d *e2e.Dir, site *e2e.Server) map[string]string {
	shorten := strings.NewReplacer(site.URL, "", site.Host(), "site", strings.TrimPrefix(site.URL, "http://"), "site")
	files := map[string]string{}
	for name := range d.Tree("markdown") {
		name = strings.TrimPrefix(name, "markdown/")
		files[shorten.Replace(name)] = shorten.Replace(d.Read("markdown/" + name))
	}
	return files
}

func names(files map[string]string) []string { return slices.Sorted(maps.Keys(files)) }

func TestPagesTextsAndTheIndex(t *testing.T) {
	t.Parallel()
	site := e2e.NewServer(t, e2e.Routes{
		"/": e2e.Serve("text/html", `<title>Home | Port</title><meta name=description content="All &lt;b&gt;">`+
			`<nav><a href=b.txt>b</a><a href=c.md>c</a><a href=d.txt>d</a></nav><main><h1>Home</h1><p>Hello`),
		"/b.txt": e2e.Serve("text/plain; charset=iso-8859-1", "caf\xe9 *\n"),
		"/c.md":  e2e.Serve("text/markdown", "# C\n\n- one\n"),
		"/d.txt": e2e.Serve("text/plain", "\x00\x01binary"),
	})
	d := e2e.NewDir(t)
	d.Run(0, "-p", "markdown", site.URL).Says("is binary")
	want := map[string]string{
		"site/index.md": "---\ntitle: \"Home\"\nsource: \"/\"\ndescription: \"All \\u003cb>\"\n---\n\n# Home\n\nHello\n",
		"site/b.txt.md": "---\ntitle: \"b.txt\"\nsource: \"/b.txt\"\n---\n\ncafé *\n",
		"site/c.md":     "---\ntitle: \"C\"\nsource: \"/c.md\"\n---\n\n# C\n\n- one\n",
		"llms.txt": "# Home\n\n> All &lt;b>\n\n## site\n\n- [Home](site/index.md): All &lt;b>\n" +
			"- [b.txt](site/b.txt.md)\n- [C](site/c.md)\n",
		"llms-full.txt": "# Home\n\nSource: /\n\nHello\n\n# b.txt\n\nSource: /b.txt\n\ncafé *\n\n" +
			"# C\n\nSource: /c.md\n\n- one\n\n",
	}
	e2e.Equal(t, "files", written(d, site), want)

	if err := os.Remove(filepath.Join(d.Path, e2e.Out, "markdown", "llms.txt")); err != nil {
		t.Fatal(err)
	}
	d.Run(0, "-p", "markdown", site.URL)
	e2e.Equal(t, "files after the index was deleted", written(d, site), want)
}

func TestSelectorsChangeAFinishedJob(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": `<main>one</main><aside>two <b>three</b></aside>`}), e2e.NewDir(t)
	body := func() string {
		_, text, _ := strings.Cut(written(d, site)["site/index.md"], "---\n\n")
		return text
	}
	d.Run(0, "-p", "markdown", site.URL)
	e2e.Equal(t, "by itself", body(), "one\n")
	d.Run(0, "-p", "markdown", "--content", "aside, h1", "--drop", "b", "--drop", ".typo", site.URL).
		Says(`".typo" never matched`)
	e2e.Equal(t, "as selected", body(), "two\n")
	d.Run(2, "-p", "markdown", "--drop", "a[", site.URL).Says("not a CSS selector")
}

func TestCopiesAreWrittenOnce(t *testing.T) {
	t.Parallel()
	const canonical = `<link rel=canonical href=/post><h1>Post</h1>`
	post := canonical + strings.Repeat("<p>The tide table is by the door.", 9)
	home := e2e.Serve("text/html", `<h1>Home</h1><a href=#top>up</a>`)
	var rewritten atomic.Bool
	site := e2e.NewServer(t, e2e.Routes{
		"/": home, "/index.html": home,
		"/post": func(w http.ResponseWriter, r *http.Request) {
			page := post
			switch {
			case r.URL.RawQuery == "page=2":
				page = canonical + "<p>The second part."
			case r.URL.RawQuery != "":
				page += "<p>Reply to Ann"
			case rewritten.Load():
				page = canonical + strings.Repeat("<p>The office has moved to the pier.", 9)
			}
			e2e.Serve("text/html", page)(w, r)
		},
	})
	seeds := []string{site.URL + "/", site.URL + "/index.html", site.URL + "/post", site.URL + "/post?reply=1",
		site.URL + "/post?page=2"}
	flags := []string{"-p", "markdown", "-j", "1"}
	d, reversed := e2e.NewDir(t), e2e.NewDir(t)
	d.Run(0, slices.Concat(flags, seeds)...)
	slices.Reverse(seeds)
	reversed.Run(0, slices.Concat(flags, seeds)...)
	first := written(d, site)
	want := []string{"llms-full.txt", "llms.txt", "site/index.md", "site/post.md", "site/post@page=2.md"}
	e2e.Equal(t, "names", names(first), want)
	e2e.Equal(t, "files in the other order", written(reversed, site), first)
	manifest := reversed.Manifest()
	for copied, original := range map[string]string{"/index.html": "/", "/post?reply=1": "/post"} {
		want := manifest[site.URL+original].Outputs[0]
		want.Note = "a copy of " + site.URL + original
		e2e.Equal(t, "output of "+copied, manifest[site.URL+copied].Outputs[0], want)
	}

	refresh := slices.Concat(flags, []string{"--refresh"}, seeds)
	reversed.Run(0, refresh...)
	e2e.Equal(t, "files after a refresh", written(reversed, site), first)
	e2e.Equal(t, "changes", reversed.Read("changes.tsv"), "")

	rewritten.Store(true)
	reversed.Run(0, refresh...)
	e2e.Equal(t, "names once the pages differ", names(written(reversed, site)), append(want, "site/post@reply=1.md"))
}
