package visible

import (
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// isDecorationBesideCode recognises what a highlighter puts round a code block: line numbers, a copy button, the
// language's name, and further renderings of the same code.
func isDecorationBesideCode(n *html.Node) bool {
	switch {
	case isLineNumberColumn(n), isCopyButton(n), dom.HasClass(n, "CodeMirror-measure", "enlighter-default"):
		return true
	case n.DataAtom != atom.Span && n.DataAtom != atom.Div:
		return false
	}
	isLabel := n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode &&
		(isCopyLabel(n.FirstChild.Data) || dom.HasClass(n, "lang", "language"))
	if !isLabel {
		return false
	}
	inHeader := n.Parent.DataAtom == atom.Div && shortText(n.Parent) != "" && isBesideCode(n.Parent)
	return inHeader || isBesideCode(n)
}

// isDecorationInCode recognises what a highlighter puts inside a code block: line numbers, buttons and tooltips.
func isDecorationInCode(n *html.Node) bool {
	switch {
	case n.DataAtom == atom.Button, n.DataAtom == atom.Textarea, isCopyButton(n), isLineNumberInCode(n):
		return true
	case dom.Attr(n, "role") == "button", dom.Attr(n, "role") == "tooltip":
		return true
	case dom.HasClassWord(n, "copy", "clipboard"):
		return n.DataAtom == atom.A || dom.HasClassWord(n, "btn", "button")
	case dom.HasClass(n, "tooltip"): // with an element inside, it is the code that has the tooltip
		return htmldom.FirstChildElement(n) == nil
	}
	return dom.HasClass(n, "tooltiptext", "twoslash-popup-code", "ttc", "hljs-button")
}

func isCopyButton(n *html.Node) bool {
	if n.Data == "clipboard-copy" {
		return true
	}
	isNamed := dom.Attr(n, "role") == "button" || dom.HasClassWord(n, "copy", "clipboard", "btn", "button")
	return isNamed && isCopyLabel(shortText(n))
}

func isCopyLabel(text string) bool {
	const maxBytes = 80
	if len(text) > maxBytes {
		return false
	}
	switch strings.ToLower(strings.Trim(text, "! \t\n")) {
	case "copy", "copied", "copy code", "copy to clipboard", "kopieren", "copier", "copiar", "copia", "копировать",
		"复制", "复制代码", "複製", "コピー", "복사":
		return true
	}
	return false
}

// isBesideCode reports whether the element before or after n is a code block, or starts with one.
func isBesideCode(n *html.Node) bool {
	for _, neighbour := range [...]*html.Node{htmldom.NextSiblingElement(n), htmldom.PrevSiblingElement(n)} {
		if neighbour != nil && codeAt(neighbour) != nil {
			return true
		}
	}
	return false
}

// shortText returns the text of an element that is small enough to be a label, or else "".
func shortText(n *html.Node) string {
	text, _ := dom.ShortText(n)
	return text
}
