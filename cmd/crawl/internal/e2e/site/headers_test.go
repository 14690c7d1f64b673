package site_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestRequestsSayWhatTheyExpectAndWhereTheyComeFrom(t *testing.T) {
	t.Parallel()
	var headers sync.Map // by path
	record := func(w http.ResponseWriter, r *http.Request) {
		headers.Store(r.URL.Path, r.Header.Clone())
		e2e.Echo(w, r)
	}
	cdn := e2e.NewServer(t, e2e.Routes{"/moved.png": e2e.Redirect("/landed.png"), "*": record})
	picture := func(name string) string { return `<img src="` + cdn.URL + "/" + name + `.png">` }
	s := e2e.NewServer(t, e2e.Routes{
		"/": e2e.Serve("text/html", `<link rel=stylesheet href=a.css><a href=next></a><a href=meta></a><a href=header></a>`+
			picture("plain")+picture("moved")+`<a href=elements></a>`),
		"/elements": e2e.Serve("text/html", `<a href=rel rel="noopener NoReferrer"></a><a href=rel></a>`+
			`<a href=origin referrerpolicy=origin></a><a href=unknown referrerpolicy=soon></a>`+
			`<picture><source srcset=source.png><img src=img.png referrerpolicy=no-referrer></picture><img src=after.png>`),
		"/meta":   e2e.Serve("text/html", `<meta name=referrer content=no-referrer>`+picture("meta")),
		"/header": e2e.Serve("text/html", `<img src=own.png>`+picture("header"), "Referrer-Policy", "same-origin"),
		"*":       record,
	})
	e2e.NewDir(t).Run(0, "--allow-private", s.URL+"/?secret=1")
	for path, want := range map[string]struct{ accept, referer string }{
		"/next":       {"text/html,", s.URL + "/?secret=1"},
		"/a.css":      {"text/css,", s.URL + "/?secret=1"},
		"/plain.png":  {"image/", s.URL + "/"},
		"/landed.png": {"image/", s.URL + "/"},
		"/meta.png":   {"image/", ""},
		"/header.png": {"image/", ""},
		"/rel":        {"text/html,", ""},
		"/origin":     {"text/html,", s.URL + "/"},
		"/unknown":    {"text/html,", s.URL + "/elements"},
		"/source.png": {"image/", ""},
		"/img.png":    {"image/", ""},
		"/after.png":  {"image/", s.URL + "/elements"},
		"/own.png":    {"image/", s.URL + "/header"},
	} {
		value, _ := headers.Load(path)
		got, _ := value.(http.Header)
		if !strings.HasPrefix(got.Get("Accept"), want.accept) || got.Get("Referer") != want.referer {
			t.Errorf("%s was asked for with %v", path, got)
		}
	}
}
