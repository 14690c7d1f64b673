package links

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/fetch/weburl"
)

func TestScanFindsWhatScriptsAndOtherSitesLoad(t *testing.T) {
	for _, c := range []example{
		{`<img src=a data-src=b.png data-srcset="c.png 2x"><img data-src="{{x}}.png" data-lazy=true>`, "a:a a:b.png a:c.png"},
		{`<div data-bg=a.jpg data-src=no.png><p data-bg="rgba(0,0,0,.5)">`, "a:a.jpg"},
		{`<meta property="og:image" content=a><meta name=twitter:image content=b>`, "v:a v:b"},
		{`<link rel="https://api.w.org/" href=a><link rel=alternate type=application/json+oembed href=b>`, ""},
		{`<script type=module>import a from "./a.js"; import "b"</script><script>import "./no.js"</script>`, "a:./a.js"},
		{`<script type=importmap>{"imports":{"/a":"/a.js","b/":"/b/"}}</script>`, "a:/a.js"},
		{`<meta http-equiv=refresh content="900;url=a">`, "r:a"},
		{`<script>window.location.replace("v2/" + location.hash)</script>`, "w:v2/"},
		{`<script>if (de) location = "de/"; else location = "en/"</script>`, "w:de/ w:en/"},
		{`<body onload="location.href='v2/'">`, "w:v2/"},
		{`<script>function leave() { location = "/bye" }; if (location == "a") {}</script>`, ""},
		{`<script>location = "/m/"</script>` + strings.Repeat("A real page. ", 50), ""},
	} {
		page, err := new(Scanner).ScanHTML(document(c.body))
		if err != nil || describe(page) != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.body, describe(page), err, c.want)
		}
	}
}

func TestScanScript(t *testing.T) {
	page, err := new(Scanner).ScanScript(document(`import{a as b}from"./a.js";import * as c from '../b.js'
		// import "./no.js"
		const quote = /["']/, half = a / 2, text = 'import "./no.js"'; /* from "./no.js" */
		export * from "/c.js"; import "https://b.test/d.js"; import("./no.js"); Array.from("./no.js")`))
	if want := "a:./a.js a:../b.js a:/c.js a:https://b.test/d.js"; err != nil || describe(page) != want {
		t.Errorf("got %s, %v", describe(page), err)
	}
}

func TestLinesAndLabels(t *testing.T) {
	var s Scanner
	page, _ := s.ScanHTML(document("<a href=a> Fish &amp;\n <b>chips</b> </a>no\n<a\nhref=b><img alt=Caf\xe9 src=c></a>" +
		"<link rel=next href=d>no<a href=e title=no>cut"))
	var got []string
	for i := range page.Refs {
		got = append(got, fmt.Sprint(s.Line(&page.Refs[i]), " ", s.Label(&page.Refs[i])))
	}
	if diff := cmp.Diff([]string{"1 Fish & chips", "4 Café", "4 Café", "4 ", "4 cut"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestIsListing(t *testing.T) {
	for body, want := range map[string]bool{
		`<title>Index of /pub</title>`:                    true,
		`<title>Directory listing for /pub/</title>`:      true,
		`<title>Files</title><a href="?C=N&amp;O=D">Name`: true,
		`<title>Index of authors</title><a href="?a">`:    false,

		`<title>Mirror</title><h1>Index of /pub/</h1>`:                 true,
		`<title>Central Repository: pub</title><a href="a/">a/</a>`:    true,
		`<title>Files within pub/</title><a href="/pub/a%20b">a b</a>`: true,
		`<title>Our town: pub</title><a href="menu.pdf">The menu</a>`:  false,

		`<title>Index of /r/books</title>` + strings.Repeat("A fine read. ", 99): false,
	} {
		var s Scanner
		_, err := s.ScanHTML(Document{URL: weburl.Trusted("http://a.test/pub/"), Body: []byte(body)})
		if err != nil || s.IsListing() != want {
			t.Errorf("%s: want %v (error %v)", body, want, err)
		}
	}
}

func TestALongBaseIsRefused(t *testing.T) {
	base := "/" + strings.Repeat("b", 16000) + "/"
	_, err := new(Scanner).ScanHTML(document(`<base href=` + base + `>` + strings.Repeat("<a href=a>", 2000)))
	feed := `<feed xml:base="` + base + `">` + strings.Repeat(`<entry><link href="a"/></entry>`, 2000) + `</feed>`
	errFeed := ScanFeed(strings.NewReader(feed), document("").URL, func(Entry) {})
	if !errors.Is(err, ErrExpandsTooFar) || !errors.Is(errFeed, ErrExpandsTooFar) {
		t.Errorf("got %v and %v", err, errFeed)
	}
}

func TestRewrittenPagesWorkFromDisk(t *testing.T) {
	byName := func(u weburl.URL, _ string) string { return path.Base(u.Path()) }
	for _, c := range []struct {
		doc  Document
		want string
	}{
		{Document{Body: []byte(`<!doctype html><meta charset=latin1>é`), Charset: "utf-8"},
			`<!doctype html><meta charset="utf-8"/>é`},
		{Document{Body: []byte("<html><head></head>\xe9"), Charset: "latin1"},
			"<html><head><meta charset=\"windows-1252\"/></head>\xe9"},
		{Document{Body: []byte(`<meta charset=UTF8>é`), Charset: "utf-8"}, `<meta charset=UTF8>é`},
		{Document{Body: []byte(`<p>plain`), Charset: "utf-8"}, `<p>plain`},
		{Document{Body: []byte(`<meta http-equiv=Content-Security-Policy content="img-src 'self'"><p>`)}, `<p>`},
		{Document{Body: []byte(`<img class="a lazyload" src="data:," data-src="/b.png">`)},
			`<img src="b.png" class="a lazyloaded"  data-src="b.png">`},
		{Document{Body: []byte(`<script type=module>import "/a.js"</script>`)},
			`<script type=module>import "./a.js"</script>`},
		{Document{Body: []byte(`<script src=/a.js>x</script ><p onclick=f() id=a>`), Rendered: true}, `<p  id=a>`},
	} {
		c.doc.URL = document("").URL
		got, err := new(Scanner).RewriteHTML(c.doc, byName)
		if err != nil || string(got) != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.doc.Body, got, err, c.want)
		}
	}
	css := Document{URL: document("").URL, Body: []byte(`@charset "latin1";/*é*/`), Charset: "utf-8"}
	if got, err := new(Scanner).RewriteCSS(css, byName); err != nil || string(got) != `@charset "utf-8";/*é*/` {
		t.Errorf("got %s, %v", got, err)
	}
}
