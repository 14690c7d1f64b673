package visible

import (
	"cmp"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// tabs gathers a page's tabs while its tree is built, and then puts each label at the start of its panel.
type tabs struct {
	// byID has a key for each id that a tab points at. The value is the panel, once that has been built.
	byID          map[string]*Node
	lists, panels []*Node
}

// note takes in each element of the page, before the tree is built.
func (t *tabs) note(n *html.Node) {
	if id := panelID(n); id != "" {
		t.byID[id] = nil
	}
}

// panelID returns the id of the panel that a tab points at. It returns "" for any other element.
func panelID(n *html.Node) string {
	isTab := dom.Attr(n, "role") == "tab"
	if !isTab && n.DataAtom != atom.A && n.DataAtom != atom.Button {
		return ""
	}
	target := cmp.Or(dom.Attr(n, "data-bs-target"), dom.Attr(n, "data-target"), dom.Attr(n, "href"))
	id, inPage := strings.CutPrefix(target, "#")
	if !inPage {
		id = dom.Attr(n, "aria-controls")
	}
	if id == "" || isTab {
		return id
	}
	toggle := cmp.Or(dom.Attr(n, "data-bs-toggle"), dom.Attr(n, "data-toggle"))
	list := n.Parent
	if list.DataAtom == atom.Li {
		list = list.Parent
	}
	if toggle == "tab" || toggle == "pill" || isNamedTabs(list) || (list.DataAtom == atom.Ul && isNamedTabs(list.Parent)) {
		return id
	}
	return ""
}

// isPanel recognises the panel of a tab, which a reader can open even if it is hidden.
func (t *tabs) isPanel(n *html.Node) bool {
	_, pointedAt := t.byID[dom.Attr(n, "id")]
	return pointedAt || isNamedPanel(n)
}

func isMarkedAsPanel(n *html.Node) bool {
	return dom.Attr(n, "role") == "tabpanel" || dom.HasClass(n, "tab-pane", "tab-panel", "tabcontent")
}

// isNamedPanel is isMarkedAsPanel with the names that pages also give to a box round all the panels.
func isNamedPanel(n *html.Node) bool {
	return isMarkedAsPanel(n) || (isNamedTabs(n) && (dom.HasClassWord(n, "pane", "panel", "content") || ownLabel(n) != ""))
}

// ownLabel returns the label that a panel carries itself, from which a script would make its tab.
func ownLabel(panel *html.Node) string {
	return cmp.Or(dom.Attr(panel, "data-title"), dom.Attr(panel, "data-label"), dom.Attr(panel, "data-tab-name"))
}

func isNamedTabs(n *html.Node) bool {
	return dom.Attr(n, "id") == "tabs" || dom.HasClassWord(n, "tab", "tabs", "tabbed")
}

// add takes in each element of the tree, once its children have been built.
func (t *tabs) add(n *Node) {
	id := n.Attr("id")
	if _, pointedAt := t.byID[id]; pointedAt && n.HeadingLevel() == 0 {
		t.byID[id] = n
	}
	switch {
	case isTabList(n):
		t.lists = append(t.lists, n)
	case ownLabel(n.Source) != "" && isNamedPanel(n.Source):
		t.panels = append(t.panels, n)
	}
}

// isTabList recognises a row of tab labels: by its role, by its first link, or by its name and its labels or buttons.
func isTabList(n *Node) bool {
	if n.Attr("role") == "tablist" {
		return true
	}
	if n.Tag == atom.Ul {
		link := htmldom.FirstChildElement(cmp.Or(htmldom.FirstChildElement(n.Source), n.Source))
		return isNamedTabs(n.Source) || (link != nil && panelID(link) != "")
	}
	for child := range n.Children() {
		if child.Tag != atom.Label && child.Tag != atom.Input && child.Tag != atom.Button && !child.IsSpace() {
			return false
		}
	}
	return n.first != nil && isNamedTabs(n.Source)
}

// labelPanels moves the labels of each list to their panels. A list whose panels it cannot find stays as it is.
func (t *tabs) labelPanels() {
	for _, list := range t.lists {
		labels := labelsIn(list)
		panels := t.panelsByID(list, labels)
		if panels == nil {
			labels, panels = pairByPosition(list, labels)
		}
		for i, panel := range panels {
			list.Cut = true
			if panel != nil {
				addLabel(panel, labels[i].Line())
			}
		}
	}
	for _, panel := range t.panels {
		addLabel(panel, ownLabel(panel.Source)) // which is "" if it has been given a label above
	}
}

func labelsIn(list *Node) []*Node {
	labels := nearest(list, func(n *Node) bool {
		return n.Attr("role") == "tab" || n.Tag == atom.Label || n.Tag == atom.A || n.Tag == atom.Button
	})
	if len(labels) == 0 {
		return nearest(list, func(n *Node) bool { return n.Tag == atom.Li })
	}
	return labels
}

// panelsByID returns the panel that each label points at, with nil where the page lacks it. It returns nil if there are
// none, or if they are inside the list, as in an accordion.
func (t *tabs) panelsByID(list *Node, labels []*Node) []*Node {
	panels := make([]*Node, len(labels))
	found := false
	for i, label := range labels {
		id := panelID(label.Source)
		panels[i] = t.byID[id]
		delete(t.byID, id) // a panel gets one label
		found = found || panels[i] != nil
		for n := panels[i]; n != nil; n = n.Parent {
			if n == list {
				return nil
			}
		}
	}
	if !found {
		return nil
	}
	return panels
}

// addLabel makes a panel a block of two children: the label, and what the panel was. An empty panel gets no label.
func addLabel(panel *Node, text string) {
	if text == "" || (panel.first == nil && panel.Text == "") {
		return
	}
	content := *panel
	content.Parent, content.next = panel, nil
	for child := content.first; child != nil; child = child.next {
		child.Parent = &content
	}
	label := &Node{Kind: TabLabel, Source: &html.Node{}, Parent: panel, next: &content}
	label.first = &Node{Kind: Text, Source: label.Source, Parent: label, Text: text}
	*panel = Node{Kind: Block, Source: label.Source, Parent: panel.Parent, first: label, next: panel.next}
}
