package markdown_test

import (
	"strings"
	"testing"

	"example.com/crawl/pipeline/markdown"
)

// prose returns paragraphs that each start with the word.
func prose(word string, paragraphs int) string {
	sentence := word + strings.Repeat(" and the harbour office posts the tide table at dawn", 3)
	return strings.Repeat("<p>"+sentence+".</p>", paragraphs)
}

func links(word string, count int) string {
	return "<ul>" + strings.Repeat("<li><a href=/a>"+word+" of the harbour</a>", count) + "</ul>"
}

// Each page has the word KEEP wherever it has content, and the word DROP wherever it has something else.
func TestMainContent(t *testing.T) {
	const (
		article = `<meta property=article:published_time content=2021-03-04>`
		manual  = `<meta name=generator content="Docutils 0.19">`
	)
	text := "<h1>KEEP</h1>" + prose("KEEP", 6)
	for name, page := range map[string]string{
		"main":                  `<p>DROP<div role=main><h1>KEEP<a href=#t>¶</a></h1><p>KEEP</div><p>DROP`,
		"landmarks":             `<header>DROP</header><nav>DROP</nav><p>KEEP<p hidden>DROP</p><footer>DROP</footer>`,
		"navigation in main":    `<main><nav>` + links("DROP", 40) + `</nav><p>KEEP</main>`,
		"only a title":          `<main><nav>` + links("DROP", 3) + `</nav><h1>KEEP</h1></main>`,
		"only navigation":       `<h1>KEEP</h1><nav>` + links("KEEP", 3) + `</nav>`,
		"main holds little":     `<main><p>Welcome</main><div>` + text + `</div>`,
		"headline outside main": `<title>KEEP</title><h1>KEEP</h1><main>` + prose("KEEP", 2) + `</main>`,
		"names": text + `<div class=shareBar>DROP</div><div id=cookie-notice>` + prose("DROP", 1) +
			`</div>`,
		"misleading names": `<div class=sidebar-layout>` + prose("KEEP", 6) + `</div><div class="has-sidebar tag-ads">` +
			prose("KEEP", 2) + `</div><section id=cookies><h2>Cookies</h2>KEEP</section>`,
		"name in a sentence": `<p>` + strings.Repeat("Words ", 20) + `<span class=menu>KEEP</span>`,
		"comments":           article + text + `<div id=comments>` + prose("DROP", 20) + `</div>`,
		"thread": `<h1>KEEP</h1><p>KEEP</p>` +
			strings.Repeat(`<div class=comment>`+prose("KEEP", 1)+`</div>`, 4),
		"long first post": `<div class=first>` + text + `</div>` +
			strings.Repeat(`<div class=reply>`+prose("KEEP", 1)+`</div>`, 3),
		"beside the body": article + `<div><h1>KEEP</h1><div class=x>` + prose("KEEP", 1) + `</div><div class=y>` +
			prose("KEEP", 9) + `</div></div><div class=z>` + prose("DROP", 2) + `</div>`,
		"related": `<div>` +
			text + `<div><h2>You may also like DROP</h2><a href=/a>DROP this and that</a></div></div>`,
		"related, no box": `<div>` + text + `<h2>Ähnliche DROP</h2>` + links("DROP", 2) + prose("KEEP", 1) + `</div>`,
		"list of links": `<div>` + text + links("KEEP", 3) +
			`<h2>DROP</h2><div>` + links("DROP", 3) + `</div></div>`,
		"index":  `<h1>KEEP</h1>` + prose("KEEP", 3) + `<div>` + links("KEEP", 40) + `</div>`,
		"manual": manual + `<div>` + text + `</div><div class=toc>` + links("KEEP", 3) + `</div>`,
		"notes": `<div>` +
			text + `</div><aside class=footnote>KEEP</aside><blockquote>a<footer>KEEP</footer></blockquote>`,
		"dateline": `<h1>KEEP</h1>` + prose("KEEP", 1) +
			`<div>DROP <b class=post-date>May</b> <b class=author>Ann</b></div>`,
		"a menu of dishes": text + `<div class=menu>KEEP</div><div class=menu><a href=/a>DROP</a></div>`,
		"accordion":        `<h3><button>KEEP</button></h3><div hidden role=region>KEEP</div>`,
		"form":             text + `<form><label>DROP</label><input></form>`,
		"page in a form":   `<form>` + text + `</form>`,
		"cells":            text + `<table><tr><th>a<th class=share>KEEP<tr><td>b<td class=date>KEEP</table>`,
		"noscript": `<div id=app></div><noscript>` +
			text + `</noscript><noscript>DROP: enable JavaScript</noscript>`,
		"noscript beside": text + `<noscript>` + prose("DROP", 1) + `</noscript>`,
		"streamed": `<main><!--$?--><template id=B:0></template>DROP<!--$-->DROP<!--/$--><!--/$--> KEEP</main>` +
			`<div hidden id=S:1>KEEP <template id=P:2></template></div><div hidden id=S:2>KEEP</div>` +
			`<script>$RS("S:2","P:2");$RC("B:0","S:1")</script>`,
		"streamed into itself": `<body><template id=B:0></template><div hidden id=S:0>KEEP<template id=B:0></template></div>`,
	} {
		got := string(convert(t, page).Body)
		body := strings.TrimPrefix(page, "<title>KEEP</title>")
		if strings.Contains(got, "DROP") || strings.Count(got, "KEEP") != strings.Count(body, "KEEP") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFacts(t *testing.T) {
	type facts = markdown.FrontMatter
	for page, want := range map[string]facts{
		`<title>Tides | Harbour News</title>`:                                                  {Title: "Tides"},
		`<title>Port - Tides</title><meta property=og:site_name content=Port>`:                 {Title: "Tides"},
		`<title>Ebb - flow</title><meta property=og:site_name content=Port>`:                   {Title: "Ebb - flow"},
		`<title>Ebb - flow - Port</title><h1><a href=/>Port</a></h1><h2>Ebb – flow`:            {Title: "Ebb – flow"},
		`<title>Tides for the week - Notices - Port</title>`:                                   {Title: "Tides for the week"},
		`<h1><span class=sr-only>Collection: </span>Ropes</h1>`:                                {Title: "Ropes"},
		`<script type=application/ld+json>{"a":"b "c"","datePublished":"2021-03-04"}</script>`: {Date: "2021-03-04"},
		`<html lang=pt_br><link rel=canonical href=q><meta name=description content=D>`: {
			Language: "pt-BR", Canonical: "http://x/d/q", Description: "D",
		},
		`<script type=application/ld+json>{"@graph":[{"@type":["BlogPosting"],"author":[{"@id":"a"}],"headline":"H",
			"datePublished":"2021-03-04T23:30:00-08:00"},{"@id":"a","name":"Ann"}]}</script>`: {
			Title: "H", Author: "Ann", Date: "2021-03-04",
		},
		"<script type=application/ld+json>//<![CDATA[\n{\"headline\":\"H\",\"author\":\"Ann\"}\n//]]></script>": {
			Title: "H", Author: "Ann",
		},
		`<script type="Application/LD+JSON"><!-- [{"headline":"H"}]; --></script>`: {
			Title: "H",
		},
		`<h1>H</h1><p class=byline>By <a>Ann</a>, March 4th, 2021`: {Title: "H", Author: "Ann", Date: "2021-03-04"},
		`<h1>H</h1><p>4. März 2021`:                                {Title: "H", Date: "2021-03-04"},
		`<h1>H</h1><time>2021年3月4日</time>`:                         {Title: "H", Date: "2021-03-04"},
		`<h1>H</h1><time>03/04/2021</time>`:                        {Title: "H"},
		`<h1>H</h1><time datetime=2021-02-30></time>`:              {Title: "H"},
		`<header><time>2021-03-04</time></header><h1>H</h1><p>x`:   {Title: "H"},
	} {
		want.Source = "http://x/d/p"
		if got := convert(t, page).FrontMatter; got != want {
			t.Errorf("%s:\ngot  %+v\nwant %+v", page, got, want)
		}
	}
}
