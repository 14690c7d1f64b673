package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// codeText returns the lines of code in the elements, each of which starts a line.
func codeText(dropped map[*html.Node]bool, elements ...*html.Node) string {
	lines := codeLines{dropped: dropped}
	for _, n := range elements {
		lines.addLine(n)
	}
	text := strings.ReplaceAll(lines.text.String(), "\u00a0", " ")
	text = strings.TrimRight(text, " \t\n")
	indented := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return text[strings.LastIndexByte(text[:indented], '\n')+1:]
}

// codeLines joins highlighted code, so that a line ends once whether its markup has a line break, an element for the
// line, or both.
type codeLines struct {
	dropped map[*html.Node]bool
	text    strings.Builder
	// lineEnded is true after an element for a line whose break has not been written.
	lineEnded bool
}

func (c *codeLines) addLine(line *html.Node) {
	if c.lineEnded || (c.text.Len() > 0 && !strings.HasSuffix(c.text.String(), "\n")) {
		c.addText("\n")
	}
	start := c.text.Len()
	c.addChildren(line)
	if c.text.Len() == start || !strings.HasSuffix(c.text.String(), "\n") {
		c.lineEnded = true
	}
}

func (c *codeLines) addChildren(parent *html.Node) {
	allAreLines := childrenAreLines(parent)
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			if !isSpaceBetweenBlocks(n) {
				c.addText(n.Data)
			}
		case n.Type != html.ElementNode || c.isLeftOut(n):
		case n.DataAtom == atom.Br:
			c.addText("\n")
		case allAreLines, isCodeLine(n):
			c.addLine(n)
		default:
			c.addChildren(n)
		}
	}
}

func (c *codeLines) isLeftOut(n *html.Node) bool {
	return c.dropped[n] || isNeverContent(n) || isHidden(n) || isDecorationInCode(n)
}

// isSpaceBetweenBlocks recognises the white space that only indents the HTML round a <div> or a row.
func isSpaceBetweenBlocks(text *html.Node) bool {
	isBlock := func(n *html.Node) bool { return n != nil && (isBlockTag(n.DataAtom) || n.DataAtom == atom.Pre) }
	return (isBlock(text.PrevSibling) || isBlock(text.NextSibling)) &&
		strings.Contains(text.Data, "\n") && strings.TrimSpace(text.Data) == ""
}

func (c *codeLines) addText(text string) {
	if c.lineEnded && !strings.HasPrefix(text, "\n") {
		c.text.WriteByte('\n')
	}
	c.lineEnded = false
	c.text.WriteString(text)
}
