package tree

import (
	"bytes"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

// CountNodes estimates the elements, attributes, texts and comments in the tree of src, without building it.
//
// That includes the elements that error recovery adds. The parser copies every unclosed formatting element, such as
// <b>, into each later block, so a few kilobytes can ask for millions of nodes.
func CountNodes(src []byte) int {
	c := counter{src: src, Tokenizer: markup.NewTokenizer(src)}
	for {
		textStart := c.Position()
		kind := c.Next()
		if c.Start > textStart {
			c.nodes++
		}
		switch kind {
		case markup.EndOfDocument:
			return c.nodes
		case markup.StartTag:
			c.startTag()
		case markup.EndTag:
			c.endTag()
		default:
			c.nodes++
		}
	}
}

type counter struct {
	markup.Tokenizer
	src    []byte
	nodes  int
	merged int // the nodes of <html> and <body> tags

	unclosed map[atom.Atom][]formattingTag // innermost last
	alike    map[string]int                // how many unclosed tags are written this way
	copied   int                           // the nodes that go into each new block
}

// formattingTag is the start tag of an element that the parser would copy.
type formattingTag struct {
	written string
	nodes   int
}

// maxAlike is how many identical unclosed tags the parser remembers.
const maxAlike = 3

func (c *counter) startTag() {
	nodes := 1
	for c.NextAttribute() {
		nodes++
	}
	c.nodes += nodes
	name := markup.Lower(c.src[c.Name.Start:c.Name.End])
	switch a := atom.Lookup(name); {
	case a == atom.A:
		c.close(a) // a new link closes the last one
		c.open(a, formattingTag{nodes: nodes})
	case isFormatting(a):
		c.open(a, formattingTag{string(c.src[c.Start:c.Position()]), nodes})
	case a == atom.Body || a == atom.Html:
		// The parser merges each of these tags into the first, and reads all their attributes again to do so.
		c.nodes += c.merged
		c.merged += nodes
	case a == atom.Table:
		c.nodes += 2 // a <tbody> and a <tr> may be implied
	case isBlock(a) || isHeading(a) || isTablePart(a) || a == atom.Button || a == atom.Option:
		c.nodes += c.copied
	case markup.HoldsRawText(name):
		// In SVG these elements hold tags, so count them in case.
		text := c.RawText()
		c.nodes += 1 + 2*bytes.Count(c.src[text.Start:text.End], []byte("<"))
	}
}

func (c *counter) endTag() {
	a := atom.Lookup(markup.Lower(c.src[c.Name.Start:c.Name.End]))
	switch {
	case a == atom.A || isFormatting(a):
		c.close(a)
	case a == atom.P || a == atom.Br: // either makes an element if none is open
		c.nodes += 1 + c.copied
	case a != atom.Span || c.copied > 8: // highlighted code is many spans inside one <code>
		c.nodes += c.copied
	}
}

func (c *counter) open(a atom.Atom, t formattingTag) {
	if c.unclosed == nil {
		c.unclosed, c.alike = map[atom.Atom][]formattingTag{}, map[string]int{}
	}
	c.unclosed[a] = append(c.unclosed[a], t)
	c.alike[t.written]++
	if c.alike[t.written] <= maxAlike {
		c.copied += t.nodes
	}
}

func (c *counter) close(a atom.Atom) {
	tags := c.unclosed[a]
	if len(tags) == 0 {
		return
	}
	t := tags[len(tags)-1]
	c.unclosed[a] = tags[:len(tags)-1]
	if c.alike[t.written] <= maxAlike {
		c.copied -= t.nodes
	}
	c.alike[t.written]--
}
