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
	tabLists   []*Node
	depth      int
	formulas   int // how many have been found in text
	inCode     int // how many inline code elements are open; TeX inside them is only text
}

// Build returns the visible tree of a page, measured.
func Build(doc *html.Node, options Options) *Node {
	b := builder{dropped: map[*html.Node]bool{}, noscript: options.Noscript, streamed: newStreamedBlocks()}
	for _, n := range options.Dropped {
		b.dropped[n] = true
	}
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		b.streamed.note(n)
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
	for _, tabList := range b.tabLists {
		labelPanels(tabList)
	}
	root.Measure()
	return root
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
			b.addText(list, n)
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

func (b *builder) addText(list *childList, n *html.Node) {
	text := n.Data
	scanner := tex.NewScanner(b.delimiters)
	for b.inCode == 0 && b.formulas < maxFormulas {
		before, formula, after, found := scanner.Cut(text)
		if !found {
			break
		}
		list.add(&Node{Kind: Text, Source: n, Text: before})
		addFormula(list, n, formula)
		b.formulas++
		text = after
	}
	list.add(&Node{Kind: Text, Source: n, Text: text})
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
	if !isHidden(n) && !isCodeDecoration(n) && !isPermalink(n) {
		b.addShown(list, n)
	}
}

func (b *builder) addShown(list *childList, n *html.Node) {
	if formula, ok := tex.FromElement(n); ok {
		addFormula(list, n, formula)
		return
	}
	if isNeverContent(n) || (n.DataAtom == atom.Noscript && (!b.noscript || asksForScripts(n))) {
		return
	}
	if isCodeBlock(n) {
		list.add(&Node{Kind: Code, Source: n, Text: b.codeText(n)})
		return
	}
	if n.DataAtom == atom.Table && b.addCodeTable(list, n) {
		return
	}
	element := list.add(&Node{Kind: Inline, Source: n, Tag: n.DataAtom})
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
		b.addChildren(&childList{parent: element}, n)
	}
	if isTabList(element) {
		b.tabLists = append(b.tabLists, element)
	}
}

// isNeverContent recognises programs, drawings and controls.
func isNeverContent(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Canvas,
		atom.Select, atom.Dialog, atom.Noframes, atom.Noembed, atom.Datalist, atom.Meta, atom.Link, atom.Rp:
		return true
	case atom.Input:
		return dom.Attr(n, "type") == "hidden"
	case atom.Button: // the question of an accordion and the label of a tab are content
		switch n.Parent.DataAtom {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Dt, atom.Th:
			return dom.HasClassWord(n, "copy") || strings.Contains(dom.Attr(n, "id"), "copy")
		}
		return !dom.HasAttr(n, "aria-expanded") && dom.Attr(n, "role") != "tab"
	}
	return false
}

// asksForScripts recognises a <noscript> that only tells the reader to turn JavaScript on.
func asksForScripts(noscript *html.Node) bool {
	text, _ := dom.ShortText(noscript)
	return strings.Contains(strings.ToLower(text), "javascript")
}

// isHidden recognises what the page hides. A closed tab is not hidden, since the reader can open it.
func isHidden(n *html.Node) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body { // pages hide these until their styles have loaded
		return false
	}
	hidden := (dom.HasAttr(n, "hidden") && dom.Attr(n, "hidden") != "until-found") || dom.Style(n, "display") == "none"
	return hidden && !isTabPanel(n)
}

// isPermalink recognises the sign beside a heading that links to the heading itself, or to its editor.
func isPermalink(n *html.Node) bool {
	if n.DataAtom == atom.Span {
		return dom.HasClass(n, "mw-editsection")
	}
	if n.DataAtom != atom.A || !strings.Contains(dom.Attr(n, "href"), "#") {
		return false
	}
	text, _ := dom.ShortText(n)
	switch text {
	case "¶", "§", "#", "🔗", "\u200b", "\uf0c1":
		return true
	}
	return false
}
