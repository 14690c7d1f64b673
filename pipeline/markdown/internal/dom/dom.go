// Package dom reads the attributes and class names of HTML elements. Its functions run for every element of a page,
// so they do not allocate.
package dom

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxAttrs is how many attributes of an element are read. Those of a wrapper are read again for each thing inside it.
const maxAttrs = 100

// Attr returns the value of an attribute, or "" if the element does not have it.
func Attr(n *html.Node, key string) string {
	for i := range min(len(n.Attr), maxAttrs) {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val
		}
	}
	return ""
}

// HasAttr reports whether the element has an attribute, even an empty one.
func HasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr[:min(len(n.Attr), maxAttrs)], func(a html.Attribute) bool { return a.Key == key })
}

// Class returns the element's classes, up to a limit: those of a wrapper are read again for each thing inside it.
func Class(n *html.Node) string {
	const maxBytes = 1000
	class := Attr(n, "class")
	return class[:min(len(class), maxBytes)]
}

// HasClass reports whether the element has one of the classes.
func HasClass(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(Class(n)) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return false
}

// Style returns the value of a property in the element's style attribute, or "".
func Style(n *html.Node, property string) string {
	for rest := Attr(n, "style"); rest != ""; {
		var declaration string
		declaration, rest, _ = strings.Cut(rest, ";")
		name, value, _ := strings.Cut(declaration, ":")
		if strings.EqualFold(strings.TrimSpace(name), property) {
			value, _, _ = strings.Cut(value, "!")
			return strings.ToLower(strings.TrimSpace(value))
		}
	}
	return ""
}

// Words yields the words of a class name or id in lower case. "post-shareBar2" has post, share and bar.
func Words(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(name); {
			start := i
			for i < len(name) && 'A' <= name[i] && name[i] <= 'Z' {
				i++
			}
			if i-start > 1 && i < len(name) && isLower(name[i]) {
				i-- // the last capital starts the next word, as in "UIMenu"
			}
			for i < len(name) && isLower(name[i]) {
				i++
			}
			if i == start {
				i++
				continue
			}
			word := name[start:i]
			if !isLower(word[0]) {
				word = strings.ToLower(word)
			}
			if !yield(word) {
				return
			}
		}
	}
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// HasClassWord reports whether one of the words is part of one of the element's classes.
func HasClassWord(n *html.Node, words ...string) bool {
	for word := range Words(Class(n)) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// ShortText returns the trimmed text below n if n has at most a few nodes and the text is short. It is for labels,
// and takes constant time.
func ShortText(n *html.Node) (text string, ok bool) {
	const maxNodes, maxBytes = 24, 500
	nodes := 0
	for inner := range n.Descendants() {
		nodes++
		if nodes > maxNodes {
			return "", false
		}
		if inner.Type == html.TextNode {
			if len(text)+len(inner.Data) > maxBytes {
				return "", false
			}
			text += inner.Data
		}
	}
	return strings.TrimSpace(text), true
}

// OneLine trims the text and turns each run of white space into one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
