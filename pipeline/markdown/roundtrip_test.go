package markdown_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"example.com/crawl/pipeline/markdown"
)

// generator makes random pages out of text that looks like Markdown and HTML.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) repeat(most int, part func() string) string {
	var out strings.Builder
	for range 1 + g.IntN(most) {
		out.WriteString(part())
	}
	return out.String()
}

func (g generator) text() string {
	return html.EscapeString(g.repeat(4, func() string {
		return g.pick("tide", "a", "b", "1", "12.", "3)", " ", " ", " ", "\n", "\u00a0", "潮", "「", "」", "：", "。", "é", "€",
			"*", "**", "_", "__", "`", "```", "~", "~~", "#", "-", "---", "+", "=", ">", "<", "<b>", "<!--", "[", "]", "[x]",
			"(", ")", "](u)", "!", "&", "&amp;", "&#35;", ";", `\`, "|", ":", ":-", ".", ",", `"`, "$", "<a@b.c>", "    ")
	}))
}

func (g generator) inline(depth int, inLink bool) string {
	return g.repeat(3, func() string {
		tag := g.pick("", "", "", "", "strong", "em", "strong", "em", "del", "code", "a", "br", "span", "sup")
		switch {
		case tag == "" || depth == 0 || (tag == "a" && inLink):
			return g.text()
		case tag == "br":
			return "<br>"
		case tag == "code":
			return "<code>" + g.text() + "</code>"
		case tag == "a":
			return `<a href="/` + g.pick("a", "b(1)", "c_d*e", "f?g&amp;copy;") + `">` + g.inline(depth-1, true) + "</a>"
		}
		return "<" + tag + ">" + g.inline(depth-1, inLink) + "</" + tag + ">"
	})
}

func (g generator) blocks(depth int) string {
	return g.repeat(3, func() string {
		switch tag := g.pick("p", "p", "h2", "pre", "ul", "ol", "blockquote", "table", "div"); {
		case tag == "pre":
			return "<pre>x" + g.text() + "\n  " + g.text() + "x</pre>"
		case tag == "table":
			cell := func() string { return "<td>" + g.inline(2, false) + "</td>" }
			return "<table><tr><th>a<th>b<tr>" + cell() + cell() + "</table>"
		case tag == "h2":
			return "<h2>" + g.inline(2, false) + "</h2>"
		case tag == "p" || depth == 0:
			return "<p>" + g.inline(3, false) + "</p>"
		case tag == "ul" || tag == "ol":
			item := func() string { return "<li>" + g.inline(1, false) + g.blocks(depth-1) + "</li>" }
			return "<" + tag + g.pick("", " start=7") + ">" + g.repeat(2, item) + "</" + tag + ">"
		default:
			return "<" + tag + ">" + g.blocks(depth-1) + "</" + tag + ">"
		}
	})
}

// reading is what a reader gets from a page.
type reading struct {
	words string
	// marked has each letter and digit with the elements that it is in.
	marked []string
	code   []string
}

func read(t *testing.T, page string) reading {
	t.Helper()
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var r reading
	var text strings.Builder
	var walk func(n *html.Node, marks []string)
	walk = func(n *html.Node, marks []string) {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
			for _, c := range n.Data {
				if unicode.IsLetter(c) || unicode.IsDigit(c) {
					r.marked = append(r.marked, fmt.Sprint(string(c), slices.Sorted(slices.Values(marks))))
				}
			}
			return
		}
		start := text.Len()
		switch n.Data {
		case "strong", "em", "del", "a", "sup", "code":
			if !slices.Contains(marks, n.Data) && n.Parent.Data != "pre" {
				marks = append(slices.Clip(marks), n.Data)
			}
		case "span":
		case "li", "blockquote", "h2", "td", "pre":
			marks = append(slices.Clip(marks), n.Data)
			fallthrough
		default:
			text.WriteString(" ")
			start++
			defer text.WriteString(" ")
		}
		for child := range n.ChildNodes() {
			walk(child, marks)
		}
		if n.Data == "pre" {
			r.code = append(r.code, trimLines(strings.ReplaceAll(text.String()[start:], "\u00a0", " ")))
		}
	}
	walk(doc, nil)
	r.words = strings.Join(strings.Fields(text.String()), " ")
	return r
}

func trimLines(code string) string {
	var lines []string
	for line := range strings.Lines(code) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

func TestAnotherParserGetsThePageBack(t *testing.T) {
	parser := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(renderer.WithUnsafe()),
	)
	converter, err := markdown.NewConverter([]string{"body"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(1500) {
		page := generator{rand.New(rand.NewPCG(seed, 1))}.blocks(int(seed % 3))
		doc, _, err := converter.Convert(newPage(page))
		if err != nil {
			t.Fatal(err)
		}
		var back bytes.Buffer
		if err := parser.Convert(doc.Body, &back); err != nil {
			t.Fatal(err)
		}
		want, got := read(t, page), read(t, back.String())
		if got.words != want.words || !slices.Equal(got.marked, want.marked) || !slices.Equal(got.code, want.code) {
			t.Fatalf("seed %d\npage: %q\nMarkdown: %q\nread back: %q\ngot  %q\nwant %q", seed, page, doc.Body, &back, got, want)
		}
	}
}
