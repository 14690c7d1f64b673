package extract

import (
	"strconv"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// follower is a checked entry of Config.Follow.
type follower struct {
	source   string
	selector *selector
	path     *jsonPath // instead of selector, for JSON answers
}

func compileFollower(source string) (f follower, err error) {
	f.source = source
	if isJSONPath(source) {
		f.path, err = compileJSONPath(source)
	} else {
		f.selector, err = compileSelector(source)
	}
	return f, err
}

// label names the selector in [Found.Matched].
func (f follower) label() string { return "the follow selector " + strconv.Quote(f.source) }

// follow takes the links that f selects.
func (r *reading) follow(f follower) {
	matched := false
	add := func(ref string) {
		matched = true
		if u, err := r.page.Resolve(ref); err == nil {
			r.links.add(u)
		}
	}
	switch {
	case f.path != nil && r.dom == nil:
		r.selectJSON(f.path, r.whole(), true, func(match source) bool {
			if ref := urlOf(match.json).Str; ref != "" {
				add(ref)
			}
			return true
		})
	case f.selector != nil && r.dom != nil:
		r.onHTML(f.selector, func(e *colly.HTMLElement) {
			for _, ref := range linksAt(e.DOM) {
				add(ref)
			}
		})
	}
	if matched {
		r.found.Matched = append(r.found.Matched, f.label())
	}
}

// linksAt returns the link that a match is, or else the links inside it, or else the link round it.
func linksAt(match *goquery.Selection) []string {
	n := match.Get(0)
	if n.Type == html.TextNode {
		return []string{n.Data}
	}
	if ref, ok := linkOf(n); ok {
		return []string{ref}
	}
	links := match.Find("a[href], area[href]")
	if links.Length() == 0 {
		links = match.Closest("a[href]") // the match is a link's icon or label
	}
	if _, isXML := xmlName(n); isXML && links.Length() == 0 && match.Children().Length() == 0 {
		return []string{match.Text()} // as in <loc> and RSS's <link>
	}
	return links.Map(func(_ int, link *goquery.Selection) string { return link.AttrOr("href", "") })
}

// firstValue returns the value of a field that was compiled by compileSingle. It is null if there is none.
func (r *reading) firstValue(f *field, from source) rawjson.Value {
	value, _ := r.appendField(nil, f, from)
	return rawjson.Trusted(string(value))
}

// firstLink returns the first link that such a field selects.
func (r *reading) firstLink(f *field, from source) (link weburl.URL, found bool) {
	try := func(ref string) {
		// "#" and "javascript:" are how a page shows a link that leads nowhere.
		ref = weburl.Clean(ref)
		if !found && ref != "" && ref[0] != '#' {
			resolved, err := r.page.Resolve(ref)
			link, found = resolved, err == nil
		}
	}
	if f.Attr != "" || f.regex != nil || f.givesJSON(from.dom == nil) {
		try(urlOf(r.firstValue(f, from)).Str)
		return link, found
	}
	r.eachMatch(f, from, func(match source) bool {
		for _, ref := range linksAt(match.dom) {
			try(ref)
		}
		return !found
	})
	return link, found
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
