// Package refresh tests refreshing, pruning and changed settings through the built command.
package refresh

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

const scraper = "extends: scrape\nextract: [{name: h, each: h1, fields: {text: {}}}]\n"

func page(heading string, refs ...string) string {
	return "<h1>" + heading + "</h1>" + e2e.Anchors(refs...)
}

func library() e2e.Pages {
	return e2e.Pages{
		"/":    page("home", "hub", "same", "edited", "deleted", "unlinked"),
		"/hub": page("hub", "leaf", "same", "unlinked"), "/leaf": page("leaf"),
		"/same": page("same"), "/edited": page("before", "same"), "/deleted": page("deleted"), "/unlinked": page("unlinked"),
	}
}

// outputs returns what a job has made, without the files that describe it.
func outputs(d *e2e.Dir) map[string]string {
	tree := map[string]string{}
	for _, folder := range []string{"files", "mirror", "markdown", "items", "images", "dataset"} {
		if _, err := os.Stat(filepath.Join(d.Path, e2e.Out, folder)); err != nil {
			continue
		}
		for name, sum := range d.Tree(folder) {
			if folder != "dataset" || strings.HasSuffix(name, ".jpg") { // its statistics hold times
				tree[folder+"/"+name] = sum
			}
		}
	}
	return tree
}

func start(t *testing.T, pages e2e.Pages) (*e2e.Server, *e2e.Dir) {
	t.Helper()
	return e2e.NewSite(t, pages), newDir(t)
}

func newDir(t *testing.T) *e2e.Dir {
	t.Helper()
	d := e2e.NewDir(t)
	d.Write("p.yaml", scraper)
	return d
}

func TestRefreshAndPruneEqualAFreshCrawl(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"site", "mirror", "markdown", "p.yaml"} {
		t.Run(profile, func(t *testing.T) {
			site, d := start(t, library())
			d.Run(0, "-p", profile, site.URL)
			before := outputs(d)
			site.Sent()
			d.Run(0, "-p", profile, site.URL).Says("already complete", "--refresh")
			d.Run(0, "-p", profile, "--refresh", site.URL).Says("7 unchanged")
			e2e.Equal(t, "bodies", site.Sent(), "")
			e2e.Equal(t, "outputs", outputs(d), before)

			site.Set(e2e.Pages{
				"/": page("home", "hub", "same", "edited", "deleted"), "/hub": page("hub", "leaf"), "/edited": page("after", "new"),
				"/new": page("new"),
			})
			site.Fail(http.StatusNotFound, "/deleted")
			code := 3
			if profile == "mirror" { // where a dead link is the site's own
				code = 0
			}
			d.Run(code, "-p", profile, "--refresh", site.URL)
			e2e.Equal(t, "bodies", site.Sent(), "/ /edited /hub /new")
			changes := []string{
				"changed\t/", "changed\t/edited", "changed\t/hub", "gone\t/deleted", "gone\t/unlinked", "new\t/new",
			}
			if profile == "p.yaml" { // whose items, the headings, are the same on two of the pages
				changes = slices.Concat(changes[1:2], changes[3:])
			}
			e2e.Equal(t, "changes", site.Lines(d.Read("changes.tsv")), changes)
			after := outputs(d)
			for name := range before {
				if after[name] == "" {
					t.Errorf("%s was deleted without --prune", name)
				}
			}

			d.Run(code, "-p", profile, "--prune", site.URL)
			fresh := newDir(t)
			fresh.Run(code, "-p", profile, site.URL)
			e2e.Equal(t, "outputs", outputs(d), outputs(fresh))

			site.Set(library())
			d.Run(0, "-p", profile, "--prune", site.URL)
			e2e.Equal(t, "outputs once all is as it was", outputs(d), before)
		})
	}
}

