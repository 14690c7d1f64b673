package extract

import (
	"context"
	"fmt"
	"slices"

	"github.com/PuerkitoBio/goquery"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/tree"
)

// Callbacks holds Colly callbacks. Register them as on a colly.Collector, before [Compile]; the zero value is ready.
//
// For each response, OnResponse runs first, then OnHTML, then OnXML. Request.Visit queues a URL and returns at once.
// What cannot work from a queue on disk fails the page with [ErrUnsupported].
type Callbacks struct {
	// Concurrent lets the callbacks of several pages run at once. By default they run one at a time.
	Concurrent bool

	response []colly.ResponseCallback
	html     []hook[colly.HTMLCallback]
	xml      []hook[colly.XMLCallback]
}

type hook[F colly.HTMLCallback | colly.XMLCallback] struct {
	query    string
	selector *selector
	call     F
}

// OnResponse calls f for every response, whatever its type.
func (c *Callbacks) OnResponse(f colly.ResponseCallback) { c.response = append(c.response, f) }

// OnHTML calls f for every element of an HTML page that the CSS selector matches.
func (c *Callbacks) OnHTML(selector string, f colly.HTMLCallback) {
	c.html = append(c.html, hook[colly.HTMLCallback]{query: selector, call: f})
}

// OnXML calls f for every node of an HTML or XML document that the XPath query matches.
func (c *Callbacks) OnXML(query string, f colly.XMLCallback) {
	c.xml = append(c.xml, hook[colly.XMLCallback]{query: query, call: f})
}

// callbacks is a checked copy of Callbacks.
type callbacks struct {
	Callbacks
	turn chan struct{} // held while a page's callbacks run, unless Concurrent
}

// compile returns nil if there is nothing to call.
func (c *Callbacks) compile() (_ *callbacks, err error) {
	if c == nil || len(c.response)+len(c.html)+len(c.xml) == 0 {
		return nil, nil
	}
	checked := &callbacks{Callbacks: *c, turn: make(chan struct{}, 1)}
	checked.html, checked.xml = slices.Clone(c.html), slices.Clone(c.xml)
	for i, h := range c.html {
		if checked.html[i].selector, err = compileCSS(h.query); err != nil {
			return nil, fmt.Errorf("OnHTML: %w", err)
		}
	}
	for i, h := range c.xml {
		if checked.xml[i].selector, err = compileXPath(h.query); err != nil {
			return nil, fmt.Errorf("OnXML: %w", err)
		}
	}
	return checked, nil
}

// run calls back for one page and returns the URLs that were visited.
func (c *callbacks) run(ctx context.Context, page *Page) ([]weburl.URL, error) {
	// Parsing comes before the turn, so that only the user's code runs one page at a time.
	var doc *html.Node
	var xmlDoc *xmlquery.Node
	var err error
	base := page.URL
	switch {
	case page.IsHTML() && len(c.html)+len(c.xml) > 0:
		doc, err = page.Document()
		base = page.baseURL()
	case len(c.xml) > 0 && page.isXML():
		xmlDoc, err = parseXML(page)
	case len(c.response) == 0:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	replay, err := newReplay(page, base)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = replay.finish() }() // after a panic too
	if !c.Concurrent {
		select {
		case c.turn <- struct{}{}:
			defer func() { <-c.turn }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	response := replay.response
	for _, call := range c.response {
		call(response)
	}
	// Scrapers mend broken markup by changing the body in OnResponse.
	if doc != nil && len(c.response) > 0 && string(response.Body) != page.decoded() {
		if doc, err = tree.Parse(string(response.Body)); err != nil {
			return nil, err
		}
	}
	if doc != nil {
		if err := c.runHTML(ctx, response, doc); err != nil {
			return nil, err
		}
	} else if xmlDoc != nil {
		runXML(ctx, c.xml, xmlDoc, response, xmlquery.QuerySelectorAll, colly.NewXMLElementFromXMLNode)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return replay.finish()
}

func (c *callbacks) runHTML(ctx context.Context, response *colly.Response, doc *html.Node) error {
	root := goquery.NewDocumentFromNode(doc).Selection
	for _, h := range c.html {
		if err := onHTML(ctx, response, root, h.selector, h.call); err != nil {
			return err
		}
	}
	runXML(ctx, c.xml, doc, response, htmlquery.QuerySelectorAll, colly.NewXMLElementFromHTMLNode)
	return nil
}

// runXML runs XPath callbacks on a tree of either kind.
func runXML[N *html.Node | *xmlquery.Node](ctx context.Context, hooks []hook[colly.XMLCallback], doc N,
	response *colly.Response, query func(N, *xpath.Expr) []N, wrap func(*colly.Response, N) *colly.XMLElement,
) {
	for _, h := range hooks {
		expr := h.selector.exprs.Get().(*xpath.Expr)
		nodes := query(doc, expr)
		h.selector.exprs.Put(expr)
		for i := 0; i < len(nodes) && ctx.Err() == nil; i++ {
			element := wrap(response, nodes[i])
			element.Index = i
			h.call(element)
		}
	}
}
