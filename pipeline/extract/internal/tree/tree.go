// Package tree parses HTML into the tree that golang.org/x/net/html builds, only sooner. The one difference is that
// the content of <noscript> is parsed too, since scripts are not run.
//
// Most pages close their tags in order. For those, the parsing algorithm of the HTML standard comes down to a stack,
// nodes can come from slabs and strings can point into the source. At the first thing that needs the standard's error
// recovery, that work is dropped and x/net/html parses the page.
package tree

import (
	"errors"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ErrTooComplex marks a page that would take unreasonable time or memory.
var ErrTooComplex = errors.New("the page nests elements more than 512 deep or leaves too many of them unclosed")

// Parse returns the document in src, which must be UTF-8. The tree keeps src alive.
//
// It refuses a page for which error recovery would make more than [MaxNodesFor] nodes.
func Parse(src string, memory *Memory) (*html.Node, error) {
	doc, noscripts := parseWellNested(src, memory)
	if doc == nil {
		if CountNodes([]byte(src)) > MaxNodesFor(len(src)) {
			return nil, ErrTooComplex
		}
		var err error
		doc, err = html.Parse(strings.NewReader(src))
		if err != nil {
			return nil, errors.Join(ErrTooComplex, err)
		}
		noscripts = dom.FindAllNodes(doc, func(n *html.Node) bool { return n.DataAtom == atom.Noscript && n.Namespace == "" })
	}
	for _, n := range noscripts {
		parseNoscript(n)
	}
	return doc, nil
}

// MaxNodesFor returns the most nodes that [Parse] makes of a page of this many bytes.
func MaxNodesFor(size int) int { return 50_000 + size }

// parseNoscript replaces the text of a <noscript> with the elements that it spells. Parsing the whole page with
// scripting off would do that too, but there a tracking pixel in the head moves the rest of the head into the body.
func parseNoscript(n *html.Node) {
	text := n.FirstChild
	if text == nil || CountNodes([]byte(text.Data)) > len(text.Data) { // that would pass MaxNodesFor
		return
	}
	children, err := parseInDiv(text.Data, html.ParseOptionEnableScripting(false))
	if err != nil {
		return // it nests too deeply, and stays text
	}
	n.RemoveChild(text)
	for _, child := range children {
		n.AppendChild(child)
	}
}

func parseInDiv(source string, options ...html.ParseOption) ([]*html.Node, error) {
	div := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	return html.ParseFragmentWithOptions(strings.NewReader(source), div, options...)
}
