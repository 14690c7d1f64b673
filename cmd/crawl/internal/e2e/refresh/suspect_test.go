package refresh

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

const (
	articles = 8
	menu     = `<nav><a href=/>Home</a> <a href=/a/0>Latest news from the harbour office</a></nav>`
)

func article(i int, words string) string {
	return fmt.Sprintf("%s<main><h1>Article %d</h1><p>%s</p></main>", menu, i, words)
}

// subject returns words that only one article has.
func subject(i int) (words string) {
	for word := range 20 {
		words += fmt.Sprintf("%c%c%c ", 'a'+i, 'a'+word, 'z'-i)
	}
	return words
}

// newspaper serves an index with articles and PDFs.
func newspaper(t *testing.T) (*e2e.Server, *e2e.Dir) {
	pages := e2e.Pages{"/": "<h1>Index</h1>"}
	for i := range articles {
		pages["/"] += e2e.Anchors(fmt.Sprint("/a/", i), fmt.Sprintf("/f/%d.pdf", i))
		pages[fmt.Sprint("/a/", i)], pages[fmt.Sprintf("/f/%d.pdf", i)] = article(i, subject(i)), fmt.Sprint("%PDF-", i)
	}
	return start(t, pages)
}

func html(body string) http.HandlerFunc { return e2e.Serve("text/html", body) }

func TestSuspectAnswersReplaceNothing(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct {
		profile, paths, reason string
		answer                 func(i int, path string) http.HandlerFunc
	}{
		"files turn into pages": {"site", "/f/%d.pdf", "is now a page", func(i int, _ string) http.HandlerFunc {
			return e2e.Serve("application/pdf", "<!DOCTYPE html>"+subject(i))
		}},
		"files arrive empty": {"site", "/f/%d.pdf", "empty", func(int, string) http.HandlerFunc {
			return e2e.Serve("application/pdf", "")
		}},
		"files become one placeholder": {"site", "/f/%d.pdf", "the same content", func(int, string) http.HandlerFunc {
			return e2e.Serve("application/json", `{"error": "unauthorised"}`)
		}},
		"a notice quotes the URL": {"site", "/a/%d", "the same content", func(i int, path string) http.HandlerFunc {
			return html(fmt.Sprintf("%s<h1>Members only</h1>Join to read %s. Request 7f3a9%d", menu, path, i))
		}},
		"a notice differs in a word": {"markdown", "/a/%d", "the same content", func(i int, _ string) http.HandlerFunc {
			return html(fmt.Sprintf("%s<main><h1>Busy</h1><p>You are number %d in line. %s</main>", menu, i, subject(20)))
		}},
		"a notice keeps each title": {"markdown", "/a/%d", "the same content", func(i int, _ string) http.HandlerFunc {
			return html(fmt.Sprintf("<title>Article %d</title>%s", i, article(i, "Nur für Abonnenten.")))
		}},
		"pages land on one": {"p.yaml", "/a/%d", "now lead to", func(_ int, path string) http.HandlerFunc {
			return e2e.Redirect("/?from=" + url.QueryEscape(path))
		}},
		"pages leave for a login elsewhere": {"p.yaml", "/a/%d", "login page", func(int, string) http.HandlerFunc {
			return e2e.Redirect("http://127.0.0.1:9/sso/start")
		}},
		"pages stop giving": {"p.yaml", "/a/%d", "gives neither", func(i int, _ string) http.HandlerFunc {
			return html(subject(i + 10))
		}},
		"pages become data": {"p.yaml", "/a/%d", "make nothing of", func(i int, _ string) http.HandlerFunc {
			return e2e.Serve("application/x-error", subject(i))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, d := newspaper(t)
			args := []string{"-p", fault.profile, "--max-failures", "100%", "--exclude", "*?from=*", site.URL}
			d.Run(0, args...)
			before := outputs(d)
			for i := 1; i < articles; i++ {
				path := fmt.Sprintf(fault.paths, i)
				site.Handle(path, fault.answer(i, path))
			}
			d.Run(3, append(args, "--prune")...).Says("7 suspect", fault.reason, "--accept-changes")
			d.Run(3, args...)
			e2e.Equal(t, "outputs", outputs(d), before)
			e2e.Equal(t, "changes", d.Read("changes.tsv"), "")

			d.Run(0, append(args, "--accept-changes")...)
			for _, line := range d.Manifest() {
				if line.Cause == "suspect" {
					t.Errorf("%s is still suspect", line.URL)
				}
			}
		})
	}
}

func TestRealChangesNeedNoFlag(t *testing.T) {
	t.Parallel()
	for name, edition := range map[string]func(i int) string{
		"new articles":   func(i int) string { return article(i, subject(i+10)) },
		"a banner":       func(i int) string { return "<p>Scheduled maintenance on Sunday</p>" + article(i, subject(i)) },
		"a word in each": func(i int) string { return article(i, subject(i)+"updated") },
		"a redesign": func(i int) string {
			return strings.Repeat(subject(20)+subject(21)+subject(22), 2) + article(i, subject(i))
		},
	} {
		for _, profile := range []string{"site", "markdown"} {
			t.Run(name+"/"+profile, func(t *testing.T) {
				t.Parallel()
				site, d := newspaper(t)
				d.Run(0, "-p", profile, site.URL)
				for i := range articles {
					site.Set(e2e.Pages{fmt.Sprint("/a/", i): edition(i)})
				}
				site.Set(e2e.Pages{"/": "<h1>Shorter</h1>" + e2e.Anchors("/a/0", "/a/1", "/a/2", "/a/3", "/a/4", "/a/5")})
				d.Run(0, "-p", profile, "--refresh", site.URL)
				e2e.Equal(t, "what became of a dropped article", d.Manifest()[site.URL+"/a/7"].Change, "gone")
			})
		}
	}
}

func TestAFirstRunIsNotDoneAtALoginOrAChallenge(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{
		"/":         e2e.Anchors("report.pdf", "members", "wall", "captchas"),
		"/portal":   "<title>Portal</title><form><input name=u><input type=PASSWORD></form>",
		"/wall":     "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>",
		"/captchas": "<h1>Are you human?</h1>" + strings.Repeat("An essay on why sites ask. ", 30),
	})
	site.Handle("/report.pdf", e2e.Redirect("/portal"))
	site.Handle("/members", e2e.Redirect("/portal"))
	d.Run(3, site.URL)
	e2e.Equal(t, "outcomes", site.Outcomes(d), map[string]string{
		"/": "done", "/portal": "done", "/members": "done", "/captchas": "done", "/report.pdf": "suspect", "/wall": "suspect",
	})

	site.Set(e2e.Pages{"/report.pdf": "%PDF", "/wall": "<h1>Welcome</h1>"})
	d.Run(0, site.URL)
	d.Saved(site.URL+"/report.pdf", "%PDF")
}

func TestOnePageThatTurnsIntoALoginIsSuspect(t *testing.T) {
	t.Parallel()
	site, d := newspaper(t)
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/a/3": menu + "<form><input type=password></form>"})
	d.Run(3, "--refresh", site.URL).Says("1 suspect", "shows a login page")
}
