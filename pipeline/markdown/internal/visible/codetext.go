package visible

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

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
	switch {
	case c.dropped[n], n.DataAtom == atom.Button, n.DataAtom == atom.Textarea, isNeverContent(n), isHidden(n):
		return true
	case n.DataAtom == atom.Td && dom.NextElement(n) != nil && isNumberedCode(n, dom.NextElement(n)):
		return true
	case dom.Attr(n, "role") == "button", n.DataAtom == atom.A && dom.HasClassWord(n, "copy", "clipboard"):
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
