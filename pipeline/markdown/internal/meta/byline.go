package meta

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// byline holds the short texts near a page's headline that may give its author and date, best first.
type byline struct{ authors, dates []string }

// The byline is looked for within this much text before and after the headline, in bytes.
const (
	reachBefore = 100
	reachAfter  = 1500
	// reachUnmarked is for a date that nothing marks as one.
	reachUnmarked = 300
)

const minDateText = int32(len("1.2.2003"))

func readByline(tree, headline *visible.Node) byline {
	const maxText = 120
	var before, after, elsewhere byline
	var unmarked []string
	distance := -offsetOf(headline, tree) // from the headline to the node that is visited
	tree.Walk(func(n *visible.Node) bool {
		switch {
		case n == headline, isSiteFrame(n, distance):
			distance += n.Size.Text
			return false
		case headline != nil && distance > 0 && n.HeadingLevel() > 0 && n.Size.Links == n.Size.Text && n.Size.Text > 0:
			distance = reachAfter + 1 // the title of another page: the byline that follows is that page's
		case n.Size.Text > maxText:
		case headline != nil && (distance < -reachBefore || distance > reachAfter):
			if n.Tag == atom.Time && n.Size.Links == 0 { // in a link it is the date of another page
				elsewhere.dates = append(elsewhere.dates, n.Attr("datetime"))
			}
		case n.Kind == visible.Text:
			if headline != nil && distance < reachUnmarked && n.Size.Text >= minDateText && isOwnLine(n) {
				unmarked = append(unmarked, n.Text)
			}
		case distance < 0:
			before.add(n)
		default:
			after.add(n)
		}
		if n.Text != "" {
			distance += n.Size.Text
		}
		return true
	})
	b := byline{authors: slices.Concat(after.authors, before.authors)}
	b.dates = slices.Concat(after.dates, before.dates, unmarked)
	if len(elsewhere.dates) <= 2 { // published and updated; more are the dates of other things
		b.dates = append(b.dates, elsewhere.dates...)
	}
	return b
}

// isSiteFrame recognises the parts round the content, which may show today's date, or the authors of other pages.
func isSiteFrame(n *visible.Node, distance int32) bool {
	endsBeforeHeadline := distance+n.Size.Text <= 0
	return n.Tag == atom.Nav || n.Tag == atom.Aside || (n.Tag == atom.Header && endsBeforeHeadline) ||
		(n.Tag == atom.Footer && n.Parent.Tag != atom.Article) || (endsBeforeHeadline && n.Attr("id") == "header")
}

// isOwnLine reports whether a text is outside sentences, tables and lists, where dates are about other things.
func isOwnLine(text *visible.Node) bool {
	const maxLine, maxWords = 60, 12 // enough for a name, a date and a time
	block := text.ParentBlock()
	return block.Tag != atom.Td && block.HeadingLevel() == 0 && !block.Sentences && text.Size.Text < maxLine &&
		len(words(text.Text)) <= maxWords
}

// offsetOf returns how much of the tree's text comes before a node.
func offsetOf(n, tree *visible.Node) (offset int32) {
	for ; n != nil && n != tree; n = n.Parent {
		for sibling := range n.Parent.Children() {
			if sibling == n {
				break
			}
			offset += sibling.Size.Text
		}
	}
	return offset
}

// add notes an element that is marked as an author or a date.
func (b *byline) add(n *visible.Node) {
	const maxCandidates = 8
	if len(b.dates) < maxCandidates && isMarkedAsDate(n) {
		b.dates = append(b.dates, cmp.Or(n.Attr("datetime"), n.Attr("content"), n.Line()+" "+n.Attr("title")))
	}
	if len(b.authors) < maxCandidates && n.Size.Text > 0 && isMarkedAsAuthor(n) {
		b.authors = append(b.authors, nameIn(n))
	}
}

func isMarkedAsDate(n *visible.Node) bool {
	return n.Tag == atom.Time || n.Attr("itemprop") == "datePublished" ||
		dom.HasClassWord(n.Source, "date", "published", "time", "timestamp", "byline", "posted", "datum", "meta")
}

func isMarkedAsAuthor(n *visible.Node) bool {
	if n.Has(visible.Fields) || dom.HasClassWord(n.Source, "comment", "prep", "label") {
		return false
	}
	return n.Attr("rel") == "author" || n.Attr("itemprop") == "author" ||
		dom.HasClassWord(n.Source, "author", "byline", "username")
}

// nameIn returns the words of a byline's first link, or else all its words.
func nameIn(byline *visible.Node) string {
	links := byline.Outermost(func(n *visible.Node) bool { return n.Tag == atom.A && n.Size.Text > 0 })
	if len(links) > 0 {
		return links[0].Line()
	}
	return byline.Line()
}

func findAuthor(d declarations, b byline) string {
	declared := []string{d["jsonld author"], d["author"], d["citation_author"], d["dc.creator"], d["article:author"]}
	for _, name := range declared {
		if name != "" && !strings.Contains(name, ":") && !strings.Contains(name, "www.") {
			return withoutBy(name)
		}
	}
	for _, name := range b.authors {
		const maxWords = 5
		name = withoutBy(name)
		count := len(words(name))
		if count > 0 && count <= maxWords && !strings.ContainsAny(name, ":|/") && parseDate(name, false) == "" {
			return name
		}
	}
	return ""
}

func withoutBy(name string) string {
	name += " "
	for _, prefix := range [...]string{"written by ", "posted by ", "by ", "von ", "par ", "por ", "author: ", "author "} {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return strings.TrimSpace(name[len(prefix):])
		}
	}
	return strings.TrimSpace(name)
}
