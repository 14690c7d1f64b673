package policy

import (
	"path"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// AcceptHeader returns the Accept header for an entry's request to a URL, or "" where anything may come.
func (p *Policy) AcceptHeader(e *frontier.Entry, to weburl.URL) string {
	switch strings.ToLower(path.Ext(to.Path())) {
	case ".css":
		return fetch.AcceptStyle
	case ".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg", ".ico":
		return fetch.AcceptImage
	case ".json", ".xml":
		return ""
	}
	isPage := e.Roles.Has(frontier.Page|frontier.Outside) && hosts.ClassOf(to.Path()) == hosts.Page
	switch {
	case p.OnlyImages() && (!isPage || len(e.Rows) > 0 || p.Scope.Links == configs.LinksNone):
		return fetch.AcceptImage
	case p.OnlyImages() && e.Roles.Has(frontier.Seed):
		// It may be a picture, which some hosts would wrap in a page for a client that prefers HTML.
		return "image/*,text/html;q=0.9,*/*;q=0.8"
	case !isPage || p.Kind == configs.KindDownload || p.readsJSON() || strings.Contains(e.Request.ContentType, "json"):
		return ""
	}
	return fetch.AcceptPage
}

// readsJSON reports whether a rule expects JSON responses. Many APIs send HTML instead to a client that prefers it.
func (p *Policy) readsJSON() bool {
	isJSONPath := func(selector string) bool { return strings.HasPrefix(selector, "$") }
	onJSON := func(f configs.ExtractField) bool {
		return isJSONPath(f.Selector) || f.Path != "" && f.CSS+f.XPath+f.JSONLD == ""
	}
	return slices.ContainsFunc(p.Extract, func(r configs.ExtractRule) bool {
		wholePage := r.Each == "" && r.JSONLD == ""
		return isJSONPath(r.Each) || wholePage && slices.ContainsFunc(r.Fields, onJSON) ||
			r.Detail != nil && slices.ContainsFunc(r.Detail.Fields, onJSON)
	}) || slices.ContainsFunc(p.Paginate, func(r configs.Paging) bool { return onJSON(r.Next) })
}

// The referrer policies that tell less than the browsers' default. No page can make a request tell more.
const (
	NoReferrer = "no-referrer"
	sameOrigin = "same-origin"
	originOnly = "origin"
)

// ParseReferrerPolicy reads the values of Referrer-Policy headers and of a referrer meta tag, of which the last one
// that is known counts. It returns "" for the default.
func ParseReferrerPolicy(values ...string) (policy string) {
	for _, value := range values {
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			switch strings.TrimSpace(word) {
			case NoReferrer, "never":
				policy = NoReferrer
			case sameOrigin:
				policy = sameOrigin
			case originOnly, "strict-origin":
				policy = originOnly
			case "strict-origin-when-cross-origin", "origin-when-cross-origin", "no-referrer-when-downgrade", "unsafe-url":
				policy = ""
			}
		}
	}
	return policy
}

// Referrer returns what a request for a page's link may tell of that page.
func Referrer(page weburl.URL, policy string, link weburl.URL) string {
	own := page.Origin() == link.Origin()
	switch {
	case policy == NoReferrer, policy == sameOrigin && !own:
		return ""
	case policy == originOnly, !own:
		return page.Origin() + "/"
	}
	return page.String()
}
