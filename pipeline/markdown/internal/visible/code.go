package visible

import (
	"bytes"
	"strings"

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
		return dom.HasClass(n, "cm-content", "CodeMirror-code") ||
			(dom.Style(n, "white-space") == "pre" && strings.Contains(dom.Style(n, "font-family"), "mono"))
	}
	return false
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
			dom.HasClass(n, "line", "code-line", "token-line", "codeline", "giallo-l", "highlight-line")
	}
	return false
}

// isCodeDecoration recognises what a highlighter adds to code: line numbers, a copy button, the language's name.
func isCodeDecoration(n *html.Node) bool {
	if isLineNumbers(n) {
		return true
	}
	if dom.HasClass(n, "lang") {
		next := dom.NextElement(n)
		return next != nil && next.DataAtom == atom.Pre
	}
	if class := dom.Attr(n, "class"); !strings.Contains(class, "opy") && !strings.Contains(class, "lipboard") {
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
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if isLineNumberClass(class) {
			return n.DataAtom != atom.Pre && n.DataAtom != atom.Code && hasOnlyNumbers(n)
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

// addCodeTable adds a table that has line numbers in one column and code in the next, as its title and one code
// block. It returns false for any other table.
func (b *builder) addCodeTable(list *childList, table *html.Node) bool {
	var titles, code []*html.Node
	for _, section := range dom.Elements(table) {
		for _, row := range dom.Elements(section) {
			switch cells := dom.Elements(row); {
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
	list.add(&Node{Kind: Code, Source: code[0], Text: b.codeText(code...)})
	return true
}

func isNumberedCode(numbers, code *html.Node) bool {
	if numbers.DataAtom != atom.Td || !hasOnlyNumbers(numbers) {
		return false
	}
	if soleBlock(numbers) != nil {
		return soleBlock(code) != nil
	}
	return isLineNumbers(numbers) && (soleBlock(code) != nil || dom.HasClassWord(code, "code", "content", "line"))
}

// soleBlock returns the <pre> that is the first thing in a cell, perhaps inside wrappers. It may return nil.
func soleBlock(cell *html.Node) *html.Node {
	const maxWrappers = 3
	for range maxWrappers {
		inner := dom.Elements(cell)
		if len(inner) == 0 {
			return nil
		}
		cell = inner[0]
		if cell.DataAtom == atom.Pre {
			return cell
		}
	}
	return nil
}

// codeText returns the lines of code in the elements, each of which starts a line.
func (b *builder) codeText(elements ...*html.Node) string {
	lines := codeLines{dropped: b.dropped}
	for _, n := range elements {
		lines.addLine(n)
	}
	text := strings.ReplaceAll(string(lines.text), "\u00a0", " ")
	text = strings.TrimRight(text, " \t\n")
	indented := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return text[strings.LastIndexByte(text[:indented], '\n')+1:]
}

// codeLines joins highlighted code, so that a line ends once whether its markup has a line break, an element for the
// line, or both.
type codeLines struct {
	dropped map[*html.Node]bool
	text    []byte
	// lineEnded is true after an element for a line whose break has not been written.
	lineEnded bool
}

func (c *codeLines) addLine(line *html.Node) {
	if c.lineEnded || (len(c.text) > 0 && !bytes.HasSuffix(c.text, []byte("\n"))) {
		c.addText("\n")
	}
	start := len(c.text)
	c.addChildren(line)
	if len(c.text) == start || !bytes.HasSuffix(c.text, []byte("\n")) {
		c.lineEnded = true
	}
}

func (c *codeLines) addChildren(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			if !isSpaceBetweenBlocks(n) {
				c.addText(n.Data)
			}
		case n.Type != html.ElementNode || c.isLeftOut(n):
		case n.DataAtom == atom.Br:
			c.addText("\n")
		case isCodeLine(n):
			c.addLine(n)
		default:
			c.addChildren(n)
		}
	}
}

func (c *codeLines) isLeftOut(n *html.Node) bool {
	if c.dropped[n] || n.DataAtom == atom.Button || n.DataAtom == atom.Textarea || isNeverContent(n) || isHidden(n) {
		return true
	}
	unselectable := dom.Style(n, "user-select") == "none" || dom.Style(n, "-webkit-user-select") == "none" ||
		dom.HasClass(n, "select-none") || dom.HasAttr(n, "data-nosnippet")
	return (unselectable && hasOnlyNumbers(n)) || isCodeDecoration(n) || dom.HasClass(n, "tooltip", "twoslash-popup-code")
}

// isSpaceBetweenBlocks recognises the white space that only indents the HTML round a <div> or a row.
func isSpaceBetweenBlocks(text *html.Node) bool {
	isBlock := func(n *html.Node) bool { return n != nil && (isBlockTag(n.DataAtom) || n.DataAtom == atom.Pre) }
	return (isBlock(text.PrevSibling) || isBlock(text.NextSibling)) &&
		strings.Contains(text.Data, "\n") && strings.TrimSpace(text.Data) == ""
}

func (c *codeLines) addText(text string) {
	if c.lineEnded && !strings.HasPrefix(text, "\n") {
		c.text = append(c.text, '\n')
	}
	c.lineEnded = false
	c.text = append(c.text, text...)
}
