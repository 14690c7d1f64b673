package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/meta"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// isLandmark recognises what HTML itself marks as standing round the content.
func (p *page) isLandmark(n *visible.Node) bool {
	switch n.Attr("role") {
	case "dialog", "alertdialog", "navigation", "search", "menu", "menubar", "toolbar", "tooltip":
		return true
	case "banner", "contentinfo", "complementary":
		return !p.holdsMostProse(n) && !isNote(n)
	}
	switch {
	case n.Tag == atom.Nav:
		return !p.holdsMostProse(n)
	case n.Tag == atom.Footer: // in a quotation it names the source
		return n.Parent.Tag != atom.Blockquote && n.Parent.Tag != atom.Figure && !holdsNote(n)
	case n.Tag == atom.Aside:
		return !p.holdsMostProse(n) && !isNote(n) && !p.isBoxInText(n)
	case n.Tag == atom.Header, n.Attr("id") == "header":
		return !p.holdsMostProse(n) && !inArticle(n) && (n.Size.Prose == 0 || n.Size.Links > 100)
	}
	return false
}

// holdsMostProse recognises an element that is the content, whatever it is called.
func (p *page) holdsMostProse(n *visible.Node) bool {
	return p.share(n) > 0.5 && (n.Size.Prose > muchProse || 2*n.Size.Prose > p.root.Size.Text)
}

// inArticle reports whether n is in an element that the page marks as content.
func inArticle(n *visible.Node) bool {
	for ; n != nil; n = n.Parent {
		if n.Tag == atom.Article || n.Tag == atom.Section || isMain(n) {
			return true
		}
	}
	return false
}

// isNote recognises a box that belongs to the text: a footnote, a warning, a quoted post, an example.
func isNote(n *visible.Node) bool {
	return n.Attr("role") == "note" || strings.HasPrefix(n.Attr("role"), "doc-") || n.Has(visible.CodeBlocks) ||
		dom.HasClassWord(n.Source, "note", "footnote", "footnotes", "admonition", "callout", "warning", "caution", "tip",
			"danger", "quote", "references")
}

func holdsNote(n *visible.Node) bool {
	for child := range n.Children() {
		if dom.HasClassWord(child.Source, "footnote", "footnotes") {
			return true
		}
	}
	return dom.HasClassWord(n.Source, "footnote", "footnotes")
}

// isBoxInText recognises a box of plain words among the paragraphs of a text, or in a section of a manual.
func (p *page) isBoxInText(n *visible.Node) bool {
	inText := n.Parent.Paragraphs || (p.genre == meta.Manual && n.Parent.Tag == atom.Section)
	return inText && 4*n.Size.Links < n.Size.Text && !n.Has(visible.Fields)
}

// inSentence reports whether n is part of a sentence or a heading, which is never cut into.
func inSentence(n *visible.Node) bool {
	if n.Has(visible.Blocks) {
		return false
	}
	block := n.ParentBlock()
	return block.Sentences || block.HeadingLevel() > 0 || (block.Tag == atom.P && block.Size.Text > 2*n.Size.Text)
}

// isForm recognises a form to fill in. Some pages put all their content inside a <form>.
func (p *page) isForm(n *visible.Node) bool {
	return n.Tag == atom.Form && 3*n.Size.Text < p.root.Size.Text && !n.Has(visible.CodeBlocks)
}

// isButton recognises a short link that is drawn as a button, such as "Buy now".
func isButton(n *visible.Node) bool {
	const maxText = 40
	return n.Tag == atom.A && n.Size.Text < maxText && dom.HasClassWord(n.Source, "btn", "button") && !inSentence(n)
}

// openingHeading returns the short heading that holds the first text of n, or nil.
func openingHeading(n *visible.Node) *visible.Node {
	const maxDepth, maxText = 5, 50
	for range maxDepth {
		var first *visible.Node
		for child := range n.Children() {
			if child.Size.Text > 0 {
				first = child
				break
			}
		}
		switch {
		case first == nil:
			return nil
		case first.HeadingLevel() > 0 && first.Size.Text < maxText:
			return first
		}
		n = first
	}
	return nil
}

// isLinkList recognises a block of several links and little else. A plain list among paragraphs is the writer's own.
func isLinkList(n *visible.Node) bool {
	if n.Size.Prose > 0 || 5*n.Size.Links < 3*n.Size.Text || n.Size.LinkCount < 3 || n.Has(visible.Tables) {
		return false
	}
	if n.Parent.Paragraphs && (n.Parent.Has(visible.CodeBlocks) || isPlainList(n)) {
		return false
	}
	if n.Tag == atom.Ul || n.Tag == atom.Ol {
		return n.Parent.Tag != atom.Li
	}
	return n.IsBlock() && !isTextBlock(n) && n.Tag != atom.Li && n.Tag != atom.Td && n.Tag != atom.Tr && n.Tag != atom.Dd
}

func isPlainList(n *visible.Node) bool {
	return (n.Tag == atom.Ul || n.Tag == atom.Ol) && (n.Attr("class") == "" || dom.HasClassWord(n.Source, "block"))
}
