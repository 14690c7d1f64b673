package content

import (
	"cmp"
	"slices"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/meta"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// enterMain moves the root to the element that the page marks as its content, unless there is much more outside it.
func (p *page) enterMain() {
	for {
		marked := p.root.Outermost(isMain)
		if len(marked) == 0 {
			return
		}
		main := slices.MaxFunc(marked, byWeight)
		if !hasBody(main) || p.proseOutside(main) > max(2*main.Size.Prose, muchProse/2) {
			return
		}
		p.root = main
	}
}

func isMain(n *visible.Node) bool { return n.Tag == atom.Main || n.Attr("role") == "main" }

// proseOutside returns the prose that is neither in main nor in what is marked as something other than content.
func (p *page) proseOutside(main *visible.Node) int32 {
	prose := p.root.Size.Prose
	for _, n := range p.root.Outermost(func(n *visible.Node) bool {
		return n == main || p.labels[n]&(clutter|comments) != 0 || n.Tag == atom.Aside || p.isLandmark(n)
	}) {
		prose -= n.Size.Prose
	}
	return prose
}

// hasLongText reports whether much of the prose is one run of paragraphs, as in an article. A front page or a
// description of a product has its prose in many boxes.
func (p *page) hasLongText() bool {
	longest := ownProse(p.root)
	p.root.Walk(func(n *visible.Node) bool {
		if n.Size.Prose <= longest || isTextBlock(n) {
			return false
		}
		longest = max(longest, ownProse(n))
		return true
	})
	return longest > muchProse && 3*longest > p.root.Size.Prose
}

// ownProse returns the prose of n that is not in a box inside it.
func ownProse(n *visible.Node) int32 {
	own := n.Size.Prose
	for child := range n.Children() {
		if isBox(child) {
			own -= child.Size.Prose
		}
	}
	return own
}

// isBox recognises an element that only groups blocks.
func isBox(n *visible.Node) bool {
	if isTextBlock(n) {
		return false
	}
	for child := range n.Children() {
		if child.Has(visible.Blocks) {
			return true
		}
	}
	return false
}

// isTextBlock recognises the elements that a writer puts in a text.
func isTextBlock(n *visible.Node) bool {
	switch n.Tag {
	case atom.P, atom.Ul, atom.Ol, atom.Dl, atom.Blockquote, atom.Figure, atom.Details:
		return true
	}
	return n.HeadingLevel() > 0 || isDataTable(n)
}

// besideBody returns a signal for what stands beside the body of the text. The body is found by following the box with
// most of the content down the tree.
func (p *page) besideBody() func(*visible.Node) bool {
	const minShare = 0.65
	beside := map[*visible.Node]bool{}
	afterHeadline := !p.holdsHeadline[p.root]
	for parent := p.root; !parent.Paragraphs && !parent.Sentences; {
		body := slices.MaxFunc(slices.Collect(parent.Children()), byWeight)
		if p.share(body) < minShare || !isBox(body) {
			break
		}
		parts := p.repeatedParts(parent)
		afterBody := false
		for n := range parent.Children() {
			afterBody = afterBody || n == body
			afterHeadline = afterHeadline || (p.holdsHeadline[n] && !afterBody)
			isLead := afterHeadline && !afterBody && canLead(n)
			if n != body && !isLead && !p.continues(n, body) && !parts[n.Attr("class")] {
				beside[n] = true
			}
		}
		parent = body
	}
	return func(n *visible.Node) bool { return beside[n] }
}

// canLead reports whether a block between the headline and the body could be the text's summary or picture.
func canLead(n *visible.Node) bool {
	return n.Size.Prose > n.Size.Links || (n.Has(visible.Pictures) && n.Size.Links == 0)
}

// repeatedParts returns the classes that several boxes of prose have below one parent. Outside an article these are
// replies or products, which belong to the content however long the first post or the introduction is.
func (p *page) repeatedParts(parent *visible.Node) map[string]bool {
	const several = 3
	counts, repeated := map[string]int{}, map[string]bool{}
	for n := range parent.Children() {
		if p.genre != meta.Article && n.Size.Prose > n.Size.Links {
			class := n.Attr("class")
			counts[class]++
			repeated[class] = class != "" && counts[class] >= several
		}
	}
	return repeated
}

func byWeight(a, b *visible.Node) int { return cmp.Compare(weight(a), weight(b)) }

// continues reports whether n is a further part of the text in its sibling.
func (p *page) continues(n, body *visible.Node) bool {
	switch {
	case n.Has(visible.CodeBlocks | visible.HeaderCells), isNote(n):
		return true
	case isTextBlock(n):
		return n.Attr("class") == "" || n.HeadingLevel() > 0
	case p.genre != meta.Article && n.Size.Links == 0 && !n.Has(visible.Fields):
		return n.Size.Prose > 0 || n.Has(visible.Headings)
	case n.Tag == body.Tag && n.Attr("class") == body.Attr("class"):
		return n.Size.Text > 2*n.Size.Links && (n.Size.Prose > 0 || n.Has(visible.Headings))
	}
	return n.Size.Prose > muchProse && n.Size.Prose > 10*n.Size.Links
}

// beforeHeadline returns a signal for the labels and links that come before the headline.
func (p *page) beforeHeadline() func(*visible.Node) bool {
	passed := !p.holdsHeadline[p.root]
	return func(n *visible.Node) bool {
		passed = passed || n == p.headline
		return !passed && n.Size.Text > 0 && (n.Size.Prose == 0 || !inArticle(n)) && !inSentence(n)
	}
}

// sectionHeadings returns the headings that have something after them.
func sectionHeadings(root *visible.Node) []*visible.Node {
	headings := root.Outermost(func(n *visible.Node) bool { return n.HeadingLevel() > 0 })
	return slices.DeleteFunc(headings, isEmptySection)
}

// cutEmptiedHeadings cuts the headings that introduced only a list that has been cut.
func (p *page) cutEmptiedHeadings(headings []*visible.Node) {
	emptied := slices.DeleteFunc(headings, func(h *visible.Node) bool {
		return h.Cut || h == p.headline || h.Has(visible.Links) || !p.lostList[h.Parent] || !isEmptySection(h)
	})
	for _, h := range emptied {
		h.Cut = true
	}
}

func isEmptySection(heading *visible.Node) bool {
	next := heading.Next()
	return next == nil || (next.HeadingLevel() > 0 && next.HeadingLevel() <= heading.HeadingLevel())
}
