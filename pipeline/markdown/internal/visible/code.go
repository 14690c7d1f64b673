package visible

import (
	"cmp"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// isCodeBlock recognises <pre>, and the other elements that highlighters and editors use for lines of code.
func isCodeBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Pre, atom.Xmp, atom.Listing, atom.Plaintext:
		return true
	case atom.Code:
		return hasLines(n)
	case atom.Div:
		return isCodeDiv(n)
	case atom.Ol: // GeSHi numbers lines with a list
		first := htmldom.FirstChildElement(n)
		return first != nil && dom.HasClass(first, "li1") && first.FirstChild != nil && dom.HasClass(first.FirstChild, "de1")
	}
	return false
}

func isCodeDiv(div *html.Node) bool {
	if dom.HasClass(div, "CodeMirror-code", "view-lines", "ace_text-layer", "crayon-pre") {
		return true
	}
	isMonospace := strings.Contains(dom.Style(div, "font-family"), "mono") || dom.HasClass(div, "font-mono")
	first := htmldom.FirstChildElement(div)
	hasLines := first != nil && dom.HasClass(first, "line", "code-line", "cm-line")
	switch {
	case hasLines, dom.Style(div, "white-space") == "pre":
		return isMonospace || dom.HasClassWord(div, "code", "fragment", "highlight", "cm")
	case isMonospace:
		return dom.Style(div, "white-space") == "pre-wrap" || dom.HasClass(div, "whitespace-pre", "whitespace-pre-wrap")
	}
	return false
}

// withoutHeader returns the code of a <pre> that is a whole panel, with a header and buttons round the one element that
// has been highlighted. Any other code block is returned as it is.
func withoutHeader(block *html.Node) *html.Node {
	var code *html.Node
	for n := range block.Descendants() {
		if n.DataAtom != atom.Code {
			continue
		}
		if code != nil || n.Parent.DataAtom != atom.Div || !dom.HasClassWord(n, "language", "hljs") {
			return block
		}
		code = n
	}
	return cmp.Or(code, block)
}

// hasLines reports whether a <code> element outside <pre> is shown as several lines.
func hasLines(code *html.Node) bool {
	keepsBreaks := strings.HasPrefix(dom.Style(code, "white-space"), "pre") || dom.Style(code, "display") == "block" ||
		dom.HasClassWord(code, "hljs", "language", "block")
	for n := range code.ChildNodes() {
		switch {
		case n.DataAtom == atom.Br, n.DataAtom == atom.Pre, isCodeLine(n):
			return true
		case n.Type == html.TextNode && keepsBreaks && strings.Contains(n.Data, "\n"):
			return true
		}
	}
	return false
}

// isCodeLine recognises an element that is shown as a line of its own, with or without a line break in its text.
func isCodeLine(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Div, atom.P, atom.Li, atom.Tr, atom.Pre:
		return true
	case atom.Span, atom.Code:
		return dom.HasAttr(n, "data-line") || dom.Style(n, "display") == "block" ||
			dom.HasClass(n, "block", "line", "code-line", "token-line", "codeline", "giallo-l", "highlight-line")
	}
	return false
}

// childrenAreLines recognises code that is nothing but spans of one class, which a style sheet makes lines.
func childrenAreLines(parent *html.Node) bool {
	count, firstClass := 0, ""
	for n := range parent.ChildNodes() {
		isBreak := n.DataAtom == atom.Br || (n.Type == html.TextNode && strings.Trim(n.Data, "\n") == "")
		if isBreak || n.Type == html.CommentNode {
			continue
		}
		class, _, _ := strings.Cut(dom.Attr(n, "class"), " ")
		if count == 0 {
			firstClass = class
		}
		isLine := dom.HasClassWord(n, "line", "row") || dom.HasClass(n, "block", "flex") || dom.Style(n, "display") == "flex"
		if n.DataAtom != atom.Span || !isLine || class != firstClass {
			return false
		}
		count++
	}
	return count > 1
}

// addCodeTable adds a table that has line numbers in one column and code in the next, as its title and one code
// block. It returns false for any other table.
func (b *builder) addCodeTable(list *childList, table *html.Node) bool {
	var titles, code []*html.Node
	for _, section := range htmldom.AllChildElements(table) {
		for _, row := range htmldom.AllChildElements(section) {
			switch cells := htmldom.AllChildElements(row); {
			case len(cells) == 1 && len(code) == 0:
				titles = append(titles, cells[0])
			case len(cells) == 2 && isNumberedCode(cells[0], cells[1]):
				code = append(code, cells[1])
			default:
				return false
			}
		}
	}
	if len(code) == 0 {
		return false
	}
	for _, title := range titles {
		b.addElement(list, title)
	}
	list.add(&Node{Kind: Code, Source: code[0], Text: codeText(b.dropped, code...)})
	return true
}

// codeAt returns the code block that an element is or starts with, or nil.
func codeAt(n *html.Node) *html.Node {
	if isCodeBlock(n) {
		return n
	}
	return soleBlock(n)
}

// soleBlock returns the code block that is the first thing in a cell, perhaps inside wrappers. It may return nil.
func soleBlock(cell *html.Node) *html.Node {
	const maxWrappers = 3
	for range maxWrappers {
		cell = htmldom.FirstChildElement(cell)
		if cell == nil {
			return nil
		}
		if isCodeBlock(cell) {
			return cell
		}
	}
	return nil
}
