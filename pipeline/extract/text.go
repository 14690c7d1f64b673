package extract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// visibleText returns the text in n as a reader sees it: without scripts, with one space for each run of white space
// and between blocks, and with preformatted text as it is. forNumber keeps the cents of "19<sup>99</sup>" from
// running into the digits before them.
func visibleText(n *html.Node, forNumber bool) string {
	w := textWriter{forNumber: forNumber}
	verbatim := false
	for a := n; a != nil && !verbatim; a = a.Parent {
		verbatim = a.DataAtom == atom.Pre || a.DataAtom == atom.Textarea || a.DataAtom == atom.Script
	}
	if n.Type != html.ElementNode && n.Type != html.DocumentNode {
		w.write(n.Data, verbatim)
	}
	w.children(n, verbatim)
	return strings.Trim(string(w.text), "\n")
}

type textWriter struct {
	text      []byte
	gap       bool // a space is due before the next word
	forNumber bool
}

func (w *textWriter) children(parent *html.Node, verbatim bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			w.write(n.Data, verbatim)
			continue
		case n.Type != html.ElementNode:
			continue
		}
		separates := false
		switch n.DataAtom {
		case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Iframe:
			continue
		case atom.Br:
			w.write("\n", verbatim)
		case atom.Sup:
			last, _ := utf8.DecodeLastRune(w.text)
			w.gap = w.gap || (w.forNumber && unicode.IsDigit(last))
		case atom.Td, atom.Th, atom.Option, atom.Title, atom.Caption, atom.Summary:
			separates = true
		default:
			separates = !verbatim && dom.NameIsBlockNode(n.Data)
		}
		w.gap = w.gap || separates
		w.children(n, verbatim || n.DataAtom == atom.Pre)
		w.gap = w.gap || separates
	}
}

func (w *textWriter) write(s string, verbatim bool) {
	w.text = slices.Grow(w.text, len(s))
	for _, c := range s {
		if !verbatim && unicode.IsSpace(c) {
			w.gap = true
			continue
		}
		if w.gap && len(w.text) > 0 {
			w.text = append(w.text, ' ')
		}
		w.text, w.gap = utf8.AppendRune(w.text, c), false
	}
}
