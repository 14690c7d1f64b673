// Package check tests link checking through the built command.
package check

import (
	"net/http"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestBrokenLinksAreListedWithTheirPages(t *testing.T) {
	t.Parallel()
	other := e2e.NewSite(t, e2e.Pages{"/fine": "<p id=far>" + e2e.Anchors("/not-followed")})
	site, d := e2e.NewSite(t, e2e.Pages{
		"/": `<link rel=stylesheet href=s.css><link rel=sitemap href=m.xml><p id=here>` + e2e.Anchors(
			"a#é", "a#%C3%A9", "a#named", "a#top", "a#1-2", "a#nowhere", "#here", "#absent", "lost", "moved", "old#named",
			"stub#x", "mailto:a@b", "http://a b/", other.URL+"/fine#far", other.URL+"/fine#gone", other.URL+"/lost"),
		"/a": `<meta charset=utf-8><h1 id=é></h1><a name=named></a><i id=1></i><i id=2></i><img src=lost.png>` +
			e2e.Anchors("lost"),
		"/stub":  `<meta http-equiv=refresh content="0;url=a">`,
		"/s.css": `p{background:url(lost.png)}`,
		"/m.xml": `<urlset><url><loc>{site}/listed</loc></url></urlset>`,
	}), e2e.NewDir(t)
	site.Handle("/moved", e2e.Redirect("/void"))
	site.Handle("/old", e2e.Redirect("/a"))
	want := site.Lines(`
/#absent on /:8 "link"
/a#nowhere on /:6 "link"
/listed on /m.xml
/lost on /:9 "link"
/lost on /a:1 "link"
/lost.png on /a:1
/lost.png on /s.css:1
/moved on /:10 "link"
http://a b/ on /:14 "link"
` + other.URL + `/fine#gone on /:16 "link"
` + other.URL + `/lost on /:17 "link"`)
	for range 2 { // each run asks afresh
		d.Run(3, "-p", "check", "--allow-private", site.URL).Says("9 links", "on "+site.URL+"/s.css")
		e2e.Equal(t, "broken links", site.Lines(findings(t, d, "broken-links.jsonl")), want)
		const line = `{"url":"/a#nowhere","reason":"the page has no such anchor","pages":["/"],` +
			`"sources":[{"page":"/","line":6,"text":"link"}]}`
		e2e.Equal(t, "the second line", site.Lines(d.Read("broken-links.jsonl"))[1], line)
		e2e.Equal(t, "outside requests", other.Asked(), "/fine /lost")
	}
	for name := range d.Tree("") {
		if strings.HasPrefix(name, "files/") {
			t.Errorf("saved %s", name)
		}
	}
}

func TestExitCodeFollowsTheSite(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, nil), e2e.NewDir(t)
	for _, c := range []struct {
		link string
		code int
	}{{"#absent", 3}, {"#", 0}, {"lost", 3}, {"/", 0}, {"http://[/", 3}, {"tel:1", 0}} {
		site.Set(e2e.Pages{"/": e2e.Anchors(c.link)})
		d.Run(c.code, "-p", "check", site.URL)
		e2e.Equal(t, "whether "+c.link+" is listed", d.Read("broken-links.jsonl") != "", c.code != 0)
	}
}

func TestRateLimitIsNotBroken(t *testing.T) {
	t.Parallel()
	busy := e2e.NewSite(t, nil)
	busy.Handle("/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors(busy.URL + "/page")}), e2e.NewDir(t)
	d.Run(0, "-p", "check", "--allow-private", site.URL)
	e2e.Equal(t, "outcome", busy.Outcomes(d)["/page"], "rate-limited")
}

func TestAStoppedCheckFailsForWhatItHasFound(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/": e2e.Anchors("/lost", "/a"), "/a": e2e.Anchors("/b"), "/b": e2e.Anchors("/c"), "/c": "",
	})
	e2e.NewDir(t).Run(3, "-p", "check", "--max-pages", "3", site.URL).Says("1 link led nowhere")
}
