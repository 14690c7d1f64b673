package markdown_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/net/html"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown"
)

func newPage(body string) *extract.Page {
	return &extract.Page{URL: weburl.Trusted("http://x/d/p"), Body: []byte(body)}
}

func convert(t *testing.T, page string) *markdown.Document {
	t.Helper()
	doc, _, err := new(markdown.Converter).Convert(newPage(page))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// sample is a page and its Markdown, in which ' stands for a backquote.
type sample struct{ name, html, want string }

func check(t *testing.T, samples []sample) {
	t.Helper()
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			got := strings.TrimSuffix(string(convert(t, s.html).Body), "\n")
			if want := strings.ReplaceAll(s.want, "'", "`"); got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func TestSelectors(t *testing.T) {
	const page = `<title>T</title><nav class=a>one <i class=a>two</i></nav><main>three <b>four</b></main><p class=b>five`
	for _, c := range []struct {
		content, drop, matched []string
		want                   string
	}{
		{[]string{".b", ".a"}, nil, []string{".b", ".a"}, "one *two*\n\nfive\n"},
		{[]string{"nav"}, []string{"i", "u"}, []string{"nav", "i"}, "one\n"},
		{[]string{".missing"}, []string{"b"}, []string{"b"}, "three\n"},
	} {
		converter, err := markdown.NewConverter(c.content, c.drop)
		if err != nil {
			t.Fatal(err)
		}
		doc, matched, err := converter.Convert(newPage(page))
		if err != nil || string(doc.Body) != c.want || !slices.Equal(matched, c.matched) || doc.Title != "T" {
			t.Errorf("%v without %v: got %+v, %v, %v", c.content, c.drop, doc, matched, err)
		}
	}
	if _, err := markdown.NewConverter(nil, []string{"a["}); err == nil {
		t.Error("a broken selector was accepted")
	}
}

func TestFrontMatterStaysText(t *testing.T) {
	const title = `a: "b" \ #c --- é <img src=x onerror=y()> [d](javascript:e)`
	doc := convert(t, "<title>"+html.EscapeString(title)+"\x1b\n</title>x")
	file := doc.Bytes()
	if strings.Contains(string(file), "<") || strings.Contains(string(file), "](") {
		t.Errorf("a tag or link is live in %s", file)
	}
	var got struct{ Title, Source string }
	front, _, _ := strings.Cut(string(file), "\n---\n")
	if err := yaml.Unmarshal([]byte(front), &got); err != nil || got.Title != title || got.Source != "http://x/d/p" {
		t.Errorf("YAML reads %+v, %v", got, err)
	}
	if back, err := markdown.Parse(file); err != nil || back.Title != title || string(back.Body) != "x\n" {
		t.Errorf("Parse reads %+v, %v", back, err)
	}
}

func TestPassThrough(t *testing.T) {
	for _, c := range []struct{ path, mediaType, body, title, want string }{
		{"/a.txt", "text/plain", "1 < 2\r\n  *so*\x1b\r\n", "a.txt", "1 < 2\n  *so*\n"},
		{"/a.txt", "text/plain", "<script>x</script>", "a.txt", "```\n<script>x</script>\n```\n"},
		{"/a", "text/markdown", "# Tides\n\n`<b>` <http://x/>\n", "Tides", "# Tides\n\n`<b>` <http://x/>\n"},
		{"/a.md", "text/plain", "a <img src=x>\n\n<p>\n\n    <i>", "a.md", "a &lt;img src=x>\n\n&lt;p>\n\n    <i>\n"},
		{"/a", "text/markdown", "---\ntitle: 'T'\n---\nx", "T", "---\ntitle: 'T'\n---\nx\n"},
		{"/a", "text/markdown", "<p>\n~~~\n\n~~~\n<b>\n~~~", "a", "```\n<p>\n~~~\n\n~~~\n<b>\n~~~\n```\n"},
	} {
		page := &extract.Page{URL: weburl.Trusted("http://x" + c.path), Body: []byte(c.body)}
		doc := markdown.PassThrough(page, c.mediaType)
		if doc.Title != c.title || string(doc.Body) != c.want {
			t.Errorf("%q: got %q, %q", c.body, doc.Title, doc.Body)
		}
	}
}

func TestMarkdownFarLargerThanItsPageIsRefused(t *testing.T) {
	base := `<base href="/` + strings.Repeat("a", 4000) + `/">`
	for name, page := range map[string]string{
		"links":         base + strings.Repeat("<a href=1>x</a> ", 2000),
		"pictures":      base + strings.Repeat("<img src=1>", 2000),
		"links upwards": base + strings.Repeat("<a href=../1>x</a>", 2000),
		"indented code": strings.Repeat("<ol start=100000000><li>", 16) + "<pre>" + strings.Repeat("x\n", 40_000),
		"table spans":   strings.Repeat("<table><tr><th colspan=999>a<th>b</table>", 1000),
	} {
		if _, _, err := new(markdown.Converter).Convert(newPage(page)); !errors.Is(err, markdown.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheSharedTreeIsLeftAlone(t *testing.T) {
	page := newPage(`<body><nav>n</nav><b><a href=a> x </a></b><template id=B:0></template><div hidden id=S:0>s</div>`)
	doc, _ := page.Document()
	var before, after strings.Builder
	_ = html.Render(&before, doc)
	if _, _, err := new(markdown.Converter).Convert(page); err != nil {
		t.Fatal(err)
	}
	_ = html.Render(&after, doc)
	if before.String() != after.String() {
		t.Errorf("%s became %s", &before, &after)
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(`<main><table><tr><th>a<td colspan=2><pre>b</pre></table><dl><dt><a href=a><h1>c</h1></a><dd><li><img src=d>`)
	f.Add(`<div role=tablist><b role=tab>a</b></div><p role=tabpanel>$$\a$$<math><mroot><mi>x</mroot></math>`)
	f.Fuzz(func(t *testing.T, body string) {
		doc, _, err := new(markdown.Converter).Convert(newPage(body))
		if err != nil {
			return
		}
		if back, err := markdown.Parse(doc.Bytes()); err != nil || string(back.Body) != string(doc.Body) {
			t.Errorf("%q does not read back: %v", doc.Bytes(), err)
		}
	})
}
