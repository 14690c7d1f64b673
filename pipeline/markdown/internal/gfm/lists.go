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
	before, items := splitItems(slices.Collect(list.Children()), atom.Li)
	for _, n := range before {
		w.node(n)
	}
	number, step := 1, 1
	if dom.HasAttr(list.Source, "reversed") {
		number, step = len(items), -1
	}
	number = numberOr(list.Attr("start"), number)
	written := false
	for _, parts := range items {
		marker := "- "
		if list.Tag == atom.Ol {
			number = numberOr(parts[0].Attr("value"), number)
			marker = strconv.Itoa(min(max(number, 0), maxItemNumber)) + ". "
			number += step
		}
		written = w.listItem(marker, parts, written) || written
	}
}

// splitItems divides a list's children before each element with the tag. Pages often put a nested list after its item
// and not inside it, so an item takes all that stands before the next.
func splitItems(children []*visible.Node, tag atom.Atom) (before []*visible.Node, items [][]*visible.Node) {
	for _, child := range children {
		switch last := len(items) - 1; {
		case child.Tag == tag:
			items = append(items, []*visible.Node{child})
		case last < 0:
			before = append(before, child)
		default:
			items[last] = append(items[last], child)
		}
	}
	return before, items
}

// listItem is item with no blank line before it, if it follows another item or starts a nested list.
func (w *writer) listItem(marker string, parts []*visible.Node, followsItem bool) bool {
	w.endParagraph()
	// Directly under a paragraph, only a bullet or the number 1 starts a list.
	nested := w.out.inItem() && (marker == "- " || marker == "1. ")
	if !w.out.atItemStart() {
		w.out.tight = followsItem || nested
	}
	return w.item(marker, parts...)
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
	before, items := splitItems(slices.DeleteFunc(slices.Collect(dl.Children()), (*visible.Node).IsSpace), atom.Dt)
	written := len(before) > 0 && w.listItem("- ", before, false)
	for _, parts := range items {
		written = w.listItem("- ", parts, written) || written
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
