package tex

import (
	"slices"
	"strconv"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// This file reads formulas that were drawn with neither TeX nor MathML beside them.

// asMathML returns the name of the MathML element that n is or draws, and its parts in MathML's order.
func asMathML(n *html.Node) (name string, parts []*html.Node) {
	parts = htmldom.AllChildElements(n)
	name = dom.Attr(n, "data-mml-node")
	if name != "" { // MathJax, as SVG
		parts = slices.DeleteFunc(parts, func(part *html.Node) bool { return !dom.HasAttr(part, "data-mml-node") })
		switch {
		case name == "msubsup" && len(parts) == 3:
			return name, []*html.Node{parts[0], parts[2], parts[1]}
		case name == "msqrt" && len(parts) > 0:
			return name, parts[:len(parts)-1] // the last part draws the sign
		}
		return name, parts
	}
	switch n.Data { // MathJax, as HTML
	case "mjx-frac":
		return "mfrac", parts
	case "mjx-msup", "mjx-msub", "mjx-mi", "mjx-mo", "mjx-mtext", "mjx-mtr":
		return strings.TrimPrefix(n.Data, "mjx-"), parts
	case "mjx-msubsup":
		if len(parts) == 2 {
			if scripts := htmldom.AllChildElements(parts[1]); len(scripts) > 1 {
				return "msubsup", []*html.Node{parts[0], scripts[len(scripts)-1], scripts[0]}
			}
		}
	case "mjx-sqrt":
		return "msqrt", parts[min(1, len(parts)):]
	case "mjx-itable":
		return "mtable", parts
	case "span":
		return fromKaTeX(n, parts)
	}
	return withoutPrefix(n.Data), parts
}

// withoutPrefix returns "mfrac" for "mml:mfrac".
func withoutPrefix(name string) string { return name[strings.IndexByte(name, ':')+1:] }

// fromKaTeX is asMathML for KaTeX, which stacks the parts of a fraction or of scripts from the bottom up.
func fromKaTeX(n *html.Node, parts []*html.Node) (string, []*html.Node) {
	nothing := &html.Node{Type: html.TextNode}
	switch {
	case dom.HasClass(n, "mfrac"):
		return "mfrac", swapped(stackIn(n))
	case dom.HasClass(n, "sqrt"):
		return "msqrt", stackIn(n)
	case dom.HasClass(n, "msupsub"):
		scripts := append([]*html.Node{nothing}, stackIn(n)...)
		switch {
		case len(scripts) > 2:
			return "msubsup", scripts
		case len(parts) > 0 && dom.HasClass(parts[0], "vlist-t2"): // it reaches below the line
			return "msub", scripts
		}
		return "msup", scripts
	}
	return n.Data, parts
}

// stackIn returns the rows with text of the first stack below n.
func stackIn(n *html.Node) []*html.Node {
	for inner := range n.Descendants() {
		if dom.HasClass(inner, "vlist") {
			return slices.DeleteFunc(htmldom.AllChildElements(inner), func(row *html.Node) bool {
				text, short := dom.ShortText(row)
				return short && text == ""
			})
		}
	}
	return nil
}

// glyph returns the character that an element of MathJax's draws, or "".
func glyph(n *html.Node) string {
	code := dom.Attr(n, "data-c")
	if n.Data == "mjx-c" && n.FirstChild == nil {
		code, _, _ = strings.Cut(strings.TrimPrefix(dom.Attr(n, "class"), "mjx-c"), " ")
	}
	if code == "" {
		return ""
	}
	c, err := strconv.ParseInt(code, 16, 32)
	if err != nil {
		return ""
	}
	return norm.NFKC.String(string(rune(c))) // an italic 𝑥 is the variable x
}

// characters returns the text and the glyphs below n.
func characters(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		} else {
			text.WriteString(glyph(inner))
		}
	}
	return text.String()
}
