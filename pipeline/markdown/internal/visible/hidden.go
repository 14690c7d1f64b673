package visible

import (
	"strings"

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
		return !dom.HasAttr(n, "aria-expanded") && dom.Attr(n, "role") != "tab" && !isNamedTabs(n.Parent)
	}
	return false
}

// asksForScripts recognises a <noscript> that only tells the reader to turn JavaScript on.
func asksForScripts(noscript *html.Node) bool {
	text, _ := dom.ShortText(noscript)
	return strings.Contains(strings.ToLower(text), "javascript")
}

// isHidden recognises what the page hides. A closed tab or accordion is not hidden, since the reader can open it.
func isHidden(n *html.Node) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body { // pages hide these until their styles have loaded
		return false
	}
	hidden := (dom.HasAttr(n, "hidden") && dom.Attr(n, "hidden") != "until-found") || dom.Style(n, "display") == "none"
	return hidden && !isTabPanel(n) && dom.Attr(n, "role") != "region"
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
