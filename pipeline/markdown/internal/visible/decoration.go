package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// isCodeDecoration recognises what a highlighter adds to code: line numbers, a copy button, the language's name.
func isCodeDecoration(n *html.Node) bool {
	if isLineNumbers(n) {
		return true
	}
	if dom.HasClass(n, "lang") {
		next := dom.NextElement(n)
		return next != nil && next.DataAtom == atom.Pre
	}
	class := dom.Attr(n, "class")
	isCopier := strings.Contains(class, "opy") || strings.Contains(class, "lipboard")
	isButton := strings.Contains(class, "btn") || strings.Contains(class, "utton") || dom.Attr(n, "role") == "button"
	if !isCopier && !isButton {
		return false
	}
	text, _ := dom.ShortText(n)
	switch strings.ToLower(strings.TrimRight(text, "!")) {
	case "copy", "copied", "copy code", "copy to clipboard":
		return true
	}
	return false
}

// isLineNumbers recognises an element that is named as line numbers and holds nothing else.
func isLineNumbers(n *html.Node) bool {
	if n.DataAtom == atom.Pre { // code can be numbers too, so it must stand before other code and count its lines
		next := dom.NextElement(n)
		return next != nil && next.DataAtom == atom.Pre && hasOnlyNumbers(n) &&
			strings.HasPrefix(dom.OneLine(dom.Text(n))+" ", "1 2 ") && dom.Attr(n, "class") != dom.Attr(next, "class")
	}
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if isLineNumberClass(class) {
			return n.DataAtom != atom.Code && !dom.HasClass(n, "line") && hasOnlyNumbers(n)
		}
	}
	return false
}

func isLineNumberClass(class string) bool {
	switch class {
	case "ln", "lnt", "lnr", "gl", "gutter", "rouge-gutter", "blob-num", "crayon-nums", "hljs-ln-numbers", "giallo-ln":
		return true
	}
	_, rest, found := strings.Cut(class, "ine") // of "line" or "Line"
	rest = strings.TrimLeft(rest, "-_")
	return found && (strings.HasPrefix(rest, "no") || strings.HasPrefix(rest, "num") || strings.HasPrefix(rest, "Num"))
}

func hasOnlyNumbers(n *html.Node) bool {
	const maxDepth = 6 // keeps the cost low where such elements nest
	var check func(n *html.Node, depth int) bool
	check = func(n *html.Node, depth int) bool {
		if n.Type == html.TextNode {
			return strings.Trim(n.Data, "0123456789.:| \t\n\u00a0") == ""
		}
		for child := range n.ChildNodes() {
			if depth == maxDepth || !check(child, depth+1) {
				return false
			}
		}
		return true
	}
	return check(n, 0)
}
