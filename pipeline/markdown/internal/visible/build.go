package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/tex"
)

// Options change what is visible.
type Options struct {
	// Parts are the elements to show, even if hidden. Without any, the whole page is shown.
	Parts []*html.Node
	// Dropped are elements to leave out.
	Dropped []*html.Node
	// Noscript shows what the page offers to a browser without scripts.
	Noscript bool
}

// maxFormulas bounds the nodes that are made from text alone. Further formulas stay as text.
const maxFormulas = 100_000

// builder makes the visible tree of one page.
type builder struct {
	dropped    map[*html.Node]bool
	noscript   bool
	delimiters tex.Delimiters
	streamed   streamedBlocks
	tabs       tabs
	spare      []Node // for newNode
	depth      int
	formulas   int // how many have been found in text
	inCode     int // how many inline code elements are open; TeX inside them is only text
}

// Build returns the visible tree of a page, measured.
func Build(doc *html.Node, options Options) *Node {
	b := builder{dropped: map[*html.Node]bool{}, noscript: options.Noscript, streamed: newStreamedBlocks()}
	b.tabs.byID = map[string]*Node{}
	for _, n := range options.Dropped {
		b.dropped[n] = true
	}
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		b.streamed.note(n)
		b.tabs.note(n)
		if n.DataAtom == atom.Script || n.DataAtom == atom.Link {
			b.delimiters = max(b.delimiters, tex.DelimitersOf(n))
		}
	}
	root := &Node{Kind: Block, Source: doc}
	list := childList{parent: root}
	if len(options.Parts) == 0 {
		b.addChildren(&list, doc)
	}
	for _, part := range options.Parts {
		if !b.dropped[part] {
			wrapper := list.add(&Node{Kind: Block, Source: doc})
			b.addShown(&childList{parent: wrapper}, part)
		}
	}
	b.tabs.labelPanels()
	root.Measure()
	return root
}

// newNode returns a copy of n. It allocates many at a time, which is quicker.
func (b *builder) newNode(n Node) *Node {
	if len(b.spare) == 0 {
		b.spare = make([]Node, 64)
	}
	node := &b.spare[0]
	*node, b.spare = n, b.spare[1:]
	return node
}

// childList appends children to a node.
type childList struct{ parent, last *Node }

func (l *childList) add(n *Node) *Node {
	n.Parent = l.parent
	if l.last == nil {
		l.parent.first = n
	} else {
		l.last.next = n
	}
	l.last = n
	return n
}

func (b *builder) addChildren(list *childList, parent *html.Node) {
	b.depth++
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			n = b.addText(list, n)
		case n.Type != html.ElementNode || b.dropped[n]:
		case n.DataAtom == atom.Template:
			n = b.addTemplate(list, n)
		default:
			b.addElement(list, n)
		}
	}
	b.depth--
}

// addTemplate adds what a <template> stands for, and returns the last node that this replaces.
func (b *builder) addTemplate(list *childList, template *html.Node) *html.Node {
	const maxDepth = 512 // as for the page itself; a chain of streamed blocks could go deeper
	if dom.HasAttr(template, "shadowrootmode") {
		b.addChildren(list, template)
		return template
	}
	block := b.streamed.take(dom.Attr(template, "id"))
	if block == nil || b.depth > maxDepth {
		return template
	}
	b.addChildren(list, block)
	return endOfPlaceholder(template)
}

// addText adds a text and the formulas in it. It returns the last node that it has used.
func (b *builder) addText(list *childList, n *html.Node) *html.Node {
	text, last := n.Data, n
	scanner := tex.NewScanner(b.delimiters)
	for b.inCode == 0 && b.formulas < maxFormulas {
		before, formula, after, found := scanner.Cut(text)
		if !found && scanner.IsOpen() {
			text, last = b.joinLines(text, last)
			before, formula, after, found = tex.NewScanner(b.delimiters).Cut(text)
		}
		if !found {
			break
		}
		list.add(&Node{Kind: Text, Source: n, Text: before})
		addFormula(list, n, formula)
		b.formulas++
		text = after
	}
	list.add(b.newNode(Node{Kind: Text, Source: n, Text: text}))
	return last
}

// joinLines extends the text of a node by the lines after it, if they complete a formula. Editors put <br> between the
// lines of TeX. It returns the text and its last node.
func (b *builder) joinLines(text string, n *html.Node) (string, *html.Node) {
	const maxLines, maxBytes = 20, 2000
	joined, last := text, n
	for range maxLines {
		br := last.NextSibling
		if br == nil || br.DataAtom != atom.Br || br.NextSibling == nil || br.NextSibling.Type != html.TextNode {
			break
		}
		last = br.NextSibling
		if len(joined)+len(last.Data) > maxBytes {
			break
		}
		joined += "\n" + last.Data
		if before, _, _, found := tex.NewScanner(b.delimiters).Cut(joined); found && len(before) < len(text) {
			return joined, last
		}
	}
	return text, n
}

func addFormula(list *childList, source *html.Node, formula tex.Formula) {
	switch {
	case strings.TrimSpace(formula.TeX) == "":
	case formula.Display:
		list.add(&Node{Kind: DisplayFormula, Source: source, Text: formula.TeX})
	default:
		list.add(&Node{Kind: Formula, Source: source, Text: formula.TeX})
	}
}

func (b *builder) addElement(list *childList, n *html.Node) {
	if isHidden(n) && !b.tabs.isPanel(n) && !isStateOfTask(n) {
		return
	}
	if !isDecorationBesideCode(n) && !isPermalink(n) && !isIconName(n) {
		b.addShown(list, n)
	}
}

func (b *builder) addShown(list *childList, n *html.Node) {
	if formula, ok := tex.FromElement(n); ok {
		addFormula(list, n, formula)
		return
	}
	if label := iconLabel(n); label != "" {
		list.add(&Node{Kind: Text, Source: n, Text: label})
		return
	}
	if isNeverContent(n) || (n.DataAtom == atom.Noscript && (!b.noscript || asksForScripts(n))) {
		return
	}
	if isCodeBlock(n) {
		code := withoutHeader(n)
		list.add(&Node{Kind: Code, Source: code, Text: codeText(b.dropped, code)})
		return
	}
	if n.DataAtom == atom.Table && b.addCodeTable(list, n) {
		return
	}
	element := list.add(b.newNode(Node{Kind: Inline, Source: n, Tag: n.DataAtom}))
	if isBlockTag(n.DataAtom) {
		element.Kind = Block
	}
	switch n.DataAtom {
	case atom.Textarea, atom.Iframe, atom.Video, atom.Audio: // what is inside is not shown
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		b.inCode++
		b.addChildren(&childList{parent: element}, n)
		b.inCode--
	default:
		outer := b.delimiters
		if tex.IsMarked(n) {
			b.delimiters = tex.SingleDollars
		}
		b.addChildren(&childList{parent: element}, n)
		b.delimiters = outer
	}
	b.tabs.add(element)
}