func TestRefreshOfLists(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"download", "images", "dataset --dataset-format files --allow-private"} {
		t.Run(profile, func(t *testing.T) {
			site, d := start(t,
				e2e.Pages{"/a.png": e2e.Picture(8, 8), "/b.png": e2e.Picture(9, 9), "/c.png": e2e.Picture(10, 10)})
			args := append(strings.Fields("-p "+profile), site.URL+"/a.png", site.URL+"/b.png", site.URL+"/c.png")
			d.Run(0, args...)
			site.Sent()
			site.Set(e2e.Pages{"/b.png": e2e.Picture(40, 20)})
			site.Fail(http.StatusGone, "/c.png")
			d.Run(3, append(args, "--prune")...).Says("0 new, 1 changed, 1 unchanged, 1 gone")
			e2e.Equal(t, "bodies", site.Sent(), "/b.png")
			fresh := newDir(t)
			fresh.Run(3, args...)
			e2e.Equal(t, "outputs", outputs(d), outputs(fresh))
		})
	}
}

// A folder and its index.html share one file, and still do when both change.
func TestTwinsAndRedirectsInARefresh(t *testing.T) {
	t.Parallel()
	home := page("home", "index.html", "old", "new")
	site, d := start(t, e2e.Pages{"/": home, "/index.html": home, "/old": page("old"), "/new": page("new")})
	d.Start("-p", "mirror", "--max-pages", "1", site.URL).Wait() // so that the folder holds the name
	d.Run(0, "-p", "mirror", site.URL)
	site.Set(e2e.Pages{"/": home + "more", "/index.html": home + "more"})
	site.Handle("/old", e2e.Redirect("/new"))
	d.Start("-p", "mirror", "--prune", "--max-pages", "1", site.URL).Wait()
	d.Run(0, "-p", "mirror", "--prune", site.URL)
	fresh := newDir(t)
	fresh.Run(0, "-p", "mirror", site.URL)
	e2e.Equal(t, "outputs", outputs(d), outputs(fresh))
}

func TestFailedRefreshDestroysNothing(t *testing.T) {
	t.Parallel()
	all := slices.Collect(maps.Keys(library()))
	for name, fault := range map[string]func(*e2e.Server){
		"server down":       func(s *e2e.Server) { s.Close() },
		"every page denied": func(s *e2e.Server) { s.Fail(http.StatusForbidden, all...) },
		"every page absent": func(s *e2e.Server) { s.Fail(http.StatusNotFound, all...) },
		"robots.txt fails":  func(s *e2e.Server) { s.Fail(http.StatusInternalServerError, "/robots.txt") },
		"robots.txt bars":   func(s *e2e.Server) { s.Set(e2e.Pages{"/robots.txt": "User-agent: *\nDisallow: /"}) },
		"hub fails":         func(s *e2e.Server) { s.Fail(http.StatusInternalServerError, "/hub") },
		"hub cut short": func(s *e2e.Server) {
			s.Handle("/hub", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				w.Header().Set("Content-Length", "99")
			})
		},
	} {
		for _, profile := range []string{"mirror", "p.yaml"} {
			t.Run(name+"/"+profile, func(t *testing.T) {
				t.Parallel()
				site, d := start(t, library())
				d.Run(0, "-p", profile, site.URL)
				before := outputs(d)
				fault(site)
				d.Run(3, "-p", profile, "--prune", "--retries", "0", site.URL)
				e2e.Equal(t, "outputs", outputs(d), before)
			})
		}
	}
}

func TestPruningMostOfAJobIsRefused(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/": page("closed for maintenance", "same")})
	for range 2 {
		d.Run(3, "--prune", site.URL).Says("nothing was pruned", "5 of 7", "--prune-most")
		e2e.Equal(t, "files", len(d.Tree("files")), 7)
	}
	d.Run(0, "--prune-most", site.URL)
	e2e.Equal(t, "files", len(d.Tree("files")), 2)
}

// The page on record as leading to /unlinked drops it, while another that leads to it cannot be read.
func TestFailedHubSheltersWhatOthersFoundFirst(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/": page("home", "hub")})
	site.Fail(http.StatusForbidden, "/hub")
	d.Run(3, "--prune", site.URL)
	e2e.Equal(t, "the page", d.Read(d.Manifest()[site.URL+"/unlinked"].Path), page("unlinked"))
}

func TestItemsReturnWithTheirPage(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	d.Run(0, "-p", "p.yaml", site.URL)
	before := outputs(d)
	site.Fail(http.StatusNotFound, "/hub")
	d.Run(3, "-p", "p.yaml", "--refresh", site.URL)
	e2e.Equal(t, "items", strings.Count(d.Read("items/h.jsonl"), "\n"), 5)
	site.Set(library())
	d.Run(0, "-p", "p.yaml", "--refresh", site.URL)
	e2e.Equal(t, "outputs", outputs(d), before)
}

