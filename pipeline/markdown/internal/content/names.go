package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/meta"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// label is what a word in a class name or id says about an element. Each is one bit of a set.
type label uint8

const (
	// clutter is no part of any page's content.
	clutter label = 1 << iota
	// clutterIfLinks is clutter where it has links or controls. A restaurant's menu is content.
	clutterIfLinks
	comments
	// detail is small print and controls, which a manual may need but other pages do not.
	detail
	// author and date are in the front matter of an article.
	author
	date
)

func labelOf(word string) label {
	switch word {
	case "nav", "navbar", "navigation", "subnav", "navheader", "navfooter", "navbox", "breadcrumb", "breadcrumbs",
		"pagination", "pager", "skip", "toolbar", "sidebar", "catlinks",
		"footer", "masthead", "copyright", "colophon", "printfooter", "noprint",
		"modal", "popup", "dialog", "drawer", "flyout", "cookie", "cookies", "consent", "gdpr",
		"share", "sharing", "sharedaddy", "newsletter", "subscribe", "signup", "login", "feedback",
		"ad", "ads", "advert", "advertisement", "sponsored", "promo":
		return clutter
	case "menu", "submenu", "megamenu", "social", "related", "relatedposts", "recommendations", "popular", "trending",
		"upsell", "recent":
		return clutterIfLinks
	case "comment", "comments", "commentlist", "disqus", "respond", "kommentare":
		return comments
	case "meta", "metadata", "postmetadata", "tags", "credit", "credits", "toc", "disclaimer", "signature", "userinfo",
		"filter", "filters", "facet", "facets", "sort", "search", "cart", "swatch", "dropdown", "actions", "controls",
		"cta", "next", "prev", "previous", "print", "vote", "reactions", "tooltip", "sr", "visually", "reader":
		return detail
	case "author", "byline", "bio":
		return author
	case "date", "timestamp":
		return date
	}
	return 0
}

func (p *page) isNamedClutter(n *visible.Node) bool {
	wanted := clutter
	if n.Has(visible.Links | visible.Controls) {
		wanted |= clutterIfLinks
	}
	if p.labels[n]&wanted == 0 || p.holdsMostProse(n) || n.Has(visible.CodeBlocks) || inSentence(n) {
		return false
	}
	isPlainProse := n.Size.Prose > muchProse && n.Size.Prose > 10*n.Size.Links && p.share(n) > 0.25
	isListing := isMain(p.root) && 5*n.Size.Text > 2*p.root.Size.Text && n.Has(visible.Pictures)
	if isPlainProse || isListing { // too much of the page to go by a name alone
		return false
	}
	// DocBook calls a box in the text a sidebar.
	return p.genre != meta.Manual || n.Size.Prose == 0 || !p.isBoxInText(n)
}

func (p *page) isComments(n *visible.Node) bool {
	if p.genre == meta.Manual && n.Has(visible.CodeBlocks) {
		return false // it is about comments in code
	}
	return p.labels[n]&comments != 0 && n.IsBlock()
}

func (p *page) isNamedDetail(n *visible.Node) bool {
	const maxProse = 300
	wanted := detail
	if p.genre == meta.Article {
		wanted |= author | date
	}
	return p.labels[n]&wanted != 0 && n.Size.Prose < maxProse && p.share(n) < 0.2 && 4*n.Size.Text < p.root.Size.Text &&
		!n.Has(visible.CodeBlocks) && !inSentence(n)
}

// dateline returns a signal for the short block that says who posted the page and when. A page with several is a list
// or a discussion, and needs them.
func (p *page) dateline() func(*visible.Node) bool {
	const maxText = 150
	var found []*visible.Node
	for _, n := range p.root.Outermost(func(n *visible.Node) bool {
		return n.Size.Text < maxText && n.Size.Prose == 0 && !n.Has(visible.Headings)
	}) {
		var inside label
		n.Walk(func(inner *visible.Node) bool {
			inside |= p.labels[inner]
			return true
		})
		if n.IsBlock() && inside&author != 0 && inside&date != 0 {
			found = append(found, n)
		}
	}
	return func(n *visible.Node) bool { return len(found) == 1 && n == found[0] }
}

// readLabels returns the labels of the nodes below the root that have any.
func (p *page) readLabels() map[*visible.Node]label {
	labels := map[*visible.Node]label{}
	p.root.Walk(func(n *visible.Node) bool {
		if n.Tag == atom.Html || n.Tag == atom.Body || n.Kind == visible.Text {
			return true
		}
		var set label
		for class := range strings.FieldsSeq(n.Attr("class")) {
			if class == "hentry" { // a post, whose other classes are its tags and its author
				return true
			}
			set |= labelsIn(class)
		}
		if inID := labelsIn(n.Attr("id")); inID != 0 && !p.isAnchor(n) {
			set |= inID
		}
		if set != 0 {
			labels[n] = set
		}
		return true
	})
	return labels
}

// labelsIn returns the labels of the words in one class name or id. It passes over names that do not say what the
// element is: "has-sidebar", "tag-social", "print:hidden".
func labelsIn(name string) (set label) {
	if strings.Contains(name, ":") || strings.Contains(name, "[") ||
		strings.HasPrefix(name, "tag-") || strings.HasPrefix(name, "category-") {
		return 0
	}
	switch name {
	case "srclink", "src", "out-of-band", "hideme", "test-arrow", "sub-logo-container", "mw-jump-link": // controls
		return clutter
	}
	for word := range dom.Words(name) {
		if word == "has" || word == "with" || word == "no" || word == "not" || word == "non" {
			break
		}
		set |= labelOf(word)
	}
	return set
}

// isAnchor reports whether the id of n names its subject, for links to point at, as in <section id=cookies>.
func (p *page) isAnchor(n *visible.Node) bool {
	if !n.IsBlock() || n.HeadingLevel() > 0 || n.Tag == atom.Dt || n.Tag == atom.Li || n.Tag == atom.P {
		return true
	}
	if p.genre == meta.Manual && (n.Has(visible.Headings) || strings.ContainsAny(n.Attr("id"), "-._")) {
		return true
	}
	heading := openingHeading(n)
	return heading != nil && strings.EqualFold(strings.ReplaceAll(heading.Line(), " ", "-"), n.Attr("id")) &&
		!n.Has(visible.Fields) && 4*n.Size.Links < n.Size.Text
}
