// Package extract turns fetched pages into items, links to follow and pictures.
//
// [Compile] checks a [Config] once, and [Extractor.Run] applies it to a [Page] of HTML, XML or JSON. Rules, Colly
// callbacks and Markdown conversion share the page's one tree. [Extractor.Rows] makes the finished rows from the items
// that a job has stored. Nothing here touches the network.
package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
)

// PageURLKey is the first key of every item, and holds the URL of its page.
const PageURLKey = "page_url"

// Config is everything to look for in pages.
type Config struct {
	// Rules make items.
	Rules []Rule
	// Follow selects the links to follow, each in CSS, XPath or JSONPath.
	Follow []string
	// Paginate leads from one page of a list to the next.
	Paginate []Paging
	// Pictures asks for each page's pictures.
	Pictures bool
}

// Found is what one page gave. Each list of URLs is in page order and has no repeats.
type Found struct {
	// Items are to be stored. They include what was taken from the page as a detail page, under [DetailName].
	Items []Item
	// Follow holds the links that Config.Follow selected.
	Follow []weburl.URL
	// Details holds the detail pages of the items.
	Details []weburl.URL
	// Next holds the requests for the next page of a list.
	Next []Request
	// Fingerprint is set with Next. It is the same for pages with the same items and links, and 0 if there are none.
	Fingerprint uint64
	// Pictures holds the best source of each picture.
	Pictures []weburl.URL

	// Problems holds the values that could not be read, and the items that were dropped.
	Problems []Problem
	// Matched holds those of [Extractor.Selectors] that matched.
	Matched []string
	// Empty names the rules whose match key covers the page and that gave no item.
	Empty []string
	// Refusal is the start of a JSON answer that reports an error, where values or a next page were expected.
	Refusal string
	// NotJSON is set if items or a next page were expected in JSON, and nothing could read the page for them.
	NotJSON bool
}

// Item is one record.
type Item struct {
	// Rule is the name of the rule that made it.
	Rule string
	// JSON is an object on one line.
	JSON []byte
}

// Causes of a [Problem].
var (
	ErrRequired  = errors.New("a required field has no value, so the item was dropped")
	ErrWrongKind = errors.New("it is a JSON value of another kind")
)

// Problem tells of a field whose value could not be read. A page has one for each such field.
type Problem struct {
	Rule string
	// Field is the field's name, after those of the fields it is nested in and a dot.
	Field string
	// Value is the start of the first such text, and Count the number of them.
	Value string
	Count int
	Err   error
}

// Error names the value, the cause and the setting that mends it.
func (p Problem) Error() string {
	if errors.Is(p.Err, ErrRequired) {
		return fmt.Sprintf("rule %s, field %s: %v", p.Rule, p.Field, p.Err)
	}
	return fmt.Sprintf("rule %s, field %s: cannot read %q: %v", p.Rule, p.Field, p.Value, p.Err)
}

// Extractor applies a Config to pages. It is safe for concurrent use.
type Extractor struct {
	rules    []*rule
	follow   []follower
	paging   []*paging
	pictures *selector // nil if they are not wanted
}

func (x *Extractor) rule(name string) *rule {
	if i := slices.IndexFunc(x.rules, func(r *rule) bool { return r.Name == name }); i >= 0 {
		return x.rules[i]
	}
	return nil
}

// Columns returns the keys of the named rule's rows in order, or nil if there is no such rule.
func (x *Extractor) Columns(name string) []string {
	rule := x.rule(name)
	if rule == nil {
		return nil
	}
	columns := []string{PageURLKey}
	for _, f := range rule.columns() {
		columns = append(columns, f.Name)
	}
	return columns
}

// Selectors describes the follow and paginate selectors, each of which should match somewhere in a job.
func (x *Extractor) Selectors() []string {
	var labels []string
	for _, f := range x.follow {
		labels = append(labels, f.label())
	}
	for _, p := range x.paging {
		labels = append(labels, p.label())
	}
	return labels
}

// Wants reports whether Run may find anything in a page. It needs only the page's URL, header and roles.
func (x *Extractor) Wants(page *Page) bool {
	wanted, kind := x.formatsFor(page), page.mediaType()
	mayBeJSON := page.claimsJSON() || page.IsHTML() || kind == "text/plain" ||
		strings.HasSuffix(kind, "/javascript") || strings.HasSuffix(kind, "/octet-stream")
	return wanted.overlaps(formats{html: page.IsHTML(), xml: page.isXML(), json: mayBeJSON})
}

// Run reads one response, and parses it only if something needs that. An error concerns this page alone.
func (x *Extractor) Run(ctx context.Context, page *Page) (Found, error) {
	return x.read(ctx, page, nil)
}
