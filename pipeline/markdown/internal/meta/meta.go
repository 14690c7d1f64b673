// Package meta finds a page's title, author, date and language.
//
// It uses only what the page states, and never the clock or the response's headers, so an unchanged page always gives
// the same facts.
package meta

import (
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/language"

	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// Facts are what a page says about itself. Any may be missing.
type Facts struct {
	Title string
	// Headline is the heading that shows the title.
	Headline    *visible.Node
	Description string
	Author      string
	// Date is the day of publication, as in 2006-01-02.
	Date string
	// Language is a BCP 47 tag.
	Language string
	// Canonical is the reference in <link rel=canonical>.
	Canonical string
	// Genre is the kind of page that it says it is.
	Genre Genre
}

// Read returns the facts of a page, from its tree and its visible tree before any cut.
func Read(doc *goquery.Document, tree *visible.Node) Facts {
	d := readDeclarations(doc)
	facts := Facts{
		Description: d.first("description", "og:description"),
		Language:    languageTag(d.first("html lang", "content-language", "og:locale")),
		Canonical:   d.first("link canonical"),
	}
	facts.Genre = findGenre(d)
	facts.Title, facts.Headline = findTitle(d, tree)
	byline := readByline(tree, facts.Headline)
	facts.Author = findAuthor(d, byline)
	facts.Date = findDate(d, byline, facts.Language)
	return facts
}

// declarations holds what a page states for programs, by the lower-case name of a <meta> element. Other sources have
// names with a space, such as "html title" and "jsonld author". The first value of a name counts.
type declarations map[string]string

func (d declarations) add(name, value string) {
	const maxBytes = 2000
	if d[name] == "" && len(value) <= maxBytes {
		d[name] = dom.OneLine(value)
	}
}

// addType notes that the page has an item of a schema.org type, under a name such as "type Article".
func (d declarations) addType(kind string) {
	d.add("type "+kind[strings.LastIndexByte(kind, '/')+1:], kind)
}

// first returns the value of the first name that has one.
func (d declarations) first(names ...string) string {
	for _, name := range names {
		if d[name] != "" {
			return d[name]
		}
	}
	return ""
}

func readDeclarations(doc *goquery.Document) declarations {
	d := declarations{}
	jsonBudget := 512 << 10 // bytes; more is a catalogue, and takes many times its size to decode
	for _, element := range doc.Find("html, title, meta, link, script, [itemtype], [itemprop=datePublished]").EachIter() {
		if kind, ok := element.Attr("itemtype"); ok {
			d.addType(kind)
		}
		if element.AttrOr("itemprop", "") == "datePublished" {
			shown, _ := dom.ShortText(element.Get(0))
			d.add("microdata date", element.AttrOr("datetime", element.AttrOr("content", shown)))
		}
		d.addElement(element)
		if !extract.IsLinkedData(element.Get(0)) {
			continue
		}
		if script := element.Text(); script != "" && len(script) <= jsonBudget {
			jsonBudget -= len(script)
			d.addJSONLD(script)
		}
	}
	return d
}

func (d declarations) addElement(element *goquery.Selection) {
	switch n := element.Get(0); n.DataAtom {
	case atom.Html:
		d.add("html lang", element.AttrOr("lang", element.AttrOr("xml:lang", "")))
	case atom.Title:
		if n.Namespace == "" { // a drawing has titles too
			d.add("html title", element.Text())
		}
	case atom.Link:
		if strings.EqualFold(element.AttrOr("rel", ""), "canonical") {
			d.add("link canonical", element.AttrOr("href", ""))
		}
	case atom.Meta:
		for _, key := range [...]string{"name", "property", "itemprop", "http-equiv"} {
			if name, ok := element.Attr(key); ok {
				// Many templates escape these values twice.
				d.add(strings.ToLower(name), html.UnescapeString(element.AttrOr("content", "")))
			}
		}
	}
}

func languageTag(text string) string {
	tag, err := language.Raw.Parse(text)
	if err != nil || tag.IsRoot() {
		return ""
	}
	return tag.String()
}
