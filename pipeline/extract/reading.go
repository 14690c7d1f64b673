package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// formats says in which formats something would be read from a page.
type formats struct{ html, xml, json bool }

// formatsOf returns the formats that hold items of a kind.
func formatsOf(kind itemKind) formats {
	return formats{html: kind != answerItems, xml: kind == elementItems, json: kind == answerItems}
}

func (f formats) or(other formats) formats {
	return formats{f.html || other.html, f.xml || other.xml, f.json || other.json}
}

func (f formats) overlaps(other formats) bool {
	return f.html && other.html || f.xml && other.xml || f.json && other.json
}

// formatsIn returns the formats in which the rule would take items from the page.
func (r *rule) formatsIn(page *Page) formats {
	if page.DetailOnly || !r.covers(page.URL) {
		return formats{}
	}
	f := formatsOf(r.kind)
	// A rule for whole pages is not meant for the feeds that those pages link to.
	f.xml = f.xml && (r.Each != "" || page.Depth == 0)
	return f
}

func (p *paging) formatsIn(page *Page) formats {
	if page.DetailOnly || !p.covers(page.URL) {
		return formats{}
	}
	return formatsOf(p.next.kind)
}

func (x *Extractor) formatsFor(page *Page) (wanted formats) {
	for _, rule := range x.rules {
		wanted = wanted.or(rule.formatsIn(page))
		if rule.detail != nil {
			f := formatsOf(rule.detail.kind)
			f.xml = f.xml && page.DetailOnly
			wanted = wanted.or(f)
		}
	}
	for _, p := range x.paging {
		wanted = wanted.or(p.formatsIn(page))
	}
	for _, f := range x.follow {
		wanted = wanted.or(formats{html: f.path == nil, xml: f.path == nil && page.Depth == 0, json: f.path != nil})
	}
	return wanted.or(formats{html: x.pictures != nil})
}

// reading is the state of one page while a profile's rules read it.
type reading struct {
	ctx  context.Context
	page *Page
	// The page was parsed in one format, into dom or else into json.
	format formats
	dom    *goquery.Selection
	json   rawjson.Value
	// firstItemOnly ends a rule at its first item.
	firstItemOnly bool
	trace         *trace // nil unless the matches are to be shown

	linked   *linkedData
	embedded map[embeddedKey][]rawjson.Value

	itemStart                []byte // what every item begins with
	buffer                   []byte // for the item being written
	itemBytes                int
	links, details, pictures urlSet
	found                    Found
	err                      error
}

func newReading(ctx context.Context, page *Page) *reading {
	itemStart := rawjson.AppendString([]byte(`{"`+PageURLKey+`":`), page.URL.String())
	return &reading{ctx: ctx, page: page, itemStart: itemStart}
}

// read applies all that a profile asks for.
func (x *Extractor) read(ctx context.Context, page *Page, trace *trace) (found Found, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the XPath library panics on some arguments of its functions
			found, err = Found{}, fmt.Errorf("panic while reading the page: %v", cause)
		}
	}()
	r := newReading(ctx, page)
	r.trace = trace
	if err := r.parse(x.formatsFor(page)); err != nil {
		return Found{}, err
	}
	listed := false
	for _, rule := range x.rules {
		listed = r.applyRule(rule) || listed
	}
	if !page.DetailOnly {
		r.findLinks(x, listed)
	}
	r.checkAnswer(x)
	r.found.Follow, r.found.Details, r.found.Pictures = r.links.list, r.details.list, r.pictures.list
	if len(r.found.Next) > 0 {
		r.found.Fingerprint = r.fingerprint(listed)
	}
	r.stop(context.Cause(ctx))
	return r.found, r.err
}

// fingerprint is that of the page's bytes if no rule read it for items.
func (r *reading) fingerprint(listed bool) uint64 {
	if listed && len(r.found.Items)+len(r.found.Follow) == 0 {
		return 0
	}
	hash := crc64.New(crc64.MakeTable(crc64.ISO))
	if !listed {
		hash.Write(r.page.Body)
	}
	for _, item := range r.found.Items {
		hash.Write(bytes.TrimPrefix(item.JSON, r.itemStart))
	}
	for _, link := range r.found.Follow {
		hash.Write([]byte(link.String()))
	}
	return hash.Sum64()
}

