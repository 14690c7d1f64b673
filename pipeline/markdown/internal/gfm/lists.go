package gfm

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// maxItemNumber is the highest number that Markdown allows in a list.
const maxItemNumber = 999_999_999

func (w *writer) list(list *visible.Node) {
	children := slices.Collect(list.Children())
	number, step := 1, 1
	if dom.HasAttr(list.Source, "reversed") {
		number, step = countItems(children), -1
	}
	number = numberOr(list.Attr("start"), number)
	var items listItems
	for i, child := range children {
		if child.Tag != atom.Li {
			if !items.continued {
				w.node(child)
			}
			continue
		}
		marker := "- "
		if list.Tag == atom.Ol {
			number = numberOr(child.Attr("value"), number)
			marker = strconv.Itoa(min(max(number, 0), maxItemNumber)) + ". "
			number += step
		}
		// Pages often put a nested list after its item and not inside it.
		end := i + 1
		for end < len(children) && children[end].Tag != atom.Li {
			end++
		}
		items.write(w, marker, children[i:end])
	}
}

// listItems writes the items of one list, with no blank lines between them.
type listItems struct {
	// continued is true once there has been an item, which takes all that stands before the next.
	continued bool
	written   bool
}

func (l *listItems) write(w *writer, marker string, parts []*visible.Node) {
	w.endParagraph()
	// Directly under a paragraph, only a bullet or the number 1 starts a list.
	nested := w.out.inItem() && (marker == "- " || marker == "1. ")
	if !w.out.atItemStart() {
		w.out.tight = l.written || nested
	}
	l.continued = true
	l.written = w.item(marker, parts...) || l.written
}

// item writes a list item whose content is that of an <li> or <dt>, and any nodes after it. It reports whether the
// item had content.
func (w *writer) item(marker string, parts ...*visible.Node) bool {
	w.out.open(marker, strings.Repeat(" ", len(marker)))
	w.checkbox(parts[0])
	w.children(parts[0])
	for _, part := range parts[1:] {
		w.node(part)
	}
	w.endParagraph()
	return w.out.close()
}

func countItems(children []*visible.Node) (count int) {
	for _, child := range children {
		if child.Tag == atom.Li {
			count++
		}
	}
	return count
}

func numberOr(text string, fallback int) int {
	if number, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return number
	}
	return fallback
}

// checkbox writes the tick of a node that is a checkbox: in a list, in a table cell, or disabled so that it only shows
// a state. Any other checkbox is a control, and is left out.
func (w *writer) checkbox(n *visible.Node) {
	ticked, ok := n.Checkbox()
	mark := "[ ] "
	if ticked {
		mark = "[x] "
	}
	switch {
	case !ok:
	case w.mode == blocksAllowed && w.out.atItemStart() && (w.paragraph.empty() || w.out.checkbox == ""):
		w.out.checkbox = mark
	case w.mode == blocksAsLines, dom.HasAttr(n.Source, "disabled"):
		w.paragraph.addText(mark, w.style)
	}
}

// definitions writes a <dl>. One that holds only terms and further lists is a table of contents or an index, and
// becomes a list. In any other, a term is a bold line above its definition.
func (w *writer) definitions(dl *visible.Node) {
	if !isOutline(dl) {
		w.children(dl)
		return
	}
	children := slices.DeleteFunc(slices.Collect(dl.Children()), (*visible.Node).IsSpace)
	var items listItems
	for len(children) > 0 {
		end := 1
		for end < len(children) && children[end].Tag != atom.Dt {
			end++
		}
		items.write(w, "- ", children[:end])
		children = children[end:]
	}
}

func isOutline(dl *visible.Node) bool {
	for n := range dl.Children() {
		if n.IsSpace() || (n.Tag == atom.Dt && !isSignature(n)) {
			continue
		}
		if n.Tag != atom.Dd {
			return false
		}
		for inner := range n.Children() {
			if inner.Tag != atom.Dl && !inner.IsSpace() {
				return false
			}
		}
	}
	return true
}

func (w *writer) term(dt *visible.Node) {
	if isSignature(dt) {
		w.paragraph.add(codePiece, Printable(dt.Line()), w.style)
	} else {
		w.emphasised(dt, strong)
	}
}

// isSignature recognises the signature of a function, which Sphinx sets in spans and italics.
func isSignature(dt *visible.Node) bool { return dom.HasClass(dt.Source, "sig") }
