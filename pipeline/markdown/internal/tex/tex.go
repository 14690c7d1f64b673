// Package tex finds the formulas of a page and gives each as TeX. It knows the markup of MathJax, KaTeX and MediaWiki,
// MathML, and TeX that is written in the text for a script to typeset.
package tex

import (
	"cmp"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Formula is one formula of a page.
type Formula struct {
	// TeX is the source, without delimiters. It is empty for an element that only repeats a formula beside it.
	TeX string
	// Display is true for a formula on a line of its own.
	Display bool
}

// FromElement returns the formula that an element shows. It returns false for any other element.
func FromElement(n *html.Node) (Formula, bool) {
	switch {
	case isMath(n):
		return fromMath(n), true
	case n.DataAtom == atom.Script:
		return fromScript(n)
	case n.DataAtom == atom.Img:
		return fromPicture(n)
	case n.Data == "mjx-container":
		return fromTypeset(n, dom.Attr(n, "display") == "true"), true
	}
	if source := cmp.Or(dom.Attr(n, "data-tex"), dom.Attr(n, "data-latex")); source != "" {
		return Formula{TeX: source, Display: n.DataAtom == atom.Div}, true
	}
	class := dom.Attr(n, "class")
	switch {
	case class == "" && n.DataAtom != 0:
	case dom.HasClass(n, "katex", "katex-display", "mwe-math-element") && htmldom.FirstChildElement(n) != nil:
		return fromTypeset(n, dom.HasClass(n, "katex-display")), true
	case strings.Contains(class, "MathJax") || strings.Contains(class, "MJXc-display"):
		return fromMathJax2(n)
	case n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode && IsMarked(n):
		isDisplay := n.DataAtom == atom.Div || dom.HasClassWord(n, "display") || dom.HasAttr(n, "block")
		return fromSource(n.FirstChild.Data, isDisplay)
	}
	return Formula{}, false
}

// IsMarked reports whether an element's name or class says that it holds TeX for a script to typeset.
func IsMarked(n *html.Node) bool {
	if n.DataAtom == 0 && (n.Data == "math-renderer" || n.Data == "d-math") {
		return true
	}
	return dom.HasClass(n, "math", "arithmatex", "latex", "tex", "katex", "mathjax", "katex-eq", "math-tex",
		"math-container", "math-inline", "math-display")
}

// isMath recognises <math>, also with the prefix that it has in pages made from XML.
func isMath(n *html.Node) bool {
	return n.DataAtom == atom.Math || (n.DataAtom == 0 && n.Type == html.ElementNode && strings.HasSuffix(n.Data, ":math"))
}

func fromScript(script *html.Node) (Formula, bool) {
	kind := dom.Attr(script, "type")
	switch {
	case !strings.HasPrefix(kind, "math/"):
		return Formula{}, false
	case strings.HasPrefix(kind, "math/mml"):
		return fromMathMLText(htmldom.CollectText(script))
	}
	return Formula{TeX: htmldom.CollectText(script), Display: strings.Contains(kind, "display")}, true
}

// fromPicture reads a picture of a formula, whose source is its alternative text.
func fromPicture(img *html.Node) (Formula, bool) {
	alt := dom.Attr(img, "alt")
	inMarked := IsMarked(img.Parent) || (img.Parent.DataAtom == atom.P && IsMarked(img.Parent.Parent))
	isNamed := inMarked || dom.HasClassWord(img, "math", "latex", "formula", "equation")
	return Formula{TeX: withoutStyle(alt)}, alt != "" && (IsMarked(img) || (isNamed && looksLikeTeX(alt)))
}

// fromMathJax2 reads what MathJax 2 has typeset. It usually keeps the source in a script that follows.
func fromMathJax2(n *html.Node) (Formula, bool) {
	next := htmldom.NextSiblingElement(n)
	if dom.HasClass(n, "MathJax_Preview") || (next != nil && strings.HasPrefix(dom.Attr(next, "type"), "math/")) {
		return Formula{}, true
	}
	if source := dom.Attr(n, "data-mathml"); source != "" {
		return fromMathMLText(source)
	}
	for _, child := range htmldom.AllChildElements(n) {
		if dom.HasClass(child, "MJX_Assistive_MathML") {
			return fromTypeset(child, false), true
		}
	}
	return Formula{}, false
}

// fromMathMLText reads MathML that is kept as text, in a script or an attribute.
func fromMathMLText(source string) (Formula, bool) {
	const maxBytes = 64 << 10 // the page's limits do not cover this tree
	doc, err := html.Parse(strings.NewReader(source[:min(len(source), maxBytes)]))
	if err != nil || !htmldom.ContainsNode(doc, isMath) {
		return Formula{}, false
	}
	return fromTypeset(doc, false), true
}

// fromTypeset reads a formula that a script or server has already drawn. The source is usually kept beside the drawing.
func fromTypeset(n *html.Node, display bool) Formula {
	var formula Formula
	if math := htmldom.FindFirstNode(n, isMath); math != nil {
		formula = fromMath(math)
	} else if source := firstAttr(n, "data-latex", "alt", "aria-label"); source != "" {
		formula.TeX = withoutStyle(source)
	} else {
		formula.TeX = fromMathML(n)
	}
	formula.Display = formula.Display || display
	return formula
}

// firstAttr returns the first value of one of the attributes, on n or below it.
func firstAttr(n *html.Node, keys ...string) string {
	for _, key := range keys {
		if value := dom.Attr(n, key); value != "" {
			return value
		}
	}
	for child := range n.ChildNodes() {
		if value := firstAttr(child, keys...); value != "" {
			return value
		}
	}
	return ""
}

// fromMath prefers the TeX that a <math> element was made from to a translation of its MathML.
func fromMath(math *html.Node) Formula {
	formula := Formula{Display: dom.Attr(math, "display") == "block" || dom.Attr(math, "mode") == "display"}
	for n := range math.Descendants() {
		if withoutPrefix(n.Data) == "annotation" && strings.Contains(strings.ToLower(dom.Attr(n, "encoding")), "tex") &&
			!strings.HasPrefix(dom.Attr(n, "encoding"), "text/") {
			formula.TeX = withoutStyle(htmldom.CollectText(n))
			return formula
		}
	}
	// The alternative text may also be words for a screen reader.
	if alt := dom.Attr(math, "alttext"); looksLikeTeX(alt) {
		formula.TeX = withoutStyle(alt)
	} else {
		formula.TeX = fromMathML(math)
	}
	return formula
}

// fromSource reads the text of an element that is marked as mathematics, with or without delimiters.
func fromSource(text string, display bool) (Formula, bool) {
	text = strings.TrimSpace(text)
	before, formula, after, found := NewScanner(SingleDollars).Cut(text)
	if found {
		return formula, before == "" && after == ""
	}
	return Formula{TeX: text, Display: display}, looksLikeTeX(text)
}

func looksLikeTeX(text string) bool { return strings.ContainsAny(text, `\^_`) }

// withoutStyle removes the wrapper that MediaWiki puts round every formula.
func withoutStyle(source string) string {
	source = strings.TrimSpace(source)
	for _, wrapper := range [...]string{`{\displaystyle `, `{\textstyle `} {
		if inner, ok := strings.CutPrefix(source, wrapper); ok && strings.HasSuffix(inner, "}") {
			return inner[:len(inner)-1]
		}
	}
	return source
}
