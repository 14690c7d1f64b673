// Package tex finds the formulas of a page and gives each as TeX. It knows the markup of MathJax, KaTeX and MediaWiki,
// MathML, and TeX that is written in the text for a script to typeset.
package tex

import (
	"strings"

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
	case n.DataAtom == atom.Math:
		return fromMath(n), true
	case n.DataAtom == atom.Script:
		kind := dom.Attr(n, "type")
		if !strings.HasPrefix(kind, "math/tex") {
			return Formula{}, false
		}
		return Formula{TeX: dom.Text(n), Display: strings.Contains(kind, "display")}, true
	case n.DataAtom == atom.Img:
		alt := dom.Attr(n, "alt")
		return Formula{TeX: alt}, alt != "" && dom.HasClass(n, "latex", "tex", "math")
	case n.Data == "mjx-container":
		return fromTypeset(n, dom.Attr(n, "display") == "true"), true
	}
	class := dom.Attr(n, "class")
	if !strings.Contains(class, "at") && !strings.Contains(class, "MJX") { // a quick test for the names below
		return Formula{}, false
	}
	switch {
	case dom.HasClass(n, "MathJax_Preview"):
		return Formula{}, true
	case dom.HasClass(n, "katex", "katex-display", "mwe-math-element"):
		return fromTypeset(n, dom.HasClass(n, "katex-display")), true
	case strings.Contains(class, "MathJax") || dom.HasClass(n, "MJXc-display"):
		// MathJax 2 keeps the source in a script after what it has typeset.
		if next := dom.NextElement(n); next != nil && strings.HasPrefix(dom.Attr(next, "type"), "math/tex") {
			return Formula{}, true
		}
	case dom.HasClass(n, "math", "arithmatex") && n.FirstChild != nil && n.FirstChild == n.LastChild:
		if n.FirstChild.Type == html.TextNode {
			return fromSource(n.FirstChild.Data, n.DataAtom == atom.Div || dom.HasClass(n, "display"))
		}
	}
	return Formula{}, false
}

// fromTypeset reads a formula that a script or server has already drawn. The source is usually kept beside the drawing.
func fromTypeset(n *html.Node, display bool) Formula {
	var formula Formula
	if math := firstMath(n); math != nil {
		formula = fromMath(math)
	} else if source := firstAttr(n, "data-latex", "alt", "aria-label"); source != "" {
		formula.TeX = withoutStyle(source)
	} else {
		formula.TeX = fromMathML(n)
	}
	formula.Display = formula.Display || display
	return formula
}

func firstMath(n *html.Node) *html.Node {
	for inner := range n.Descendants() {
		if inner.DataAtom == atom.Math {
			return inner
		}
	}
	return nil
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
	formula := Formula{Display: dom.Attr(math, "display") == "block"}
	for n := range math.Descendants() {
		if n.Data == "annotation" && strings.Contains(strings.ToLower(dom.Attr(n, "encoding")), "tex") &&
			!strings.HasPrefix(dom.Attr(n, "encoding"), "text/") {
			formula.TeX = withoutStyle(dom.Text(n))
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
