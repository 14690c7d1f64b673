// Package extract turns fetched pages into items, links to follow and pictures.
//
// [Compile] checks a [Config] once, and [Extractor.Run] applies it to a [Page]. Rules, XPath, Colly callbacks and
// Markdown conversion share the page's one tree. Nothing here touches the network.
package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"

	"example.com/crawl/fetch/weburl"
)

// PageURLKey is the first key of every item, and holds the URL of its page.
const PageURLKey = "page_url"

// MaxFoundBytes bounds the items of one page, which nested matches could otherwise make far larger than the page.
const MaxFoundBytes = 128 << 20

// ErrTooManyItems marks a page whose items pass [MaxFoundBytes].
var ErrTooManyItems = fmt.Errorf("the page's items take more than %d MiB: narrow the rule's selectors", MaxFoundBytes>>20)

// Config is everything to look for in pages.
type Config struct {
	// Rules make items.
	Rules []Rule
	// Follow selects the links to follow, each in CSS or XPath. A match that is not a link stands for those inside it.
	Follow []string
	// Pictures asks for each page's pictures.
	Pictures bool
	// Callbacks are a library user's own. It may be nil.
	Callbacks *Callbacks
}

// Found is what one page gave. Each list of URLs is in page order and has no repeats.
type Found struct {
	Items []Item
	// Follow holds the links that Config.Follow selected.
	Follow []weburl.URL
	// Pictures holds the best source of each picture.
	Pictures []weburl.URL
	// Visits holds what callbacks passed to Request.Visit.
	Visits []weburl.URL
	// Problems holds the values that were left null because they could not be read.
	Problems []Problem
}

// Item is one record.
type Item struct {
	// Rule is the name of the rule that made it.
	Rule string
	// JSON is an object on one line, with the keys that [Extractor.Columns] lists.
	JSON []byte
}

// Problem tells of a field whose text could not be read as its type. A page reports each field once.
type Problem struct {
	Rule string
	// Field is the field's name, after those of the fields it is nested in and a dot.
	Field string
	// Value is the start of the first such text.
	Value string
	Err   error
}

// Error names the value, the cause and the setting that mends it.
func (p Problem) Error() string {
	return fmt.Sprintf("rule %s, field %s: cannot read %q: %v", p.Rule, p.Field, p.Value, p.Err)
}

// Extractor applies a Config to pages. It is safe for concurrent use.
type Extractor struct {
	rules     []*rule
	follow    []*selector
	pictures  *selector // nil if they are not wanted
	callbacks *callbacks
}

// Columns returns the keys of the named rule's items in order, or nil if there is no such rule.
func (x *Extractor) Columns(name string) []string {
	i := slices.IndexFunc(x.rules, func(r *rule) bool { return r.name == name })
	if i < 0 {
		return nil
	}
	columns := []string{PageURLKey}
	for _, f := range x.rules[i].fields {
		columns = append(columns, f.Name)
	}
	return columns
}

// Wants reports whether Run may find anything in an HTML page at u.
func (x *Extractor) Wants(u weburl.URL) bool {
	return x.callbacks != nil || x.wantsTree(u)
}

// HasCallbacks reports whether a program's own callbacks choose what to visit.
func (x *Extractor) HasCallbacks() bool { return x.callbacks != nil }

// WantsEveryResponse reports whether there are callbacks for responses that are not HTML.
func (x *Extractor) WantsEveryResponse() bool {
	return x.callbacks != nil && len(x.callbacks.response)+len(x.callbacks.xml) > 0
}

func (x *Extractor) wantsTree(u weburl.URL) bool {
	return len(x.follow) > 0 || x.pictures != nil || slices.ContainsFunc(x.rules, func(r *rule) bool { return r.covers(u) })
}

// Run reads one response, and parses it only if something needs the tree. An error, which includes a panic in a
// callback, concerns this page alone. Callbacks come last, so what they do to the tree does not change the items.
func (x *Extractor) Run(ctx context.Context, page *Page) (found Found, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			found, err = Found{}, fmt.Errorf("panic while reading the page: %v", cause)
		}
	}()
	if x.wantsTree(page.URL) && page.IsHTML() {
		doc, err := page.Document()
		if err != nil {
			return Found{}, err
		}
		r := &reading{ctx: ctx, page: page, doc: doc, dom: goquery.NewDocumentFromNode(doc).Selection}
		if found, err = r.read(x); err != nil {
			return Found{}, err
		}
	}
	if x.callbacks != nil {
		if found.Visits, err = x.callbacks.run(ctx, page); err != nil {
			return Found{}, err
		}
	}
	return found, nil
}

// reading is the state of one page under a profile's own callbacks.
type reading struct {
	ctx  context.Context
	page *Page
	doc  *html.Node
	dom  *goquery.Selection
	err  error

	items            []Item
	itemBytes        int
	problems         []Problem
	follow, pictures urlSet
}

func (r *reading) read(x *Extractor) (Found, error) {
	for _, rule := range x.rules {
		switch {
		case !rule.covers(r.page.URL):
		case rule.jsonLD != "":
			r.readJSONLD(rule)
		case rule.each == nil:
			r.addItem(rule, source{dom: r.dom})
		default:
			r.onHTML(rule.each, func(e *colly.HTMLElement) { r.addItem(rule, source{dom: e.DOM}) })
		}
	}
	for _, links := range x.follow {
		r.onHTML(links, r.addLinks)
	}
	if x.pictures != nil {
		r.onHTML(x.pictures, r.addPicture)
	}
	return Found{Items: r.items, Follow: r.follow.list, Pictures: r.pictures.list, Problems: r.problems}, r.stopped(0)
}

func (r *reading) onHTML(s *selector, callback colly.HTMLCallback) {
	if r.stopped(0) == nil {
		r.err = onHTML(r.ctx, &colly.Response{}, r.dom, s, callback)
	}
}

// stopped says why the work must end, given the size of the item being written.
func (r *reading) stopped(pending int) error {
	if r.itemBytes+pending > MaxFoundBytes {
		return ErrTooManyItems
	}
	return cmp.Or(r.err, r.ctx.Err())
}

// urlSet keeps URLs in order of first appearance.
type urlSet struct {
	list []weburl.URL
	seen map[weburl.URL]bool
}

func (s *urlSet) add(u weburl.URL) {
	if s.seen == nil {
		s.seen = map[weburl.URL]bool{}
	}
	if !s.seen[u] {
		s.seen[u] = true
		s.list = append(s.list, u)
	}
}
