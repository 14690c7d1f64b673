package visible

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// isTabList recognises a row of tab labels: by its role, or by its name and its labels or buttons.
func isTabList(n *Node) bool {
	if n.Attr("role") == "tablist" || (n.Tag == atom.Ul && dom.HasClass(n.Source, "nav-tabs")) {
		return true
	}
	for child := range n.Children() {
		if child.Tag != atom.Label && child.Tag != atom.Input && child.Tag != atom.Button && !child.IsSpace() {
			return false
		}
	}
	return n.first != nil && isNamedTabs(n.Source)
}

func isNamedTabs(n *html.Node) bool {
	const maxClassBytes = 200 // a parent's class is read again for each button in it
	return len(dom.Attr(n, "class")) < maxClassBytes && dom.HasClassWord(n, "tab", "tabs", "tabbed")
}

func isTabPanel(n *html.Node) bool {
	return dom.Attr(n, "role") == "tabpanel" || dom.HasClass(n, "tab-pane", "tab-panel", "tabcontent")
}

// labelPanels moves each label of a tab list to the start of its panel. It does nothing unless it finds one panel for
// each label.
func labelPanels(tabList *Node) {
	labels := nearest(tabList, func(n *Node) bool {
		return n.Attr("role") == "tab" || n.Tag == atom.Label || n.Tag == atom.A || n.Tag == atom.Button
	})
	panels := panelsAfter(tabList, len(labels))
	if len(panels) == 1 && len(labels) > 1 { // scripts make the other panels when they are opened
		labels = slices.DeleteFunc(labels, func(n *Node) bool { return n.Attr("aria-selected") != "true" })
	}
	if len(labels) == 0 || len(panels) != len(labels) {
		return
	}
	tabList.Cut = true
	for i, panel := range panels {
		// The panel becomes a block of two children: the label, and what the panel was.
		content := *panel
		content.Parent, content.next = panel, nil
		for child := content.first; child != nil; child = child.next {
			child.Parent = &content
		}
		label := &Node{Kind: TabLabel, Source: &html.Node{}, Parent: panel, next: &content}
		label.first = &Node{Kind: Text, Source: label.Source, Parent: label, Text: labels[i].Line()}
		*panel = Node{Kind: Block, Source: label.Source, Parent: panel.Parent, first: label, next: panel.next}
	}
}

// panelsAfter returns the panels that follow a tab list, or follow a wrapper round it.
func panelsAfter(tabList *Node, count int) []*Node {
	const maxWrappers = 3
	start := tabList
	for range maxWrappers {
		if start.Next() != nil || start.Parent == nil {
			break
		}
		start = start.Parent
	}
	next := start.Next()
	if next == nil {
		return nil
	}
	var panels []*Node
	for n := next; n != nil && len(panels) < count && isTabPanel(n.Source); n = n.Next() {
		panels = append(panels, n)
	}
	if len(panels) == 0 {
		panels = nearest(next, func(n *Node) bool { return isTabPanel(n.Source) })
	}
	if len(panels) == 0 && tabList.Attr("role") == "" {
		panels = nearest(next, (*Node).IsBlock)
	}
	return panels
}

// nearest is Outermost for the first few levels below root.
func nearest(root *Node, wanted func(*Node) bool) []*Node {
	const levels = 4
	var found []*Node
	var search func(parent *Node, level int)
	search = func(parent *Node, level int) {
		for n := range parent.Children() {
			if wanted(n) {
				found = append(found, n)
			} else if level < levels {
				search(n, level+1)
			}
		}
	}
	search(root, 1)
	return found
}
