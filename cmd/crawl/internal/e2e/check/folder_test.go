package check

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

// findings returns a line for each source of each link in a list of findings.
func findings(t *testing.T, d *e2e.Dir, name string) string {
	t.Helper()
	var lines strings.Builder
	for text := range strings.Lines(d.Read(name)) {
		var link crawler.BrokenLink
		if err := json.Unmarshal([]byte(text), &link); err != nil {
			t.Fatal(err)
		}
		for _, source := range link.Sources {
			fmt.Fprintf(&lines, "%s on %s\n", link.URL, source)
		}
	}
	return lines.String()
}

func TestABuildFolderIsCheckedWithoutItsSite(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/elsewhere": ""}), e2e.NewDir(t)
	d.Write("public/index.html", e2e.Anchors("guide", "guide/index.html#here", site.URL+"/docs/guide/#gone", "about?a=1",
		"/docs/lost.html", "/elsewhere", "empty/", "a%20b.png"))
	d.Write("public/guide/index.html", "<link rel=stylesheet href=../s.css><h2 id=here></h2>")
	d.Write("public/about.html", "")
	d.Write("public/a b.png", "")
	d.Write("public/empty/a.txt", "")
	d.Write("public/s.css", "\np{background:url(lost.png)}")
	d.Write("public/unlinked.html", "\n\n<img src=lost.png alt='A, &lt;b&gt;'>")
	d.Env = []string{"GITHUB_ACTIONS=true"}
	args := []string{"-p", "check", "--allow-private", "--base-url", site.URL + "/docs", "public"}
	d.Run(3, args...).Says("::error file=public/unlinked.html,line=3,title=Broken link::" + site.URL + "/docs/lost.png")
	e2e.Equal(t, "broken links", site.Lines(findings(t, d, "broken-links.jsonl")), site.Lines(`
/docs/empty/ on public/index.html:7 "link"
/docs/guide/#gone on public/index.html:3 "link"
/docs/lost.html on public/index.html:5 "link"
/docs/lost.png on public/s.css:2
/docs/lost.png on public/unlinked.html:3 "A, <b>"`))
	e2e.Equal(t, "requests", site.Asked(), "/elsewhere")

	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(d.Read("junit.xml")), &report); err != nil || len(report.Failures) != 4 {
		t.Errorf("junit.xml has the failures %q (error %v)", report.Failures, err)
	}

	for _, name := range []string{"index.html", "s.css", "unlinked.html"} {
		d.Write("public/"+name, "")
	}
	d.Run(0, args...)
}

func TestMarkdownFilesAreChecked(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	d.Write(".git/HEAD", "")
	d.Write("README.md", "# The `crawl` tool: it's here!\n\nTwice\n---\n## Twice\n[unchecked](lost.md)")
	d.Write("docs/a.md", "---\nlink: '[a](no)'\n---\n"+
		"[1](../README.md#the-crawl-tool-its-here) [2](/README.md#twice-1) [3](..) [4](#named)\n"+
		"`[no](no)` <a name=named></a>\n\n```\n[no](no)\n```\n\n"+
		"[The *end*](../README.md#end)\n![Logo][logo]\n\n<p>\n<img src=b.png>\n</p>\n\n[logo]: <a b.png>\n")
	d.Run(3, "-p", "check", "docs")
	e2e.Equal(t, "broken links", findings(t, d, "broken-links.jsonl"), `README.md#end on docs/a.md:11 "The end"
docs/a b.png on docs/a.md:12 "Logo"
docs/b.png on docs/a.md:15
`)
}

func TestRefusalsAreUnverifiedAndNotBroken(t *testing.T) {
	t.Parallel()
	other := e2e.NewSite(t, e2e.Pages{"/app": "<div id=root></div><script src=a.js></script>"})
	other.Handle("/challenge", e2e.Status(http.StatusServiceUnavailable, "Cf-Mitigated", "challenge"))
	other.Handle("/wait", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusServiceUnavailable)
		e2e.Serve("", "<p>Checking your browser</p>")(w, r)
	})
	other.Handle("/profile", e2e.Status(999))
	site, d := e2e.NewSite(t, e2e.Pages{"/": "<meta name=robots content=nofollow>" + e2e.Anchors("two"),
		"/two": e2e.Anchors(other.URL+"/challenge", other.URL+"/profile", other.URL+"/app#part",
			other.URL+"/wait", "/cdn-cgi/l/email-protection#1a"),
	}), e2e.NewDir(t)
	d.Run(0, "-p", "check", "--allow-private", site.URL).Says("Unverified")
	e2e.Equal(t, "unverified links", other.Lines(findings(t, d, "unverified-links.jsonl")), []string{
		`/app#part on ` + site.URL + `/two:3 "link"`,
		`/challenge on ` + site.URL + `/two:1 "link"`,
		`/profile on ` + site.URL + `/two:2 "link"`,
		`/wait on ` + site.URL + `/two:4 "link"`,
	})

	site.Set(e2e.Pages{"/two": `<meta property="og:image" content="{site}/card.png">` + e2e.Anchors("private")})
	site.Fail(http.StatusForbidden, "/private")
	d.Run(3, "-p", "check", "--allow-private", site.URL).Says("/card.png", "/private")
}
