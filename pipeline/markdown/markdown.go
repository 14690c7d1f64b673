// Package markdown turns the main content of a page into GitHub Flavored Markdown. It is part of the crawler, and not
// for import by other programs.
//
// The work has four parts, each an internal package. visible builds a private tree of what a reader sees, content cuts
// from it what is not the main content, gfm writes the rest, and meta finds the facts for the front matter.
package markdown

import (
	"errors"
	"fmt"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown/internal/content"
	"example.com/crawl/pipeline/markdown/internal/gfm"
	"example.com/crawl/pipeline/markdown/internal/meta"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// The Markdown of a page may be maxGrowth times the page's size, plus an allowance, and at most maxBytes. Links are
// what makes it grow: each repeats the page's base URL.
const (
	maxGrowth = 8
	allowance = 4 << 20
	maxBytes  = 64 << 20
)

// ErrTooLarge marks a page whose Markdown would be out of all proportion to it.
var ErrTooLarge = fmt.Errorf(
	"the page's Markdown would be too large: the limit is %d times the page, and at most %d MiB", maxGrowth, maxBytes>>20)

// Converter converts pages. It is safe for concurrent use. The zero value chooses each page's content by itself.
type Converter struct{ content, drop []selector }

// selector is a CSS selector with its source.
type selector struct {
	source  string
	matcher goquery.Matcher
}

// NewConverter returns a converter that takes the elements matching the CSS selectors in content as a page's content,
// and leaves out those matching drop. On a page where no content selector matches, it chooses by itself.
func NewConverter(content, drop []string) (*Converter, error) {
	contentSelectors, contentErr := compile(content)
	dropSelectors, dropErr := compile(drop)
	if err := errors.Join(contentErr, dropErr); err != nil {
		return nil, err
	}
	return &Converter{content: contentSelectors, drop: dropSelectors}, nil
}

func compile(sources []string) ([]selector, error) {
	var selectors []selector
	for _, source := range sources {
		matcher, err := cascadia.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("%q is not a CSS selector: %w", source, err)
		}
		selectors = append(selectors, selector{source: source, matcher: matcher})
	}
	return selectors, nil
}

// Convert returns the main content of an HTML page, and the selectors that matched on it. It only reads the page's
// tree. Links and pictures get full URLs.
//
// The error is [ErrTooLarge] or one from Page.Document.
func (c *Converter) Convert(page *extract.Page) (doc *Document, matched []string, err error) {
	root, err := page.Document()
	if err != nil {
		return nil, nil, err
	}
	source := goquery.NewDocumentFromNode(root)
	parts, matchedContent := find(source, c.content)
	dropped, matchedDrop := find(source, c.drop)
	options := visible.Options{Dropped: dropped}
	var main mainContent
	if len(parts) == 0 {
		main = chooseContent(page, source, options)
	} else {
		main.facts = meta.Read(page, visible.Build(root, options)) // from the whole page
		options.Parts, options.Noscript = parts, true
		main.nodes = []*visible.Node{visible.Build(root, options)}
	}
	body, fits := gfm.Write(main.nodes, page.Absolute, min(maxGrowth*len(page.Body)+allowance, maxBytes))
	if !fits {
		return nil, nil, ErrTooLarge
	}
	return &Document{FrontMatter: main.facts.FrontMatter, Body: body}, append(matchedContent, matchedDrop...), nil
}

// find returns the outermost elements that match any of the selectors in page order, and the selectors that matched.
func find(source *goquery.Document, selectors []selector) (elements []*html.Node, matched []string) {
	found := map[*html.Node]bool{}
	for _, s := range selectors {
		selection := source.FindMatcher(s.matcher)
		if selection.Length() > 0 {
			matched = append(matched, s.source)
		}
		for _, n := range selection.Nodes {
			found[n] = true
		}
	}
	var collect func(parent *html.Node)
	collect = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			if found[n] {
				elements = append(elements, n)
			} else {
				collect(n)
			}
		}
	}
	if len(found) > 0 {
		collect(source.Get(0))
	}
	return elements, matched
}

// mainContent is what is written of a page.
type mainContent struct {
	nodes []*visible.Node
	facts meta.Facts
}

func (m mainContent) textBytes() (total int32) {
	for _, n := range m.nodes {
		total += n.Size.Text
	}
	return total
}

// chooseContent finds the content of a page. If that is nearly empty, it looks in <noscript> too, where many forums
// put their posts.
func chooseContent(page *extract.Page, source *goquery.Document, options visible.Options) mainContent {
	const nearlyEmpty = 500 // bytes of text
	choose := func() mainContent {
		tree := visible.Build(source.Get(0), options)
		facts := meta.Read(page, tree)
		return mainContent{nodes: content.Choose(tree, facts), facts: facts}
	}
	main := choose()
	if main.textBytes() > nearlyEmpty || source.Find("noscript").Length() == 0 {
		return main
	}
	options.Noscript = true
	if withNoscript := choose(); withNoscript.textBytes() > 2*main.textBytes() {
		return withNoscript
	}
	return main
}