// parse reads the page in whichever of the wanted formats it has. It may have none of them.
func (r *reading) parse(wanted formats) error {
	page := r.page
	if wanted.json && (page.claimsJSON() && len(page.Body) > 0 || page.looksLikeJSON()) {
		value, err := page.parseJSON()
		if err == nil {
			r.format.json, r.json = true, value
			return nil
		}
		if page.claimsJSON() || errors.Is(err, rawjson.ErrTooDeep) {
			return fmt.Errorf("reading the answer: %w", err)
		}
	}
	switch {
	case wanted.html && page.IsHTML():
		doc, err := page.Document()
		if err != nil {
			return err
		}
		r.format.html, r.dom = true, goquery.NewDocumentFromNode(doc).Selection
	case wanted.xml && page.isXML():
		doc, err := parseXML(page)
		if err != nil {
			return err
		}
		r.format.xml, r.dom = true, goquery.NewDocumentFromNode(asHTMLTree(doc)).Selection
	}
	return nil
}

// applyRule reports whether the rule reads this page for items.
func (r *reading) applyRule(rule *rule) bool {
	before := len(r.found.Items)
	applies := rule.formatsIn(r.page).overlaps(r.format)
	if applies {
		r.readRule(rule)
	}
	// HTML where JSON was expected counts too: it is how a login page or an error looks.
	covers := applies || r.page.IsHTML() && rule.formatsIn(r.page) != formats{}
	if rule.Match != "" && covers && len(r.found.Items) == before {
		r.found.Empty = append(r.found.Empty, rule.Name)
	}
	if rule.detail != nil && formatsOf(rule.detail.kind).overlaps(r.format) {
		r.readDetail(rule)
	}
	return applies
}

// findLinks looks for what the page leads to. listed says whether a rule read the page for items.
func (r *reading) findLinks(x *Extractor, listed bool) {
	for _, f := range x.follow {
		r.follow(f)
	}
	if x.pictures != nil && r.format.html {
		r.onHTML(x.pictures, r.addPicture)
	}
	for _, p := range x.paging {
		if p.formatsIn(r.page).overlaps(r.format) {
			r.paginate(p)
		}
	}
	if listed && len(r.found.Next) == 0 {
		r.followLinkHeader()
	}
}

// whole returns the whole page, to read fields from.
func (r *reading) whole() source { return source{dom: r.dom, json: r.json} }

func (r *reading) onHTML(s *selector, callback colly.HTMLCallback) {
	whileRunning := func(e *colly.HTMLElement) {
		if r.err == nil {
			callback(e)
		}
	}
	r.stop(onHTML(r.ctx, &colly.Response{}, r.dom, s, whileRunning))
}

// stop makes the page fail with its first error. It does nothing for nil.
func (r *reading) stop(err error) {
	if r.err == nil {
		r.err = err
	}
}

// running reports whether the work may go on.
func (r *reading) running() bool { return r.hasRoomFor(0) }

// hasRoomFor is running for a caller that is writing an item, of this size so far.
func (r *reading) hasRoomFor(size int) bool {
	if r.itemBytes+size > MaxFoundBytes {
		r.stop(ErrTooManyItems)
	}
	r.stop(r.ctx.Err())
	return r.err == nil
}

func (r *reading) addProblem(c fieldContext, field, value string, cause error) {
	i := slices.IndexFunc(r.found.Problems, func(p Problem) bool {
		return p.Rule == c.rule && p.Field == field && errors.Is(p.Err, ErrRequired) == errors.Is(cause, ErrRequired)
	})
	if i >= 0 {
		r.found.Problems[i].Count++
		return
	}
	r.found.Problems = append(r.found.Problems, Problem{
		Rule: c.rule, Field: field, Value: excerpt(value), Count: 1, Err: cause,
	})
}

// excerpt returns a copy of the start of text.
func excerpt(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), 80)], ""))
}
