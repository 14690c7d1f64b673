package refresh

import (
	"fmt"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// inTemplate puts content into a page whose menus have far more words than it.
func inTemplate(content string) string {
	var sideBar strings.Builder
	for i := range 12 {
		fmt.Fprintf(&sideBar, "<li>%s</li>", subject(10+i))
	}
	return menu + "<main>" + content + "</main><aside><ul>" + sideBar.String() + "</ul></aside>"
}

func TestOneNoticeInTheSitesTemplateIsSuspect(t *testing.T) {
	t.Parallel()
	var list string
	for i := range 12 {
		list += fmt.Sprintf("<li><a href=/a/%d>%s</a></li>", i%2, subject(i))
	}
	for reason, notice := range map[string]string{
		"not available":      "<h1>Down for maintenance</h1><a href=/a/0>Latest</a>",
		"shows a login page": "<h1>Anmelden</h1><form><input type=password></form>",
		"gives neither":      "<p>Wir sind bald wieder da.</p>",
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			site, d := start(t, e2e.Pages{"/": inTemplate(list), "/a/0": article(0, subject(0)), "/a/1": article(1, subject(1))})
			d.Run(0, "-p", "markdown", site.URL)
			before := outputs(d)
			site.Set(e2e.Pages{"/": inTemplate(notice)})
			d.Run(3, "-p", "markdown", "--prune", site.URL).Says("1 suspect", reason)
			e2e.Equal(t, "outputs", outputs(d), before)
		})
	}
}

func TestNoticesAreFoundHoweverFewOrFarApart(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]struct{ length, step int }{"two of two": {2, 1}, "three far apart": {241, 120}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, d := start(t, nil)
			for i := range list.length {
				site.Set(e2e.Pages{fmt.Sprint("/", i): article(i, subject(i%25))})
			}
			d.Write("urls.txt", site.List("/%d", list.length))
			d.Run(0, "-p", "download", "urls.txt")
			before := d.Tree("files")
			for i := 0; i < list.length; i += list.step {
				site.Set(e2e.Pages{fmt.Sprint("/", i): "<h1>Pause</h1>"})
			}
			d.Run(3, "-p", "download", "--refresh", "urls.txt")
			site.Set(e2e.Pages{"/0": article(0, subject(0))}) // the rest are no longer many, and still suspect
			d.Run(3, "-p", "download", "urls.txt")
			e2e.Equal(t, "files", d.Tree("files"), before)
		})
	}
}

func TestNewSettingsDoNotAdoptANotice(t *testing.T) {
	t.Parallel()
	site, d := newspaper(t)
	d.Run(0, "-p", "markdown", site.URL)
	for i := range articles {
		site.Set(e2e.Pages{fmt.Sprint("/a/", i): menu + "<h1>Pause</h1>"})
	}
	d.Run(3, "-p", "markdown", "--drop", "h1", site.URL).Says("8 suspect")
}

func TestErrorsSentAsDataReplaceNoFile(t *testing.T) {
	t.Parallel()
	for _, mediaType := range []string{"application/pdf", "application/json"} {
		site, d := start(t, nil)
		d.Write("urls.txt", site.List("/%d", 3))
		for i := range 3 {
			site.Handle(fmt.Sprint("/", i), e2e.Serve(mediaType, strings.Repeat(subject(i), 9)))
		}
		d.Run(0, "-p", "download", "urls.txt")
		for i := range 3 {
			site.Handle(fmt.Sprint("/", i), e2e.Serve("application/json", fmt.Sprintf(`{"error":"no","id":"7f3a9%d"}`, i)))
		}
		d.Run(3, "-p", "download", "--refresh", "urls.txt").Says("3 suspect")
	}
}

func TestOrdinaryPagesAreNoLoginsOrChallenges(t *testing.T) {
	t.Parallel()
	const topBar = "<div><a href=/>Home</a> | <a href=/>Log in</a></div>"
	site, d := start(t, e2e.Pages{
		"/":         e2e.Anchors("download", "jane.doe", "main.go", "contact"),
		"/download": topBar + "<h1>Download</h1>",
		"/contact":  "<form><textarea></textarea><label>I'm not a robot</label></form>",
	})
	for _, path := range []string{"/jane.doe", "/main.go"} {
		site.Handle(path, html(topBar+"<aside><input type=password></aside><h1>"+path[1:]+"</h1>"))
	}
	d.Run(0, site.URL)
}

func TestGetRefusesALoginPageInPlaceOfAFile(t *testing.T) {
	t.Parallel()
	site, d := start(t, nil)
	site.Handle("/report.pdf", html("<form><input type=password></form>"))
	d.Run(3, "get", site.URL+"/report.pdf").Says("login page")
}

func TestARunThatStopsAtItsLimitStillFallsShort(t *testing.T) {
	t.Parallel()
	site, d := newspaper(t)
	d.Write("urls.txt", site.List("/f/%d.pdf", articles))
	d.Run(0, "-p", "download", "urls.txt")
	site.Handle("/f/0.pdf", html("<h1>Pause</h1>"))
	d.Run(3, "-p", "download", "--refresh", "--max-pages", "2", "urls.txt").Says("1 suspect")
}

func TestAListThatShrinksToAFewLinesIsNoNotice(t *testing.T) {
	t.Parallel()
	list := func(length int) (text string) {
		for i := range length {
			text += fmt.Sprintf("<p>Berth %d</p>", i)
		}
		return inTemplate(fmt.Sprintf("%s<p>%d results</p>", text, length))
	}
	site, d := start(t, e2e.Pages{"/": list(300), "/a/0": article(0, subject(0))})
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/": list(3)})
	d.Run(0, "--refresh", site.URL).Says("1 changed")
}

func TestAProductThatIsOutOfStockIsNoNotice(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{"/": subject(0) + "<p>In stock, and with you by tomorrow at noon"})
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/": subject(0) + "<p>Temporarily unavailable"})
	d.Run(0, "--refresh", site.URL).Says("1 changed")
}
