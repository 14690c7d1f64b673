// Package content chooses the main content of a page, by cutting from its visible tree what is not.
//
// [Choose] lists the cuts in order. Each looks for one signal, and none names a site. A signal can mislead, so a cut
// never takes the headline, and is undone if it leaves too little.
package content

import (
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/meta"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// Choose returns the nodes that hold the main content, in page order.
func Choose(tree *visible.Node, facts meta.Facts) []*visible.Node {
	p := newPage(tree, facts)
	p.enterMain()
	sure := minimum{}
	likely := minimum{weight: 0.5, text: 0.55}
	weak := minimum{weight: 0.8, text: 0.45}
	sections := sectionHeadings(p.root)
	p.cut(p.isLandmark, sure)
	p.cut(p.isNamedClutter, sure)
	p.cutComments()
	p.cut(p.isForm, likely)
	if p.genre != meta.Manual {
		p.cut(p.dateline(), likely)
		p.cut(p.isNamedDetail, likely)
		p.cut(isButton, likely)
		p.cut(p.relatedSections(), likely)
		p.cut(p.beforeHeadline(), weak)
		if p.isText() {
			p.cut(isLinkList, weak)
			p.cut(p.besideBody(), likely)
		}
	}
	p.cutEmptiedHeadings(sections)
	return p.nodes()
}

// minimum is how much of the content a cut must leave, or be undone: a share of its weight and a share of its text.
// The second protects listings, whose links weigh little.
type minimum struct{ weight, text float64 }

// muchProse is about two paragraphs, in bytes.
const muchProse = 500

// page is a page on its way to being only its content.
type page struct {
	genre meta.Genre
	// headline is the heading that shows the page's title, or nil.
	headline *visible.Node
	// root holds the content. It moves down the tree.
	root *visible.Node
	// holdsHeadline has the headline and the nodes above it.
	holdsHeadline map[*visible.Node]bool
	labels        map[*visible.Node]label
	// lostList has the nodes from which a list or a form has been cut.
	lostList map[*visible.Node]bool
}

func newPage(tree *visible.Node, facts meta.Facts) *page {
	p := &page{genre: facts.Genre, headline: facts.Headline, root: tree}
	p.holdsHeadline = map[*visible.Node]bool{}
	p.labels = p.readLabels()
	p.lostList = map[*visible.Node]bool{}
	for n := p.headline; n != nil; n = n.Parent {
		p.holdsHeadline[n] = true
	}
	return p
}

// nodes returns the root, after the headline if the root does not hold it.
func (p *page) nodes() []*visible.Node {
	if p.headline == nil || p.holdsHeadline[p.root] {
		return []*visible.Node{p.root}
	}
	return []*visible.Node{p.headline, p.root}
}

// weight says how much content a node seems to have. Prose counts most, and links least.
func weight(n *visible.Node) float64 {
	other := n.Size.Text - n.Size.Prose - n.Size.Links
	return float64(n.Size.Prose) + 0.3*float64(other) + 0.1*float64(n.Size.Links)
}

// share returns a node's part of the content's weight, from 0 to 1.
func (p *page) share(n *visible.Node) float64 { return weight(n) / max(weight(p.root), 1) }

// cut cuts the nodes that have a signal, which it asks about in page order. It undoes the cut if too little is left. If
// only headings are left, it brings back what follows the headline.
func (p *page) cut(signal func(*visible.Node) bool, left minimum) {
	minWeight := left.weight * weight(p.root)
	minText := left.text * float64(p.root.Size.Text)
	var cut []*visible.Node
	firstAfterHeadline := 0
	p.root.Walk(func(n *visible.Node) bool {
		if n == p.headline {
			firstAfterHeadline = len(cut)
		}
		if n.Kind != visible.Block && n.Kind != visible.Inline {
			return false
		}
		if signal(n) && !p.holdsHeadline[n] {
			n.Cut = true
			cut = append(cut, n)
		}
		return !n.Cut && n != p.headline && !isDataTable(n)
	})
	if len(cut) == 0 {
		return
	}
	p.root.Measure()
	switch {
	case weight(p.root) < minWeight, float64(p.root.Size.Text) < minText:
		p.restore(cut)
	case !hasBody(p.root):
		p.restore(cut[firstAfterHeadline:])
	}
	for _, n := range cut {
		if n.Cut && n.Has(visible.Lists|visible.Fields|visible.Headings) {
			p.lostList[n.Parent] = true
		}
	}
}

func (p *page) restore(cut []*visible.Node) {
	for _, n := range cut {
		n.Cut = false
	}
	p.root.Measure()
}

// isDataTable recognises a table whose cells must all stay, or the others would move.
func isDataTable(n *visible.Node) bool {
	return n.Tag == atom.Table && n.Has(visible.HeaderCells) && !n.Has(visible.Headings)
}

// hasBody reports whether there is text or a picture outside the headings.
func hasBody(root *visible.Node) bool {
	for n := range root.Children() {
		switch {
		case n.HeadingLevel() > 0:
		case n.Has(visible.Headings):
			if hasBody(n) {
				return true
			}
		case n.Size.Text > 0 || n.Has(visible.Pictures):
			return true
		}
	}
	return false
}

// cutComments cuts readers' comments, unless they are what the page is for. That is so in a discussion, and on a page
// that has little else and does not call itself an article.
func (p *page) cutComments() {
	switch p.genre {
	case meta.Discussion:
	case meta.Article:
		p.cut(p.isComments, minimum{weight: 0.02})
	default:
		p.cut(p.isComments, minimum{weight: 0.2})
	}
}

// isText tells a page to read from an index or a listing, whose links and boxes are its content.
func (p *page) isText() bool {
	return (p.genre == meta.Article || p.root.Size.Prose > 3*p.root.Size.Links) && p.hasLongText()
}