func TestWhatIsPrunedLeavesNoTrace(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{"/": page("home", "moved", "back"), "/moved": page("moved"), "/back": page("back")})
	d.Write("p.yaml", strings.Replace(scraper, "scrape", "site", 1))
	d.Run(0, "-p", "p.yaml", site.URL)
	site.Handle("/moved", e2e.Redirect("/"))
	d.Run(0, "-p", "p.yaml", "--refresh", site.URL)
	site.Set(e2e.Pages{"/": page("home")})
	d.Run(0, "-p", "p.yaml", "--prune", site.URL)
	e2e.Equal(t, "files", len(d.Tree("files")), 1)

	site.Set(e2e.Pages{"/": page("home", "moved", "back")})
	site.Fail(http.StatusForbidden, "/moved", "/back")
	d.Run(3, "-p", "p.yaml", "--refresh", site.URL)
	e2e.Equal(t, "items", site.Lines(d.Read("items/h.jsonl")), []string{`{"page_url":"/","text":"home"}`})
}

func TestInterruptedRefreshContinues(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	args := []string{"-p", "p.yaml", "--prune", site.URL}
	d.Run(0, args...)
	before := outputs(d)
	site.Set(e2e.Pages{"/": page("new home", "hub")})
	site.Asked()
	d.Start(append(args, "--max-pages", "1")...).Wait()
	e2e.Equal(t, "requests", site.Asked(), "/")
	reached := site.Stall("/hub")
	running := d.Start(args...)
	<-reached
	running.Kill()
	e2e.Equal(t, "outputs in mid-refresh", outputs(d), before)

	site.Set(e2e.Pages{"/hub": page("hub", "leaf")})
	d.Run(0, args...).Says("1 changed, 2 unchanged, 4 gone")
	e2e.Equal(t, "requests", site.Asked(), "/hub /hub /leaf")
	e2e.Equal(t, "items", site.Lines(d.Read("items/h.jsonl")),
		[]string{
			`{"page_url":"/","text":"new home"}`, `{"page_url":"/hub","text":"hub"}`, `{"page_url":"/leaf","text":"leaf"}`,
		})
}

func TestChangedSettingsReuseWhatIsKept(t *testing.T) {
	t.Parallel()
	const everything = "/ /deleted /edited /hub /leaf /same /unlinked"
	for _, c := range []struct{ first, then, asked string }{
		{"--depth 1", "--depth 2", "/leaf"},
		{"-p markdown --depth 1", "-p markdown", "/leaf"},
		{"--exclude */hub", "", "/hub /leaf"},
		{"--max-pages 1", "--exclude */hub --exclude */*ed", "/same"},
		{"", "--markdown", ""},
		{"", "--mirror", ""},
		{"", "-p kept.yaml", ""},
		{"--accept */leaf", "", "/ /deleted /edited /hub /same /unlinked"},
		{"-p p.yaml", "-p fewer.yaml", ""},
		{"-p p.yaml", "-p other.yaml", everything},
		{"-p p.yaml --accept */leaf", "-p p.yaml", everything},
	} {
		t.Run(c.first+" then "+c.then, func(t *testing.T) {
			t.Parallel()
			site, d := start(t, library())
			fresh := newDir(t)
			for _, dir := range []*e2e.Dir{d, fresh} {
				dir.Write("kept.yaml", strings.Replace(scraper, "scrape", "site", 1))
				dir.Write("fewer.yaml", strings.Replace(scraper, "each:", "min_items: 3, each:", 1))
				dir.Write("other.yaml", strings.Replace(scraper, "h1", "a", 1))
			}
			d.Start(append(strings.Fields(c.first), site.URL)...).Wait()
			site.Asked()
			d.Run(0, append(strings.Fields(c.then), site.URL)...)
			e2e.Equal(t, "requests", site.Asked(), c.asked)
			fresh.Run(0, append(strings.Fields(c.then), site.URL)...)
			e2e.Equal(t, "outputs", outputs(d), outputs(fresh))
			e2e.Equal(t, "outcomes", site.Outcomes(d), site.Outcomes(fresh))
		})
	}
}
