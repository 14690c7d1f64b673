package tree

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

// maxDepth keeps the builder, with an SVG element as deep inside it, clear of x/net/html's limit of 512.
const maxDepth = 250

// builder makes the tree of a page whose tags nest well. Its methods report false for anything that needs the
// standard's error recovery.
//
// It never closes a formatting element or a form other than by that element's own end tag. So the standard's list of
// active formatting elements and its form pointer always agree with the open elements, and need no keeping.
type builder struct {
	scanner
	nodes []html.Node // a slab

	head, body *html.Node
	top        *html.Node // the innermost open element
	depth      int
	hasDoctype bool
	noscripts  []*html.Node
	// The open elements that change what a start tag means.
	paragraphs, links, forms, buttons, selects, tables int
	// trailer takes comments once the body has been closed.
	trailer *html.Node
}

// parseWellNested returns the document in src, or nil if it needs error recovery.
// It also returns the <noscript> elements.
func parseWellNested(src string, memory *Memory) (doc *html.Node, noscripts []*html.Node) {
	if strings.IndexByte(src, 0) >= 0 {
		return nil, nil
	}
	if strings.IndexByte(src, '\r') >= 0 {
		src = strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", "\n")
	}
	doc = &html.Node{Type: html.DocumentNode}
	b := builder{scanner: newScanner(src, memory), top: doc}
	if !b.parseHead() || !b.parseBody() {
		return nil, nil
	}
	return doc, b.noscripts
}

// parseBody reads the rest of the page.
func (b *builder) parseBody() bool {
	for {
		text, kind := b.nextToken()
		if text != "" && !b.addText(html.UnescapeString(text)) {
			return false
		}
		if kind == markup.EndOfDocument {
			return true
		}
		if !b.addToken(kind) {
			return false
		}
	}
}

// addToken handles the current tag or comment.
func (b *builder) addToken(kind markup.TokenKind) bool {
	switch kind {
	case markup.StartTag:
		var t tag
		return b.trailer == nil && b.startTag(&t) && b.depth < maxDepth && b.prepareFor(t.atom) && b.addElement(&t)
	case markup.EndTag:
		name := b.src[b.Name.Start:b.Name.End]
		if name != b.top.Data {
			name = b.lowered(b.Name)
		}
		return !b.CutShort && b.end(name)
	case markup.Comment:
		return b.addComment()
	}
	return false
}

// addComment reports whether the comment is written in the usual way.
func (b *builder) addComment() bool {
	text, closed := strings.CutSuffix(b.src[b.Start+len("<!--"):b.Position()], "-->")
	b.add(cmp.Or(b.trailer, b.top), html.CommentNode, html.UnescapeString(text))
	return closed && !strings.Contains(text, "--!")
}

func isSpace(text string) bool { return strings.Trim(text, " \n\t\f") == "" }

func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	if len(b.nodes) == 0 {
		b.nodes = b.memory.newNodes(8 + b.remaining()/32)
	}
	n := &b.nodes[0]
	b.nodes = b.nodes[1:]
	n.Type, n.Data, n.Parent = kind, data, parent
	if last := parent.LastChild; last != nil {
		last.NextSibling, n.PrevSibling = n, last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild = n
	return n
}

func (b *builder) addText(text string) bool {
	if (b.trailer != nil || holdsTableParts(b.top.DataAtom)) && !isSpace(text) {
		return false
	}
	last := b.top.LastChild
	if last == nil && (b.top.DataAtom == atom.Pre || b.top.DataAtom == atom.Textarea) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	switch {
	case text == "":
	case last != nil && last.Type == html.TextNode: // only round the end tags of body and html
		last.Data += text
		return len(last.Data) < 4096
	default:
		b.add(b.top, html.TextNode, text)
	}
	return true
}

func (b *builder) push(t *tag) {
	b.top = b.add(b.top, html.ElementNode, t.name)
	b.top.DataAtom, b.top.Attr = t.atom, t.attrs
	if len(t.attrs) > 1 && (t.atom == atom.A || isFormatting(t.atom)) { // x/net/html leaves these sorted
		slices.SortFunc(t.attrs, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	}
	b.count(1)
}

func (b *builder) pop() {
	b.count(-1)
	b.top = b.top.Parent
}

func (b *builder) count(change int) {
	b.depth += change
	switch b.top.DataAtom {
	case atom.P:
		b.paragraphs += change
	case atom.A:
		b.links += change
	case atom.Form:
		b.forms += change
	case atom.Button:
		b.buttons += change
	case atom.Select:
		b.selects += change
	case atom.Table:
		b.tables += change
	}
}

// end handles an end tag.
func (b *builder) end(name string) bool {
	if name == b.top.Data && b.top != b.body && b.trailer == nil {
		b.pop()
		return true
	}
	a := b.tagAtom()
	switch {
	case a == atom.Body || a == atom.Html:
		b.trailer = b.body.Parent
		if a == atom.Html {
			b.trailer = b.trailer.Parent
		}
		return b.tables+b.selects == 0
	case b.trailer != nil:
		return false
	case a == atom.P && b.paragraphs == 0 && b.selects == 0 && !holdsTableParts(b.top.DataAtom):
		b.push(&tag{name: name, atom: a})
	case a == atom.Table || isTablePart(a):
		b.popWhile(func(open atom.Atom) bool { return open != a && (hasOptionalEnd(open) || isTablePart(open)) })
	case isBlock(a):
		b.popWhile(func(open atom.Atom) bool { return open != a && hasOptionalEnd(open) })
	}
	if b.top.Data != name {
		return false
	}
	b.pop()
	return true
}

func (b *builder) popWhile(unwanted func(atom.Atom) bool) {
	for unwanted(b.top.DataAtom) {
		b.pop()
	}
}

// addSVG has x/net/html parse the SVG element that t opens, since SVG has its own rules for names.
func (b *builder) addSVG(t *tag) bool {
	start := b.Start
	if !b.SelfClosing && !b.skipSubtree(t.name) {
		return false
	}
	source := b.src[start:b.Position()]
	nodes, err := parseInDiv(source + "<br>")
	if err != nil || len(nodes) != 2 || nodes[1].DataAtom != atom.Br {
		return false
	}
	elements := 0
	for n := range nodes[0].Descendants() {
		if n.Type == html.ElementNode {
			elements++
			if n.Namespace != "svg" {
				return false
			}
		}
	}
	b.top.AppendChild(nodes[0])
	// A tag that left no element was read as HTML, where its meaning depends on what is open outside.
	return elements+1 == strings.Count(source, "<")-strings.Count(source, "</")-strings.Count(source, "<!--")
}
