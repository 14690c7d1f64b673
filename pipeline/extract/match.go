package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// eachMatch yields what the field's selectors match, until yield returns false.
func (r *reading) eachMatch(f *field, from source, yield func(source) bool) {
	if r.trace != nil {
		yield = r.trace.watch(f, yield)
	}
	spread := f.List || f.Type != "" || f.regex != nil || f.fields != nil
	inJSON := func(values []rawjson.Value, linked bool) bool {
		return !slices.ContainsFunc(values, func(v rawjson.Value) bool {
			return !r.selectJSON(f.path, source{json: v, linked: linked}, spread, yield)
		})
	}
	switch {
	case f.JSONLD != "":
		inJSON(r.linkedObjects(f.JSONLD, f.fieldContext), true)
		return
	case f.selector == nil && from.dom == nil:
		r.selectJSON(f.path, from, spread, yield)
		return
	}
	read := func(element *goquery.Selection) bool {
		if f.path == nil {
			return yield(source{dom: element})
		}
		return inJSON(r.jsonInside(element, f.Attr, f.fieldContext, f.label()), false)
	}
	// The first match nearly always settles a field that is no list.
	var tried *html.Node
	if !f.List && f.CSS != "" {
		first := f.selector.first(cmp.Or(from.dom, r.dom))
		if first.Length() == 0 {
			return
		}
		if !inNoscript(first.Get(0)) {
			tried = first.Get(0)
			if !read(first) {
				return
			}
		}
	}
	for _, element := range r.elementsFor(f, from).EachIter() {
		if element.Get(0) != tried && !read(element) {
			return
		}
	}
}

// elementsFor returns the elements that a field reads, in the order to try them.
func (r *reading) elementsFor(f *field, from source) *goquery.Selection {
	if f.selector == nil {
		return from.dom
	}
	matches := f.selector.find(cmp.Or(from.dom, r.dom))
	if len(matches.Nodes) < 2 {
		return matches
	}
	// What is inside <noscript> usually stands in for something beside it.
	if f.List && f.Type == URL && !strings.Contains(f.CSS+f.XPath, "noscript") {
		matches.Nodes = slices.DeleteFunc(matches.Nodes, repeatsLazyPicture)
	} else if !f.List && inNoscript(matches.Get(0)) {
		if shown := slices.IndexFunc(matches.Nodes, func(n *html.Node) bool { return !inNoscript(n) }); shown > 0 {
			matches.Nodes = slices.Concat(matches.Nodes[shown:], matches.Nodes[:shown])
		}
	}
	return matches
}

func inNoscript(n *html.Node) bool {
	for parent := range n.Ancestors() {
		if parent.DataAtom == atom.Noscript {
			return true
		}
	}
	return false
}

// embeddedKey identifies the JSON in an element's text or in one of its attributes.
type embeddedKey struct {
	node *html.Node
	attr string
}

// jsonInside returns the JSON values in an element's text or attribute. Each place is parsed once for all fields.
func (r *reading) jsonInside(element *goquery.Selection, attr string, c fieldContext, label string) []rawjson.Value {
	key := embeddedKey{element.Get(0), attr}
	if values, parsed := r.embedded[key]; parsed {
		return values
	}
	text, _ := attribute(key.node, attr)
	if attr == "" {
		text = element.Text()
	}
	values, err := rawjson.InScript(text)
	// Among a page's scripts, most hold no JSON. That is a fault only in an element that looks like JSON.
	if err != nil && (key.node.DataAtom != atom.Script || strings.IndexAny(strings.TrimSpace(text), "{[") == 0) &&
		strings.TrimSpace(text) != "" {
		r.addProblem(c, label, text, err)
	}
	if r.embedded == nil {
		r.embedded = map[embeddedKey][]rawjson.Value{}
	}
	r.embedded[key] = values
	return values
}
