package visible

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// pairByPosition finds the panels of tabs that do not point at them. It returns as many labels as panels, perhaps none.
func pairByPosition(list *Node, labels []*Node) (paired, panels []*Node) {
	next := blockAfter(list)
	if next == nil || len(labels) == 0 {
		return nil, nil
	}
	for n := next; n != nil && len(panels) < len(labels) && isNamedPanel(n.Source); n = n.Next() {
		panels = append(panels, n)
	}
	if len(panels) < len(labels) && !isMarkedAsPanel(next.Source) {
		panels = nearest(next, func(n *Node) bool { return isMarkedAsPanel(n.Source) })
	}
	if len(panels) == 0 {
		panels = nearest(next, func(n *Node) bool { return isNamedPanel(n.Source) })
	}
	if len(panels) == 0 && list.Attr("role") == "" && (list.Tag != atom.Ul || isNamedPanel(next.Source)) {
		panels = nearest(next, (*Node).IsBlock)
	}
	if len(panels) == 1 && len(labels) > 1 { // scripts make the other panels when they are opened
		labels = slices.DeleteFunc(labels, func(n *Node) bool { return n.Attr("aria-selected") != "true" })
	}
	if len(panels) != len(labels) {
		return nil, nil
	}
	return labels, panels
}

// blockAfter returns what follows a tab list, or follows a wrapper round it.
func blockAfter(list *Node) *Node {
	const maxWrappers = 3
	for range maxWrappers {
		if list.Next() != nil || list.Parent == nil {
			break
		}
		list = list.Parent
	}
	return list.Next()
}
