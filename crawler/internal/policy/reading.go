package policy

import (
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/storage/frontier"
)

// Reading is how a body is read for references.
type Reading uint8

// The readings.
const (
	Unread Reading = iota
	AsPage
	AsStyle
	AsScript
	// ForAnchors is for a page that a link check does not enter.
	ForAnchors
	// AsFeed applies only if the bytes turn out to be a sitemap, a feed or a robots.txt.
	AsFeed
)

// IsHTML reports whether a media type is that of a page.
func IsHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

// IsScript reports whether a media type is that of JavaScript.
func IsScript(mediaType string) bool {
	return mediaType == "text/javascript" || mediaType == "application/javascript" ||
		mediaType == "application/x-javascript"
}

// Reading returns how a body of this type is read when it was reached in these roles.
func (p *Policy) Reading(roles frontier.Role, mediaType string) Reading {
	follows := p.Scope.Links != configs.LinksNone
	switch {
	case IsHTML(mediaType) && roles.Has(frontier.Page):
		if follows || len(p.Extract) > 0 || len(p.Follow) > 0 || p.Markdown || p.HasCustomCode {
			return AsPage
		}
	case roles.Has(frontier.Feed):
		return AsFeed
	case IsHTML(mediaType) && roles.Has(frontier.Outside) && p.WantsAnchors():
		return ForAnchors
	case IsScript(mediaType):
		if p.Scope.Assets && roles.Has(frontier.Page|frontier.Asset) {
			return AsScript
		}
	case mediaType == "text/css":
		if p.Scope.Assets && roles.Has(frontier.Page|frontier.Asset) {
			return AsStyle
		}
	case follows && roles.Has(frontier.Page) && strings.HasSuffix(mediaType, "xml") && mediaType != "image/svg+xml":
		return AsFeed
	case follows && roles.Has(frontier.Seed) &&
		(strings.HasSuffix(mediaType, "gzip") || mediaType == "application/octet-stream" || mediaType == "text/plain"):
		return AsFeed
	}
	return Unread
}

// WantsAnchors reports whether the job notes the places in a page that a link's fragment can name.
func (p *Policy) WantsAnchors() bool { return p.ChecksLinks() }

// SelectsFromTree reports whether rules, selectors or callbacks take anything from a page's tree.
func (p *Policy) SelectsFromTree() bool {
	return len(p.Extract) > 0 || len(p.Follow) > 0 || p.Scope.Links == configs.LinksPictures || p.VisitsOnly
}
