package tree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func sameTree(a, b *html.Node) bool {
	if a.Type != b.Type || a.Data != b.Data || a.DataAtom != b.DataAtom || a.Namespace != b.Namespace ||
		!slices.Equal(a.Attr, b.Attr) {
		return false
	}
	var previous *html.Node
	x, y := a.FirstChild, b.FirstChild
	for ; x != nil && y != nil; previous, x, y = x, x.NextSibling, y.NextSibling {
		if x.Parent != a || x.PrevSibling != previous || !sameTree(x, y) {
			return false
		}
	}
	return x == nil && y == nil && a.LastChild == previous
}

// agrees fails the test unless the builder declines src or builds what x/net/html builds.
func agrees(t *testing.T, src string) (accepted bool) {
	t.Helper()
	got, _ := parseWellNested(src, new(Memory))
	if got == nil {
		return false
	}
	if want, err := html.Parse(strings.NewReader(src)); err != nil || !sameTree(got, want) {
		t.Fatalf("trees differ (error %v) for %.600q", err, src)
	}
	return true
}

var wellNestedPages = []string{
	"<!DOCTYPE html>\r\n<html><head><title>a</title></head>\r\n" +
		"<body class=x>a < b &amp; c\r\n</body>\n<!--x--></html>\n<!--y-->",
	`<?xml version="1.0"?><!DOCTYPE html PUBLIC "a" "b"> <!--c--><html a> <head> <meta/></head> <!--d--> <body>`,
	`<title>a &lt; <b></title><noscript><link></noscript> <script>x</script><body>`,
	`<body><ul><li>a<li><p>b<ul><li>c</ul></ul><dl><dt>a<dd>b</dl><p>a<div>b</div></p>`,
	`<body><table> <tr><td>a<td><p>b<tr><th>c</table><pre>` + "\n\nx</pre>",
	`<body><A HREF="?a=1&copy=2&amp;b&lt;" hidden>x</A><br/><script>if (a</b) x</script>`,
	`<body><svg viewbox="0 0 1 1"><title>t</title><path d="M0"/></svg><select><option>a</option></select>`,
}

func TestWellNestedPagesNeedNoFallback(t *testing.T) {
	for _, src := range wellNestedPages {
		if !agrees(t, src) {
			t.Errorf("declined %q", src)
		}
	}
}

func FuzzAgrees(f *testing.F) {
	for _, src := range wellNestedPages {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) { agrees(t, src) })
}

// TestRandomMarkupAgrees grows each page by random pieces, keeping those that leave it well nested, and so reaches deep
// into what the builder accepts.
func TestRandomMarkupAgrees(t *testing.T) {
	names := strings.Fields(`a address applet area article aside b base basefont bgsound big blockquote body br button
		caption center code col colgroup datalist dd desc details dialog dir div dl dt em embed fieldset figcaption figure
		font footer foreignObject form frame frameset g h1 h2 head header hgroup hr html i iframe image img input isindex
		keygen label legend li link listing main marquee math menu menuitem meta nav nobr noembed noframes noscript object ol
		optgroup option p param plaintext pre rb rp rt rtc ruby script search section select selectedcontent source span
		style summary svg table tbody td template textarea tfoot th thead title tr track ul wbr xmp my-tag`)
	common := strings.Fields("table tr td li ul p span b a div dd dl select option caption")
	texts := []string{"x", " ", "\n", "\r\n", "&#10;", "&#13;", "&#0;", "&lt", "< ", "<script><!--<script>",
		"<!--a--!>", "<a", "<!--c&amp;-->", "<!---->", "<!-->", "<!--a--->", "</>"}
	attrs := []string{"", "", "", "", "/", " a", " a=b/", ` A="&amp;" b='&not=1'`, " a a=1",
		` type="hidden"`, " a = b", ` a="b"c`, " selected",
		" =a", " a=", " a/b", ` "a'<=É`, ` class="x"`}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var piece func() string
	piece = func() string {
		name := pick(names)
		if random.IntN(2) == 0 {
			name = pick(common)
		}
		switch random.IntN(7) {
		case 0:
			return pick(texts)
		case 1, 2:
			return "</" + name + ">"
		case 3:
			return "<" + name + ">" + piece() + "</" + name + ">"
		case 4:
			return "<svg>" + piece() + "</svg>"
		}
		return "<" + name + pick(attrs) + ">"
	}
	for range 300 {
		src := pick([]string{"", "<!doctype html>", piece(), piece() + piece()}) + "<body>"
		for range 50 {
			if longer := src + piece(); agrees(t, longer) {
				src = longer
			}
		}
	}
}

func TestRandomHeadsAgree(t *testing.T) {
	pieces := strings.Split(`<!doctype html>|<!DOCTYPE x SYSTEM "y">|<?xml?>|<![CDATA[a]]>|</>|<!--c-->|<html>|<html a/>|`+
		`<head>|<head a/>|</head>|</html>|</body>|</p>|<meta a=b>|<base>|<link/>|<title>&amp;</title>|<title/>|</title>|`+
		"<style></style>|<script>a</script>|<noscript><p></noscript>|<template>|<p>|x| |\n|&#10;|<body a>", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		head := ""
		for range 16 {
			if longer := head + pieces[random.IntN(len(pieces))]; agrees(t, longer+"<body><p>x") {
				head = longer
			}
		}
	}
}

func TestManualsAgree(t *testing.T) {
	paths, _ := filepath.Glob("/usr/share/doc/p*/html/*/a*.html")
	more, _ := filepath.Glob("/usr/share/doc/p*/html/app-p*.html")
	paths = append(paths, more...)
	if len(paths) == 0 {
		t.Skip("Debian's Python and PostgreSQL manuals are not installed")
	}
	for _, path := range paths[:min(len(paths), 25)] {
		src, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		agrees(t, string(src))
	}
}

func TestTooComplex(t *testing.T) {
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	for name, src := range map[string]string{
		"deep":     "<body>" + strings.Repeat("<div>", 100_000),
		"reopened": "<body><p>" + unclosed.String() + strings.Repeat("<p>x", 100_000),
	} {
		if _, err := Parse(src, new(Memory)); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := Parse("<table>"+strings.Repeat("<tr><td><font size=2><b>x", 20_000), new(Memory)); err != nil {
		t.Errorf("an old-fashioned table: %v", err)
	}
}

func TestRecycledMemoryHoldsNothingOfAnEarlierTree(t *testing.T) {
	var pool Pool
	for _, src := range append([]string{"<body>" + strings.Repeat("<p a=b c=d>x</p>", 1000)}, wellNestedPages...) {
		memory := pool.NewMemory()
		got, _ := parseWellNested(src, &memory)
		if want, _ := parseWellNested(src, new(Memory)); !sameTree(got, want) {
			t.Errorf("trees differ for %.600q", src)
		}
		memory.Free()
	}
}
