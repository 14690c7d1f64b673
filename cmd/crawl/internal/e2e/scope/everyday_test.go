package scope

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestASignedInCrawlDoesNoHarm(t *testing.T) {
	t.Parallel()
	const harmless = "/ /blog/how-to-delete-a-branch /go"
	site := e2e.NewSite(t, e2e.Pages{"*": "", "/": `<a href=/x><i></i></a><a href=/x>Log out</a><img src=/logout>` +
		e2e.Anchors("/post.php?action=trash", "/a?_wpnonce=1f", "/go", "/blog/how-to-delete-a-branch")})
	site.Handle("/go", e2e.Redirect("/users/7/delete"))
	for _, credential := range [][]string{
		{"--cookies", "c.txt", site.URL},
		{"-H", "Authorization: Bearer a", site.URL},
		{"list.txt"},
	} {
		d := e2e.NewDir(t)
		d.Write("c.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\ts\t1\n")
		d.Write("list.txt", strings.Replace(site.URL, "//", "//ann:tide@", 1))
		// The second run gets a 304, and has only the saved links to go by.
		for _, again := range []string{"--refresh=false", "--refresh"} {
			d.Run(0, append(credential, "--files", "none", again)...)
			e2e.Equal(t, "requests with "+credential[0], site.Asked(), harmless)
		}
		d.Ended(site.URL+"/x", "skipped unsafe-link", "signs out", "--follow-unsafe")
	}
	const all = "/ /a?_wpnonce=1f /blog/how-to-delete-a-branch /go /logout /post.php?action=trash /users/7/delete /x"
	for _, args := range [][]string{{site.URL}, {"--user", "ann:tide", "--follow-unsafe", site.URL}} {
		e2e.NewDir(t).Run(0, args...)
		e2e.Equal(t, "requests", site.Asked(), all)
	}
}

func TestAcceptTakesLinkedFilesAndIdlePatternsAreNamed(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{
		"/docs/": e2e.Anchors("/uploads/a.pdf", "/blog/", "/b.zip", "c?view=print"), "/uploads/a.pdf": "%PDF-1.4",
	}), e2e.NewDir(t)
	run := d.Run(0, "--accept", "*.pdf", "--accept", "*.pfd", "--exclude", "*print*", "--exclude", "/prvate/*",
		site.URL+"/docs/").Says(`"*.pfd" never matched`, `"/prvate/*" never matched`)
	e2e.Equal(t, "idle patterns", strings.Count(run.Stdout, "never matched"), 2)
	e2e.Equal(t, "whether the report names them", strings.Contains(d.Read("report.html"), "/prvate/*"), true)
	e2e.Equal(t, "requests", site.Asked(), "/docs/ /uploads/a.pdf")
	d.Saved(site.URL+"/uploads/a.pdf", "%PDF-1.4")
}

func TestAnOpenDirectoryGivesOnlyItsFiles(t *testing.T) {
	t.Parallel()
	listing := func(names ...string) string {
		return "<title>Index of /pub</title><img src=/icons/a.gif>" + e2e.Anchors(append(names, "?C=N;O=D", "/")...)
	}
	site, d := e2e.NewSite(t, e2e.Pages{
		"/pub/": listing("events/1989/01/"), "/pub/events/1989/01/": listing("talk.txt"),
		"/pub/events/1989/01/talk.txt": "talk",
	}), e2e.NewDir(t)
	for _, again := range []string{"--refresh=false", "--refresh"} {
		d.Run(0, again, site.URL+"/pub/")
		e2e.Equal(t, "requests", site.Asked(), "/pub/ /pub/events/1989/01/ /pub/events/1989/01/talk.txt")
		e2e.Equal(t, "files", len(d.Tree("files")), 1)
	}
}

func TestFilterVariantsEnd(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/item": "an item"}), e2e.NewDir(t)
	site.Handle("/", func(w http.ResponseWriter, r *http.Request) {
		with := func(name, value string) string {
			query := maps.Clone(r.URL.Query())
			query.Set(name, value)
			return "/?" + query.Encode()
		}
		page := len(r.URL.Query().Get("page"))
		links := []string{with("page", strings.Repeat("1", min(page+1, 3))), fmt.Sprint("/item?id=", page)}
		for _, name := range []string{"sort", "state", "label", "owner", "type"} {
			links = append(links, with(name, "a"), with(name, "b"), with(name, "c"))
		}
		e2e.Links(links...)(w, r)
	})
	d.Run(0, site.URL)
	e2e.Equal(t, "items", len(site.Hits("/item")), 4)
	if asked := len(site.Targets()); asked > 250 { // of 4,096
		t.Errorf("%d URLs were asked for", asked)
	}
}

func TestPagesThatOnlyShowAPictureAreKept(t *testing.T) {
	t.Parallel()
	const pages = 110
	site, d := e2e.NewSite(t, e2e.Pages{}), e2e.NewDir(t)
	site.Handle("/", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Query().Get("page"))
		e2e.Serve("text/html", fmt.Sprintf(`<img src="/%d.png"><a href="?page=%d">Next</a>`, n, min(n+1, pages)))(w, r)
	})
	d.Run(0, "--assets=false", site.URL)
	e2e.Equal(t, "requests for the last page", len(site.Hits(fmt.Sprint("/?page=", pages))), 1)
}

func TestASeedIsCrawledWhereItForwards(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/meta/":   `<meta http-equiv=refresh content="0; url=../v2/">`,
		"/script/": `<script>location.replace("/v2/")</script>`,
		"/timer/":  `<meta http-equiv=refresh content="900; url=../v2/">`,
		"/v2/":     e2e.Anchors("a", "/blog/"), "/v2/a": "",
	})
	site.SetWith("/header/", "Refresh", "0;url=/v2/", "")
	for seed, more := range map[string]string{
		"/meta/": " /v2/ /v2/a", "/script/": " /v2/ /v2/a", "/header/": " /v2/ /v2/a", "/timer/": "",
	} {
		e2e.NewDir(t).Run(0, site.URL+seed)
		e2e.Equal(t, "requests", site.Asked(), seed+more)
	}
}
