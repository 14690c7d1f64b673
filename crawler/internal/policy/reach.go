package policy

import (
	"fmt"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// EndlessDepth ends a crawl that has no depth limit and keeps finding one more page.
const EndlessDepth = 10_000

// These end the chains that add no depth: MaxHops one of meta refreshes, frames or style
// sheets, and MaxFeedHops one of feeds, which may be the pages of a long archive.
const (
	MaxHops     = 15
	MaxFeedHops = 1000
)

// Via is how a document refers to a URL. Saved links store the values.
type Via uint8

// The ways of referring.
const (
	ViaLink    Via = iota // a link
	ViaChoice             // a link that a follow selector chose
	ViaAsset              // a file needed to show the document
	ViaPicture            // a picture, in a job that looks for them
	ViaFrame              // a page shown inside this one
	ViaRefresh            // a page that replaces this one
	ViaFeed               // a sitemap or feed
	ViaVisit              // a URL that a callback visited
)

// Source is a document that refers to others.
type Source struct {
	URL weburl.URL
	frontier.Reach
	NoFollow bool
	// Hops counts the redirects and hops that led straight to it.
	Hops int
}

// IsHop reports whether a reference continues a chain that adds no depth.
func (s *Source) IsHop(via Via) bool {
	return via == ViaFrame || via == ViaRefresh || via == ViaAsset && s.Roles == frontier.Asset
}

// FeedSkip returns the skip, if any, of a further feed that this one lists.
func (s *Source) FeedSkip() cause.Failure {
	if s.Hops < MaxFeedHops {
		return cause.Failure{}
	}
	return cause.Skip(cause.Trap, fmt.Sprintf("trap: over %d feeds in a row", MaxFeedHops))
}

// Uses reports whether the job looks at references of a kind at all.
func (p *Policy) Uses(via Via) bool {
	switch via {
	case ViaChoice, ViaVisit, ViaPicture:
		return true
	case ViaAsset:
		return p.Scope.Assets
	case ViaRefresh:
		return p.Scope.Links != configs.LinksNone
	case ViaFrame:
		return p.Scope.Links != configs.LinksNone && (len(p.Follow) == 0 || p.Scope.Assets)
	default:
		return p.Scope.Links != configs.LinksNone && len(p.Follow) == 0 && (p.Scope.Links != configs.LinksPictures || p.Scope.Depth != 0)
	}
}

// Reach returns the reach that a reference gives its target, and why the crawl does
// not go there, if it does not. It is quick; [Policy.Link] makes the slower checks.
func (p *Policy) Reach(from *Source, to weburl.URL, via Via) (frontier.Reach, cause.Failure) {
	reach := frontier.Reach{Depth: from.Depth, Roles: frontier.Page, Root: from.Root}
	mode := scope.Mode(p.Scope.Mode)
	switch via {
	case ViaAsset, ViaPicture:
		reach = frontier.Reach{Depth: from.Depth, Roles: frontier.Asset}
		if from.IsHop(via) && from.Hops >= MaxHops {
			return reach, cause.Skip(cause.Trap, fmt.Sprintf("trap: over %d style sheets in a row", MaxHops))
		}
		return reach, cause.Failure{}
	case ViaChoice, ViaVisit:
		reach.Depth, reach.Root = from.Depth+1, 1
		if mode == scope.Prefix {
			mode = scope.Host
		}
	case ViaLink:
		reach.Depth++
		if p.isLinkedPicture(from.URL, to) {
			reach.Roles, reach.Root, mode = frontier.Asset, 0, scope.Domain
		}
	case ViaFeed:
		reach.Depth, reach.Roles, reach.Root = from.Depth+1, frontier.Feed, 1
	case ViaFrame, ViaRefresh:
	}

	var skip cause.Failure
	switch {
	// A program that lists what to include may visit any host that it has listed.
	case !scope.Within(mode, from.URL, from.Root, to) && (via != ViaVisit || !p.include.Match(to)):
		skip = OutOfScope()
	case from.IsHop(via) && from.Hops >= MaxHops:
		return reach, cause.Skip(cause.Trap, fmt.Sprintf("trap: over %d meta refreshes or frames in a row", MaxHops))
	case !p.Scope.Depth.Allows(reach.Depth):
		skip = cause.Skip(cause.TooDeep, "deeper than scope.depth")
	case from.NoFollow && reach.Depth > from.Depth && !p.Scope.IgnoreNofollow:
		skip = cause.Skip(cause.NoFollow, "linked from a page marked nofollow (scope.ignore_nofollow follows it)")
	default:
		return reach, cause.Failure{}
	}
	if via == ViaFrame && p.Scope.Assets {
		return frontier.Reach{Depth: from.Depth, Roles: frontier.Asset}, cause.Failure{}
	}
	return p.beyond(reach, skip)
}

// OutOfScope returns the skip of a page outside the crawl.
func OutOfScope() cause.Failure {
	return cause.Skip(cause.OutOfScope, "outside the scope (scope.mode widens it)")
}

// beyond decides for a page that the crawl does not enter: a link check still asks for it.
func (p *Policy) beyond(reach frontier.Reach, skip cause.Failure) (frontier.Reach, cause.Failure) {
	if p.Scope.Outside {
		return frontier.Reach{Depth: reach.Depth, Roles: frontier.Outside}, cause.Failure{}
	}
	return reach, skip
}

// Link returns what the frontier is told of a URL that was reached from parent.
func (p *Policy) Link(parent int64, to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	if skip.IsZero() {
		skip = p.Excluded(to, reach.Roles.Has(frontier.Seed|frontier.Feed))
	}
	if skip.IsZero() && !reach.Roles.Has(frontier.Seed|frontier.Outside) {
		skip = p.trap(to, reach)
	}
	if priority := p.Settings(to).Priority; priority != 0 {
		reach.Priority = priority
	}
	link := frontier.Link{URL: to.String(), Host: to.Host(), State: frontier.Pending, Reach: reach, Parent: parent}
	if !skip.IsZero() {
		link.State, link.Cause, link.Reason = frontier.Unfollowed, skip.Cause, skip.Reason
	}
	return link
}

func (p *Policy) trap(u weburl.URL, reach frontier.Reach) cause.Failure {
	if p.Scope.IgnoreTraps {
		return cause.Failure{}
	}
	reason := scope.Trap(u, p.Began)
	if reach.Roles == frontier.Asset && reason != scope.TrapPath {
		return cause.Failure{} // only a path that repeats can make assets lead on for ever
	}
	if reason == "" && p.Scope.Depth == configs.Unlimited && reach.Depth > EndlessDepth {
		reason = fmt.Sprintf("trap: over %d links from a seed", EndlessDepth)
	}
	if reason == "" {
		return cause.Failure{}
	}
	return cause.Skip(cause.Trap, reason+" (scope.ignore_traps follows it)")
}

// SeedReach returns the reach of a seed.
func SeedReach(u weburl.URL, priority int) frontier.Reach {
	return frontier.Reach{Priority: priority, Roles: frontier.Seed | frontier.Page, Root: scope.RootOf(u)}
}

// Redirect returns the link by which e hands its work to the URL that it redirects to.
func (p *Policy) Redirect(e *frontier.Entry, to weburl.URL) frontier.Link {
	from, reach, skip := weburl.Trusted(e.URL), e.Reach, cause.Failure{}
	switch {
	case e.Roles.Has(frontier.Seed):
		reach.Root = Landing(e, to)
		if !scope.Within(scope.Domain, from, 0, to) {
			skip = p.Excluded(to, false)
		}
	case !e.Roles.Has(frontier.Page) || scope.Within(scope.Mode(p.Scope.Mode), from, e.Root, to):
	case e.Roles != frontier.Page:
		reach.Roles &^= frontier.Page
	default:
		reach, skip = p.beyond(reach, OutOfScope())
	}
	link := p.Link(e.ID, to.WithRoute(from.Route()), reach, skip) // as browsers keep a fragment
	link.Request.Data = e.Request.Data
	link.Hops = e.Hops + e.Fetch.Redirects + 1
	return link
}

// Landing returns the root of a seed that redirects: the landing place is the scope,
// unless the seed is a folder that holds it, on the same domain.
func Landing(seed *frontier.Entry, at weburl.URL) int {
	from := weburl.Trusted(seed.URL)
	if folder := from.Path(); strings.HasSuffix(folder, "/") && strings.HasPrefix(at.Path(), folder) && scope.Within(scope.Domain, from, 0, at) {
		return min(seed.Root, len(folder))
	}
	return scope.RootOf(at)
}

// FollowsRedirects reports whether e follows redirects itself and names its outputs after its
// own URL, as a listed download and a POST do. Otherwise a redirect's target is a URL of the
// crawl in its own right, fetched once however many lead to it.
func (p *Policy) FollowsRedirects(e *frontier.Entry) bool {
	switch {
	case e.Request.Method != "":
		return true
	case len(e.Rows) > 0 || e.Options.Checksum != "" || e.Options.Secret || len(e.Options.Mirrors) > 0:
		return true
	case p.Scope.Links == configs.LinksPictures:
		return e.Roles.Has(frontier.Seed | frontier.Asset)
	}
	return p.Scope.Links == configs.LinksNone && !p.HasCustomCode
}
