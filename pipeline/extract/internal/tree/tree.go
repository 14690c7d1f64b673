// Package tree parses HTML into exactly the tree that golang.org/x/net/html builds, only sooner.
//
// Most pages close their tags in order. For those, the parsing algorithm of the HTML standard comes down to a stack,
// nodes can come from slabs and strings can point into the source. At the first thing that needs the standard's error
// recovery, that work is dropped and x/net/html parses the page.
package tree

import (
	"errors"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

// ErrTooComplex marks a page that would take unreasonable time or memory.
var ErrTooComplex = errors.New("the page nests elements more than 512 deep or leaves too many of them unclosed")

// maxReopened bounds the elements that error recovery may add to one page.
const maxReopened = 4 << 20

// Parse returns the document in src, which must be UTF-8. The tree keeps src alive.
func Parse(src string) (*html.Node, error) {
	if doc := parseWellNested(src); doc != nil {
		return doc, nil
	}
	if reopensTooMany(src) {
		return nil, ErrTooComplex
	}
	doc, err := html.Parse(strings.NewReader(src))
	if err != nil {
		return nil, errors.Join(ErrTooComplex, err)
	}
	return doc, nil
}

// reopensTooMany estimates how many elements the parser would add. It copies every unclosed formatting element, such
// as <b>, into each later block, so a few megabytes can ask for billions of nodes. It remembers at most three that are
// alike.
func reopensTooMany(src string) bool {
	type group struct {
		tags  []string
		alike map[string]int
	}
	open := map[atom.Atom]*group{}
	remembered, total := 0, 0
	for piece := range strings.SplitSeq(src, "<") {
		tag, _, _ := strings.Cut(piece, ">")
		rest, isEnd := strings.CutPrefix(tag, "/")
		written := []byte(rest[:min(len(rest), len("strong "))])
		name := atom.Lookup(markup.Lower(written[:markup.Until(written, 0, markup.Spaces|1<<'/')]))
		switch g := open[name]; {
		case name == atom.A: // a new link closes the last one
		case !isFormatting(name):
			// A few unclosed tags cost only a small multiple of the page's size.
			if total += max(remembered-8, 0); total > maxReopened {
				return true
			}
		case !isEnd:
			if g == nil {
				g = &group{alike: map[string]int{}}
				open[name] = g
			}
			g.tags = append(g.tags, tag)
			if g.alike[tag]++; g.alike[tag] <= 3 {
				remembered++
			}
		case g != nil && len(g.tags) > 0:
			last := g.tags[len(g.tags)-1]
			g.tags = g.tags[:len(g.tags)-1]
			if g.alike[last]--; g.alike[last] < 3 {
				remembered--
			}
		}
	}
	return false
}
