package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/tree"
)

// ErrUnsupported marks a use of Colly that does not carry over. The page fails with it even if the callback ignores it.
var ErrUnsupported = errors.New("not supported in a callback")

// Callbacks holds Colly callbacks. Register them as on a colly.Collector, before the job starts. The zero value is
// ready.
//
// For each request, OnRequest runs first. Then come OnResponse, OnHTML, OnXML and OnScraped, or else OnError.
type Callbacks struct {
	// Concurrent lets the callbacks of several pages run at once. By default they run one at a time.
	Concurrent bool

	request  []colly.RequestCallback
	response []colly.ResponseCallback
	html     []hook[colly.HTMLCallback]
	xml      []hook[colly.XMLCallback]
	scraped  []colly.ScrapedCallback
	failed   []colly.ErrorCallback
}

type hook[F colly.HTMLCallback | colly.XMLCallback] struct {
	query    string
	selector *selector
	call     F
}

// OnRequest calls f before a request is first sent. It may set headers, put values in Ctx, or abort the request.
func (c *Callbacks) OnRequest(f colly.RequestCallback) { c.request = append(c.request, f) }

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

// OnScraped calls f after all other callbacks for a response.
func (c *Callbacks) OnScraped(f colly.ScrapedCallback) { c.scraped = append(c.scraped, f) }

// OnError calls f for a request that has failed after all its retries, or that robots.txt forbids.
// The response has no body.
func (c *Callbacks) OnError(f colly.ErrorCallback) { c.failed = append(c.failed, f) }

// Handlers is a checked copy of [Callbacks], through which a job calls them.
type Handlers struct{ c Callbacks }

// CompileCallbacks checks the callbacks' selectors.
func CompileCallbacks(c *Callbacks) (_ *Handlers, err error) {
	h := &Handlers{*c}
	h.c.html, h.c.xml = slices.Clone(c.html), slices.Clone(c.xml)
	for i, hook := range c.html {
		h.c.html[i].selector, err = compileCSS(hook.query)
		if err != nil {
			return nil, fmt.Errorf("OnHTML: %w", err)
		}
	}
	for i, hook := range c.xml {
		h.c.xml[i].selector, err = compileXPath(hook.query)
		if err != nil {
			return nil, fmt.Errorf("OnXML: %w", err)
		}
	}
	return h, nil
}

// OnRequest returns the callbacks that were registered under that name.
func (h *Handlers) OnRequest() []colly.RequestCallback { return h.c.request }

// OnError returns the callbacks that were registered under that name.
func (h *Handlers) OnError() []colly.ErrorCallback { return h.c.failed }

// WantsEveryResponse reports whether there are callbacks for responses that are not HTML.
func (h *Handlers) WantsEveryResponse() bool {
	return len(h.c.response)+len(h.c.xml)+len(h.c.scraped) > 0
}

// Delivery is a page that has been parsed for its callbacks.
type Delivery struct {
	// Base is what the page's links are resolved against.
	Base weburl.URL

	c    *Callbacks
	page *Page
	html *html.Node
	xml  *xmlquery.Node
}

// Prepare parses a page if the callbacks need that. It runs none of them, so it need not wait for another page's.
func (h *Handlers) Prepare(page *Page) (_ *Delivery, err error) {
	d := &Delivery{Base: page.URL, c: &h.c, page: page}
	switch {
	case page.IsHTML() && len(h.c.html)+len(h.c.xml) > 0:
		d.html, err = page.Document()
		d.Base = page.baseURL()
	case page.isXML() && len(h.c.xml) > 0:
		d.xml, err = parseXML(page)
	}
	return d, err
}

// Run fills in the response's body and calls back with it.
func (d *Delivery) Run(ctx context.Context, response *colly.Response) (err error) {
	page := d.page
	if page.IsHTML() || strings.HasPrefix(page.mediaType(), "text/") && page.charset() != "" {
		response.Body = []byte(page.decoded())
	} else {
		response.Body = bytes.Clone(page.Body)
	}
	for _, call := range d.c.response {
		call(response)
	}
	// Scrapers mend broken markup by changing the body in OnResponse.
	if d.html != nil && len(d.c.response) > 0 && string(response.Body) != page.decoded() {
		d.html, err = tree.Parse(string(response.Body), new(tree.Memory))
		if err != nil {
			return err
		}
	}
	if d.html != nil {
		root := goquery.NewDocumentFromNode(d.html).Selection
		for _, hook := range d.c.html {
			if err := onHTML(ctx, response, root, hook.selector, hook.call); err != nil {
				return err
			}
		}
		onXML(ctx, d.c.xml, d.html, response, htmlquery.QuerySelectorAll, colly.NewXMLElementFromHTMLNode)
	}
	if d.xml != nil {
		onXML(ctx, d.c.xml, d.xml, response, xmlquery.QuerySelectorAll, colly.NewXMLElementFromXMLNode)
	}
	for i := 0; i < len(d.c.scraped) && ctx.Err() == nil; i++ {
		d.c.scraped[i](response)
	}
	return ctx.Err()
}

// onXML runs XPath callbacks on a tree of either kind.
func onXML[N *html.Node | *xmlquery.Node](ctx context.Context, hooks []hook[colly.XMLCallback], doc N,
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
