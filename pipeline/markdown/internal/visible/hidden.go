package visible

import (
	"cmp"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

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
		return !dom.HasAttr(n, "aria-expanded") && dom.Attr(n, "role") != "tab" && !isNamedTabs(n.Parent) &&
			panelID(n) == "" && !dom.HasAttr(n, "aria-checked") && !isBetweenWords(n)
	}
	return false
}

// isBetweenWords recognises a button that a sentence names, as in "Press Save to keep it".
func isBetweenWords(n *html.Node) bool {
	isWords := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" }
	return isWords(n.PrevSibling) && isWords(n.NextSibling)
}

// isIconName recognises a word that a font draws as an icon.
func isIconName(n *html.Node) bool {
	class := dom.Attr(n, "class")
	return (n.DataAtom == atom.Span || n.DataAtom == atom.I) &&
		(strings.Contains(class, "material-icons") || strings.Contains(class, "material-symbols"))
}

// iconLabel returns the words for an icon that is all that a table cell holds, such as a tick for "Yes". It returns ""
// for any other element.
func iconLabel(n *html.Node) string {
	isIcon := n.DataAtom == atom.Svg || (n.FirstChild == nil && (n.DataAtom == atom.I || n.DataAtom == atom.Span))
	if !isIcon || n.Parent.DataAtom != atom.Td {
		return ""
	}
	if text, short := dom.ShortText(n.Parent); !short || text != shortText(n) {
		return ""
	}
	return cmp.Or(dom.Attr(n, "aria-label"), dom.Attr(n, "title"), shortText(n))
}

// asksForScripts recognises a <noscript> that only tells the reader to turn JavaScript on.
func asksForScripts(noscript *html.Node) bool {
	return strings.Contains(strings.ToLower(shortText(noscript)), "javascript")
}

// isHidden recognises what the page hides. A closed accordion is not hidden, since the reader can open it.
func isHidden(n *html.Node) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body { // pages hide these until their styles have loaded
		return false
	}
	// A block that is invisible or has a hiding class is often only waiting for an animation or a "show more" button.
	if n.DataAtom == atom.Span && (dom.Style(n, "visibility") == "hidden" || hasHidingClass(n)) {
		return true
	}
	hidden := (dom.HasAttr(n, "hidden") && dom.Attr(n, "hidden") != "until-found") || dom.Style(n, "display") == "none"
	return (hidden && !isAccordionPanel(n)) || dom.HasAttr(n, "popover")
}

// isAccordionPanel recognises what opens under a question or a heading: by its role, its name or the button before it.
func isAccordionPanel(n *html.Node) bool {
	if dom.Attr(n, "role") == "region" || dom.HasClassWord(n, "accordion", "faq", "answer", "spoiler") {
		return true
	}
	opener := htmldom.PrevSiblingElement(n)
	if opener != nil && !dom.HasAttr(opener, "aria-expanded") {
		opener = htmldom.FirstChildElement(opener)
	}
	return opener != nil && dom.HasAttr(opener, "aria-expanded") && !dom.HasAttr(opener, "aria-haspopup") &&
		n.DataAtom != atom.Ul
}

// hasHidingClass recognises the classes with which CSS frameworks hide an element, unless another class shows it again
// on a wide screen or in some state, as "md:block" and "d-lg-flex" do.
func hasHidingClass(n *html.Node) bool {
	if !dom.HasClass(n, "hidden", "d-none") {
		return false
	}
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if strings.ContainsAny(class, ":!") || (strings.HasPrefix(class, "d-") && class != "d-none") {
			return false
		}
	}
	return true
}

// isPermalink recognises the sign beside a heading that links to the heading itself, or to its editor.
func isPermalink(n *html.Node) bool {
	if n.DataAtom == atom.Span {
		return dom.HasClass(n, "mw-editsection")
	}
	if n.DataAtom != atom.A || !strings.Contains(dom.Attr(n, "href"), "#") {
		return false
	}
	switch shortText(n) {
	case "¶", "§", "#", "🔗", "\u200b", "\uf0c1":
		return true
	}
	return false
}
