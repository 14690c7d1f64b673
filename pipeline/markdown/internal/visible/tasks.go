package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Checkbox reports whether the node is a checkbox, or the item of a task list that stands for one, and if it is ticked.
func (n *Node) Checkbox() (ticked, ok bool) {
	source := n.Source
	switch {
	case n.Tag == atom.Input:
		return dom.HasAttr(source, "checked"), strings.EqualFold(n.Attr("type"), "checkbox")
	case n.Attr("role") == "checkbox":
		return n.Attr("aria-checked") == "true", true
	case n.Tag != atom.Li:
		return dom.HasClass(source, "checkbox-on"), dom.HasClass(source, "checkbox-on", "checkbox-off")
	case n.Attr("data-checked") != "":
		return n.Attr("data-checked") == "true", true
	case strings.HasSuffix(n.Attr("data-list"), "checked"):
		return n.Attr("data-list") == "checked", true
	}
	return dom.HasClass(source, "checked"), dom.HasClass(source, "task-list-item") ||
		dom.HasClass(source.Parent, "task-list", "inline-task-list")
}

// isStateOfTask recognises a checkbox that is hidden because a style sheet draws it. One that is neither ticked nor
// disabled may as well be the switch of a menu.
func isStateOfTask(n *html.Node) bool {
	return n.DataAtom == atom.Input && (dom.HasAttr(n, "checked") || dom.HasAttr(n, "disabled"))
}
