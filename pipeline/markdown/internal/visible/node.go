// Package visible builds a tree of what a reader sees on a page. The page's own tree is shared with other steps and
// must not change; this one is private, so parts of it can be cut.
//
// Scripts, controls and hidden elements are left out. A code block or a formula is one leaf, whatever its markup.
// Streamed blocks are moved to their places, and each tab's label stands before its panel.
package visible

import (
	"iter"
	"math"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Kind says what a Node is.
type Kind uint8

// The kinds of node. Only Inline, Block and TabLabel nodes have children.
const (
	Text Kind = iota
	Inline
	Block
	TabLabel
	Code
	Formula
	DisplayFormula
)

// Node is an element, a text, a code block or a formula.
type Node struct {
	// Source is the node of the page that this one was made from.
	Source *html.Node
	Parent *Node
	// Text is the content of a leaf: words, code or TeX.
	Text string
	// Size and Holds describe the node with all below it, as of the last [Node.Measure].
	Size  Size
	Holds Features
	// Tag is the element's name. It is 0 for a leaf and for a custom element.
	Tag  atom.Atom
	Kind Kind
	// Sentences is true for a block whose own text is prose, and Paragraphs for one with a <p> of prose directly in it.
	Sentences, Paragraphs bool
	// Cut hides the node from every walk. Clear it to bring the node back.
	Cut bool

	first, next *Node
}

// Children yields the children that are not cut.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := n.first; child != nil; child = child.next {
			if !child.Cut && !yield(child) {
				return
			}
		}
	}
}

// Walk calls visit for each node below n in page order. It goes below a node only if visit returns true.
func (n *Node) Walk(visit func(*Node) bool) {
	for child := n.first; child != nil; child = child.next {
		if !child.Cut && visit(child) {
			child.Walk(visit)
		}
	}
}

// Outermost returns the wanted nodes below n that are not inside another wanted node.
func (n *Node) Outermost(wanted func(*Node) bool) []*Node {
	return n.appendOutermost(nil, wanted, math.MaxInt)
}

// nearest is Outermost for the first few levels below root.
func nearest(root *Node, wanted func(*Node) bool) []*Node {
	const levels = 4
	return root.appendOutermost(nil, wanted, levels)
}

func (n *Node) appendOutermost(found []*Node, wanted func(*Node) bool, levels int) []*Node {
	for child := range n.Children() {
		if wanted(child) {
			found = append(found, child)
		} else if levels > 1 {
			found = child.appendOutermost(found, wanted, levels-1)
		}
	}
	return found
}

// ParentBlock returns the nearest block above n.
func (n *Node) ParentBlock() *Node {
	block := n.Parent
	for !block.IsBlock() {
		block = block.Parent
	}
	return block
}

// Next returns the next sibling that is neither cut nor white space, or nil.
func (n *Node) Next() *Node {
	next := n.next
	for next != nil && (next.Cut || next.IsSpace()) {
		next = next.next
	}
	return next
}

// IsSpace reports whether the node is a text of only white space.
func (n *Node) IsSpace() bool { return n.Kind == Text && strings.TrimSpace(n.Text) == "" }

// IsBlock reports whether the node starts a new line.
func (n *Node) IsBlock() bool { return n.Kind != Text && n.Kind != Inline && n.Kind != Formula }

// Attr returns the value of an attribute of the node's element, or "".
func (n *Node) Attr(key string) string { return dom.Attr(n.Source, key) }

// HeadingLevel returns 1 to 6 for a heading, and 0 for any other node.
func (n *Node) HeadingLevel() int {
	switch n.Tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Source.Data[1] - '0')
	}
	return 0
}

// Line returns the words of the node and all below it, on one line.
func (n *Node) Line() string {
	var text strings.Builder
	n.writeText(&text)
	return dom.OneLine(text.String())
}

func (n *Node) writeText(text *strings.Builder) {
	separate := n.IsBlock() || n.Tag == atom.Br
	if separate {
		text.WriteByte(' ')
	}
	text.WriteString(n.Text)
	for child := range n.Children() {
		child.writeText(text)
	}
	if separate {
		text.WriteByte(' ')
	}
}

func isBlockTag(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Html,
		atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary,
		atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}
