package visible

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// streamedBlocks holds what React sent after the rest of the page. Such a block is a hidden element with an id like
// "S:0". A script moves its children to a <template> with an id like "B:0" or "P:0".
type streamedBlocks struct {
	byID map[string]*html.Node
	// idFor maps the id of a template to that of its block, where a script names the pair.
	idFor map[string]string
}

func newStreamedBlocks() streamedBlocks {
	return streamedBlocks{byID: map[string]*html.Node{}, idFor: map[string]string{}}
}

// note takes in each element of the page, in order.
func (s streamedBlocks) note(n *html.Node) {
	if n.DataAtom == atom.Script && n.FirstChild != nil && len(s.byID) > 0 {
		s.readCalls(n.FirstChild.Data)
	} else if id := dom.Attr(n, "id"); strings.Contains(id, "S:") {
		s.byID[id] = n
	}
}

// readCalls notes the pairs in calls such as $RC("B:0","S:0") and $RS("S:1","P:1").
func (s streamedBlocks) readCalls(script string) {
	for call := range strings.SplitSeq(script, "$R") {
		parts := strings.SplitN(call, `"`, 5)
		if len(parts) < 5 {
			continue
		}
		switch parts[0] {
		case "C(", "R(":
			s.idFor[parts[1]] = parts[3]
		case "S(":
			s.idFor[parts[3]] = parts[1]
		}
	}
}

// take returns the block for a template, or nil. It returns each block only once.
func (s streamedBlocks) take(templateID string) *html.Node {
	id, named := s.idFor[templateID]
	if !named {
		id = strings.Replace(strings.Replace(templateID, "B:", "S:", 1), "P:", "S:", 1)
	}
	block := s.byID[id]
	delete(s.byID, id)
	return block
}

// endOfPlaceholder returns the last node of what the page shows until a template's block arrives. React puts that
// between the comments <!--$?--> and <!--/$-->, which may nest.
func endOfPlaceholder(template *html.Node) *html.Node {
	if before := template.PrevSibling; before == nil || before.Type != html.CommentNode || before.Data != "$?" {
		return template
	}
	last := template
	for open := 1; open > 0 && last.NextSibling != nil; {
		last = last.NextSibling
		switch {
		case last.Type != html.CommentNode:
		case last.Data == "/$":
			open--
		case strings.HasPrefix(last.Data, "$"):
			open++
		}
	}
	return last
}
