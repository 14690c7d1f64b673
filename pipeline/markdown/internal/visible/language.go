package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Language returns the language of a Code node, from where the common highlighters name it. It may return "".
func (n *Node) Language() string {
	const maxWrappers = 4
	element := n.Source
	if pre := soleBlock(element); pre != nil {
		element = pre
	}
	for child := range element.ChildNodes() {
		if child.DataAtom == atom.Code {
			element = child
			break
		}
	}
	for level := 0; element != nil && level <= maxWrappers; element = element.Parent {
		if name := languageOf(element); name != "" {
			return name
		}
		switch element.DataAtom {
		case atom.Body:
			return "" // a class such as lang-en is about the page
		case atom.Td, atom.Tr, atom.Tbody, atom.Table: // the table for line numbers
		default:
			level++
		}
	}
	return ""
}

func languageOf(n *html.Node) string {
	names := []string{dom.Attr(n, "data-lang"), dom.Attr(n, "data-language")}
	previous := ""
	for class := range strings.FieldsSeq(dom.Class(n)) {
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-", "mw-highlight-lang-"} {
			if name, ok := strings.CutPrefix(class, prefix); ok {
				names = append(names, name)
			}
		}
		if class == "rust" || previous == "sourceCode" || previous == "brush:" ||
			(previous == "highlight" && n.DataAtom != atom.Div && !strings.Contains(class, "-")) {
			names = append(names, class)
		}
		previous = class
	}
	for _, name := range names {
		name = strings.ToLower(name[:min(len(name), 32)])
		name = strings.TrimSuffix(name, strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-_"))
		if name != "" && name != "default" && name != "none" {
			return name
		}
	}
	return ""
}
