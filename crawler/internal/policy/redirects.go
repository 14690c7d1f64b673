package policy

import (
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// MaxRedirects is how many redirects in a row are followed, as in browsers.
const MaxRedirects = 20

// Redirect returns the link by which e hands its work to the URL that it redirects to.
func (p *Policy) Redirect(e *frontier.Entry, to weburl.URL) frontier.Link {
	from, reach, skip := weburl.Trusted(e.URL), e.Reach, cause.Failure{}
	switch {
	case e.Roles.Has(frontier.Seed):
		reach, skip = p.seedLanding(from, e.Reach, to)
	case !e.Roles.Has(frontier.Page) || scope.Within(scope.Mode(p.Scope.Mode), from, e.Root, to):
	case e.Roles != frontier.Page:
		reach.Roles &^= frontier.Page
	default:
		reach, skip = p.beyond(reach, OutOfScope())
	}
	link := p.Link(e.ID, to.WithRoute(from.Route()), reach, skip) // as browsers keep a fragment
	link.Request.List, link.Request.Page = e.Request.List, e.Request.Page
	link.Request.Data, link.Referrer = e.Request.Data, e.Referrer
	link.Hops = e.Hops + e.Fetch.Redirects + 1
	return link
}

// seedLanding returns the reach of the URL that a seed redirects or forwards to, which is a seed in its place.
func (p *Policy) seedLanding(seed weburl.URL, reach frontier.Reach, to weburl.URL) (frontier.Reach, cause.Failure) {
	reach.Root = Landing(seed, reach.Root, to)
	skip := p.Unsafe(to)
	if skip.IsZero() && !scope.Within(scope.Domain, seed, 0, to) {
		skip = p.Excluded(to, false)
	}
	return reach, skip
}

// Landing returns the root of a seed that redirects: the landing place is the scope,
// unless the seed is a folder that holds it, on the same domain.
func Landing(seed weburl.URL, root int, at weburl.URL) int {
	folder := seed.Path()
	if strings.HasSuffix(folder, "/") && strings.HasPrefix(at.Path(), folder) && scope.Within(scope.Domain, seed, 0, at) {
		return min(root, len(folder))
	}
	return scope.RootOf(at)
}

// FollowsRedirects reports whether e follows redirects itself and names its outputs after its
// own URL, as a listed download and a POST do. Otherwise a redirect's target is a URL of the
// crawl in its own right, fetched once however many lead to it.
func (p *Policy) FollowsRedirects(e *frontier.Entry) bool {
	switch {
	case e.Request.Method != "" || p.IsSharedFile(e):
		return true
	case len(e.Rows) > 0 || e.Options.Checksum != "" || e.Options.Secret || len(e.Options.Mirrors) > 0:
		return true
	case p.Scope.Links == configs.LinksPictures:
		return e.Roles.Has(frontier.Seed | frontier.Asset)
	}
	return p.Scope.Links == configs.LinksNone && !p.HasCustomCode
}
