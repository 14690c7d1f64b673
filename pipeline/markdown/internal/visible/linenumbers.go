package visible

import (
	"strconv"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// isLineNumberColumn recognises the numbers that stand beside a code block. Its name alone does not make an element
// one, since a "timeline-number" or a "gutter" elsewhere is content.
func isLineNumberColumn(n *html.Node) bool {
	numbers, ok := numbersIn(n)
	switch {
	case !ok || len(numbers) == 0 || n.DataAtom == atom.Td:
		return false
	case n.DataAtom != atom.Pre && isNamedLineNumbers(n):
		return isBesideCode(n)
	}
	// A program's output can be numbers too, so these must stand before other code and count its lines.
	next := htmldom.NextSiblingElement(n)
	if numbers[0] != "1" || !countUp(numbers) || next == nil || codeAt(next) == nil {
		return false
	}
	looksAlike := n.DataAtom == next.DataAtom && dom.Class(n) == dom.Class(next)
	return !looksAlike && strings.Count(codeText(nil, codeAt(next)), "\n")+1 == len(numbers)
}

// isLineNumberInCode recognises the number of a line, or those of all lines, inside a code block.
func isLineNumberInCode(n *html.Node) bool {
	if n.DataAtom == atom.Td && htmldom.NextSiblingElement(n) != nil && isNumberedCode(n, htmldom.NextSiblingElement(n)) {
		return true
	}
	isMarked := (isNamedLineNumbers(n) && n.DataAtom != atom.Code && n.DataAtom != atom.Pre) || isNotCopied(n)
	if !isMarked || dom.HasClass(n, "line") {
		return false
	}
	_, ok := numbersIn(n)
	return ok
}

// isNotCopied recognises what a page keeps from the clipboard or from a screen reader.
func isNotCopied(n *html.Node) bool {
	return dom.Style(n, "user-select") == "none" || dom.Style(n, "-webkit-user-select") == "none" ||
		dom.HasClass(n, "select-none") || dom.HasAttr(n, "data-nosnippet") ||
		(dom.Attr(n, "aria-hidden") == "true" && n.DataAtom == atom.Span && strings.TrimSpace(shortText(n)) != "")
}

// isNumberedCode recognises two cells of a row: line numbers, and their code.
func isNumberedCode(numberCell, codeCell *html.Node) bool {
	numbers, ok := numbersIn(numberCell)
	if numberCell.DataAtom != atom.Td || !ok {
		return false
	}
	if soleBlock(numberCell) != nil || countUp(numbers) {
		return soleBlock(codeCell) != nil || dom.HasClassWord(codeCell, "code")
	}
	first := htmldom.FirstChildElement(codeCell)
	isCode := soleBlock(codeCell) != nil || dom.HasClassWord(codeCell, "code", "content", "line") ||
		(first != nil && first.DataAtom == atom.Code && first == codeCell.FirstChild && first == codeCell.LastChild)
	return isCode && (isNamedLineNumbers(numberCell) || dom.HasClassWord(numberCell, "num"))
}

func isNamedLineNumbers(n *html.Node) bool {
	previous := ""
	for word := range dom.Words(dom.Attr(n, "class")) {
		switch word {
		case "ln", "lnt", "lnr", "gutter", "gutters", "nums", "numbering", "lineno", "linenos", "linenr", "linenodiv",
			"linenum", "linenums", "linenumber", "linenumbers":
			return true
		case "no", "nos", "nr", "num", "number", "numbers":
			if previous == "line" {
				return true
			}
		}
		previous = word
	}
	return false
}

// numbersIn returns the numbers below n, up to a limit. It returns false if there is any other text.
func numbersIn(n *html.Node) (numbers []string, ok bool) {
	const maxDepth, maxNumbers = 6, 10_000 // the depth keeps the cost low where such elements nest
	if !holdsOnlyNumbers(n, maxDepth) {
		return nil, false
	}
	for inner := range n.Descendants() {
		if inner.Type != html.TextNode {
			continue
		}
		for field := range strings.FieldsSeq(inner.Data) {
			if number := strings.Trim(field, ".:|"); number != "" && len(numbers) < maxNumbers {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers, true
}

func holdsOnlyNumbers(n *html.Node, levels int) bool {
	for child := range n.ChildNodes() {
		if levels == 0 || !holdsOnlyNumbers(child, levels-1) {
			return false
		}
	}
	isOther := func(c rune) bool { return !strings.ContainsRune("0123456789.:| \t\n\u00a0", c) }
	return n.Type != html.TextNode || !strings.ContainsFunc(n.Data, isOther)
}

// countUp reports whether there are several numbers, each one more than the one before.
func countUp(numbers []string) bool {
	for i := 1; i < len(numbers); i++ {
		before, err := strconv.Atoi(numbers[i-1])
		if err != nil || strings.TrimLeft(numbers[i], "0") != strconv.Itoa(before+1) {
			return false
		}
	}
	return len(numbers) > 1
}
