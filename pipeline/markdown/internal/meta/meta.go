// Package meta finds a page's title, author, date and language.
//
// It uses only what the page states, and never the clock or the response's headers, so an unchanged page always gives
// the same facts.
package meta

import (
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/language"

	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// FrontMatter describes a page. It depends only on the page's URL and body, so it is the same on every run.
type FrontMatter struct {
	Title string
	// Source is the page's URL.
	Source string
	// Canonical is the URL that the page gives as its own, if that is not Source.
	Canonical   string
	Description string
	Author      string
	// Date is the day of publication, as in 2006-01-02.
	Date string
	// Language is a BCP 47 tag.
	Language string
}

// Facts are what a page says about itself. Any may be missing.
type Facts struct {
	FrontMatter
	// Headline is the heading that shows the title.
	Headline *visible.Node
	Genre    Genre
}

// Read returns the facts of a page, from its visible tree before any cut.
func Read(page *extract.Page, tree *visible.Node) Facts {
	d := readDeclarations(tree.Source)
	facts := Facts{Genre: findGenre(d)}
	facts.Source = page.URL.String()
	if ref := d["link canonical"]; ref != "" {
		if canonical, err := page.Resolve(ref); err == nil && canonical.String() != facts.Source {
			facts.Canonical = canonical.String()
		}
	}
	facts.Description = d.first("description", "og:description")
	facts.Language = languageTag(d.first("html lang", "content-language", "og:locale"))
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

func readDeclarations(doc *html.Node) declarations {
	d := declarations{}
	jsonBudget := 512 << 10 // bytes; more is a catalogue, and takes many times its size to decode
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		d.addElement(n)
		if !extract.IsLinkedData(n) {
			continue
		}
		if script := htmldom.CollectText(n); script != "" && len(script) <= jsonBudget {
			jsonBudget -= len(script)
			d.addJSONLD(script)
		}
	}
	return d
}

func (d declarations) addElement(n *html.Node) {
	if kind := dom.Attr(n, "itemtype"); kind != "" {
		d.addType(kind)
	}
	if dom.Attr(n, "itemprop") == "datePublished" {
		shown, _ := dom.ShortText(n)
		d.add("microdata date", htmldom.GetAttributeOr(n, "datetime", htmldom.GetAttributeOr(n, "content", shown)))
	}
	switch n.DataAtom {
	case atom.Html:
		d.add("html lang", htmldom.GetAttributeOr(n, "lang", dom.Attr(n, "xml:lang")))
	case atom.Title:
		if n.Namespace == "" { // a drawing has titles too
			d.add("html title", htmldom.CollectText(n))
		}
	case atom.Link:
		if strings.EqualFold(dom.Attr(n, "rel"), "canonical") {
			d.add("link canonical", dom.Attr(n, "href"))
		}
	case atom.Meta:
		for _, key := range [...]string{"name", "property", "itemprop", "http-equiv"} {
			if name := dom.Attr(n, key); name != "" {
				// Many templates escape these values twice.
				d.add(strings.ToLower(name), html.UnescapeString(dom.Attr(n, "content")))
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
