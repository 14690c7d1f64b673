package browser

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIsShell(t *testing.T) {
	const (
		app  = `<script type="module" src="/app.js"></script>`
		menu = `<nav><a href="/">Home</a> <a href="/about">About this site and its makers</a></nav>`
	)
	prose := "<p>" + strings.Repeat("Some words of prose. ", 20) + "</p>"
	for page, want := range map[string]bool{
		app + `<div id="root"></div>`: true,
		`<DIV ID=app>Loading…</DIV><noscript>` + prose + `</noscript>` + menu + app:              true,
		app + menu + `<app-root></app-root>` + prose:                                             true,
		app + menu + `<main><h1>Title</h1><article><div class="x"></div></article></main>`:       true,
		app + `<main><article><div class="Skeleton"></div></article>` + prose + prose + prose:    true,
		app + `<main><article></article><aside>` + prose + prose + `</aside></main>`:             true,
		app + menu + `<h1>Products</h1><div class="grid-skeleton"></div>`:                        true,
		app + menu + `<div id="app"><h1>{{ title }}</h1></div>`:                                  true,
		app + `<title>A long title, which is not shown</title><canvas></canvas>`:                 true,
		menu + `<ul id="list"></ul><script>list.innerHTML = "<li>" + items</script>`:             true,
		`<p>One moment, you are being taken there.</p><script>location.replace("/b")</script>`:   true,
		`<div id="root"></div><!-- ` + app + ` -->`:                                              false,
		`<div id="root"></div><script type="application/ld+json">{}</script>`:                    false,
		app + `<div id="root"><h1>Hello</h1></div>` + menu:                                       false,
		app + `<div data-id="root" title="a > b"></div>` + menu:                                  false,
		app + `<main><img src="a.jpg"></main>`:                                                   false,
		app + `<main>` + prose + `<div class="spinner"></div><article></article></main>`:         false,
		app + prose + prose + prose + `<div id="app"></div>`:                                     false,
		app + menu + `<h1>Search</h1><div id="results"></div>`:                                   false,
		`<meta http-equiv="refresh" content="0;URL=b"><script>location.replace("b")</script>`:    false,
		`<main>Loading…</main><div hidden id="S:0">` + prose + `</div><script>$RC("0")</script>`: false,
	} {
		if got := IsShell([]byte(page)); got != want {
			t.Errorf("got %t for %s", got, page)
		}
	}
}

func TestOnlyPagesWithScriptsAreShells(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<", "</", ">", "=", `"`, "'", " ", "/", "<!--", "-->", "<div", "</div>", " id=root", "<script", "</script", "a",
	})
	rapid.Check(t, func(t *rapid.T) {
		page := []byte(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))
		if IsShell(page) && !HasScripts(page) {
			t.Fatalf("%s is a shell without scripts", page)
		}
	})
}
