package visible

import "golang.org/x/net/html/atom"

// Size counts the bytes of a node's text, without white space. Bytes suit every script: a Chinese character has three,
// and says about as much as three letters.
type Size struct {
	// Text is all of the text.
	Text int32
	// Links is the part inside links.
	Links int32
	// Prose is the part in code blocks, and outside links in blocks as long as a sentence.
	Prose int32
	// LinkCount is the number of links.
	LinkCount int32
}

// sentence is the least text that makes a block prose.
const sentence = 60

// Features is a set of things that a node is or contains.
type Features uint16

// The features.
const (
	Blocks Features = 1 << iota
	Headings
	CodeBlocks
	Tables
	HeaderCells
	Lists // or quotations
	Pictures
	Links
	Fields   // of a form, to type in
	Controls // buttons, boxes to tick and their labels
)

// Has reports whether the node is or contains any of the features.
func (n *Node) Has(features Features) bool { return n.Holds&features != 0 }

// Measure sets Size and Holds for n and all below it, leaving out what is cut.
func (n *Node) Measure() { n.measure(false) }

// measure returns the size of the text that belongs to the block round n, and not to a block inside n.
func (n *Node) measure(inLink bool) (loose Size) {
	n.Holds = n.ownFeatures()
	inLink = inLink || n.Has(Links)
	loose.Text = countNonSpace(n.Text)
	if inLink {
		loose.Links = loose.Text
	}
	n.Size = loose
	if n.Has(Links) {
		n.Size.LinkCount = 1
	}
	n.Paragraphs = false
	for child := range n.Children() {
		inner := child.measure(inLink)
		loose.Text += inner.Text
		loose.Links += inner.Links
		n.Size.Text += child.Size.Text
		n.Size.Links += child.Size.Links
		n.Size.Prose += child.Size.Prose
		n.Size.LinkCount += child.Size.LinkCount
		n.Holds |= child.Holds
		n.Paragraphs = n.Paragraphs || (child.Tag == atom.P && child.Sentences)
	}
	if !n.IsBlock() {
		return loose
	}
	plain := loose.Text - loose.Links
	n.Sentences = plain >= sentence && plain > loose.Links/2
	if n.Sentences || n.Kind == Code {
		n.Size.Prose += plain
	}
	return Size{}
}

func (n *Node) ownFeatures() Features {
	switch n.Tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return Blocks | Headings
	case atom.Table:
		return Blocks | Tables
	case atom.Th:
		return Blocks | HeaderCells
	case atom.Ul, atom.Ol, atom.Dl, atom.Blockquote:
		return Blocks | Lists
	case atom.Img:
		return Pictures
	case atom.Textarea:
		return Fields
	case atom.Input:
		if kind := n.Attr("type"); kind != "checkbox" && kind != "radio" {
			return Fields
		}
		return Controls
	case atom.Button, atom.Label:
		return Controls
	case atom.A:
		if n.Attr("href") != "" {
			return Links
		}
	}
	switch {
	case n.Kind == Code:
		return Blocks | CodeBlocks
	case n.IsBlock():
		return Blocks
	}
	return 0
}

func countNonSpace(text string) (count int32) {
	for i := range len(text) {
		if text[i] > ' ' {
			count++
		}
	}
	return count
}
