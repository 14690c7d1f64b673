package policy

import (
	"fmt"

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
	ViaForward            // a page that replaces this one at once
	ViaPreview            // a picture for other sites to show with a link to the page
	ViaListing            // a file or a folder in a server's listing
	ViaVariant            // a link that only sorts or filters again what the crawl has seen
	ViaNext               // the next page of a list
	ViaDetail             // the detail page of an item
)

// Source is a document that refers to others.
type Source struct {
	URL weburl.URL
	frontier.Reach
	NoFollow       bool
	ReferrerPolicy string
	// Hops counts the redirects and hops that led straight to it.
	Hops int
}

// IsHop reports whether a reference continues a chain that adds no depth.
func (s *Source) IsHop(via Via) bool {
	return via == ViaFrame || via == ViaRefresh || via == ViaForward || via == ViaAsset && s.Roles == frontier.Asset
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
	case ViaChoice, ViaVisit, ViaNext, ViaDetail, ViaPicture:
		return true
	case ViaAsset:
		return p.Scope.Assets
	case ViaPreview:
		return p.Scope.Assets && p.ChecksLinks()
	case ViaRefresh, ViaForward:
		return p.Scope.Links != configs.LinksNone
	case ViaFrame:
		return p.Scope.Links != configs.LinksNone && (len(p.Follow) == 0 || p.Scope.Assets)
	default:
		return p.Scope.Links != configs.LinksNone && len(p.Follow) == 0 &&
			(p.Scope.Links != configs.LinksPictures || p.Scope.Depth != 0)
	}
}

// Reach returns the reach that a reference gives its target, and why the crawl does
// not go there, if it does not. It is quick; [Policy.Link] makes the slower checks.
func (p *Policy) Reach(from *Source, to weburl.URL, via Via) (frontier.Reach, cause.Failure) {
	if p.LocalSite.Serves(from.URL) {
		return p.reachFromFile(from, to, via)
	}
	reach := frontier.Reach{Depth: from.Depth, Roles: frontier.Page, Root: from.Root}
	mode := scope.Mode(p.Scope.Mode)
	switch via {
	case ViaAsset, ViaPicture, ViaPreview:
		return assetReach(from, via)
	case ViaDetail:
		return p.detailReach(from), cause.Failure{}
	case ViaNext: // the pages of a list are at one depth, and may be anywhere on its site
		if !scope.Within(mode, from.URL, from.Root, to) {
			mode, reach.Root = scope.Domain, 1
		}
	case ViaChoice, ViaVisit:
		reach.Depth, reach.Root = from.Depth+1, 1
		if mode == scope.Prefix {
			mode = scope.Host
		}
	case ViaLink, ViaListing, ViaVariant:
		reach.Depth++
		if p.isLinkedPicture(from.URL, to) {
			reach.Roles, reach.Root, mode = frontier.Asset, 0, scope.Domain
		}
	case ViaFeed:
		reach.Depth, reach.Roles, reach.Root = from.Depth+1, frontier.Feed, 1
	case ViaForward:
		if from.Roles.Has(frontier.Seed) && from.Hops < MaxHops {
			return p.seedLanding(from.URL, from.Reach, to)
		}
	case ViaFrame, ViaRefresh:
	}

	var skip cause.Failure
	switch {
	// A program that lists what to include may visit any host that it has listed.
	case !scope.Within(mode, from.URL, from.Root, to) && (via != ViaVisit || !p.include.Match(to)):
		skip = OutOfScope()
		if via == ViaLink && p.takesLinkedFile(from, to) {
			return frontier.Reach{Depth: reach.Depth, Roles: frontier.Asset}, cause.Failure{}
		}
	case via == ViaVariant && !p.Scope.IgnoreTraps:
		return reach, trapSkip(scope.TrapVariant)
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

// detailReach lets lists go ahead of their detail pages. Each page of a list is known only from the one before it, so
// the whole job waits while one of them does. A run that is cut short is better off with whole rows.
func (p *Policy) detailReach(from *Source) frontier.Reach {
	reach := frontier.Reach{Depth: from.Depth, Roles: frontier.Detail}
	if p.Limits.MaxPages == 0 && p.Limits.MaxTime == 0 {
		reach.Priority = -1
	}
	return reach
}

func assetReach(from *Source, via Via) (frontier.Reach, cause.Failure) {
	reach := frontier.Reach{Depth: from.Depth, Roles: frontier.Asset}
	if from.IsHop(via) && from.Hops >= MaxHops {
		return reach, cause.Skip(cause.Trap, fmt.Sprintf("trap: over %d scripts or style sheets in a row", MaxHops))
	}
	return reach, cause.Failure{}
}

// takesLinkedFile reports whether a link that leaves the scope is to a file on the same site that the job wants:
// one that scope.accept matches, or a document that a mirror's reader would miss.
func (p *Policy) takesLinkedFile(from *Source, to weburl.URL) bool {
	wanted := p.Mirror && scope.NamesDocument(to) || len(p.accept) > 0 && scope.NamesFile(to) && p.accept.Match(to)
	return wanted && scope.Within(scope.Domain, from.URL, 0, to) && p.Scope.Depth.Allows(from.Depth+1) &&
		(!from.NoFollow || p.Scope.IgnoreNofollow)
}

// reachFromFile is Reach for a reference in a local file. Every page of those is a seed, so a link only asks whether
// its target is there.
func (p *Policy) reachFromFile(from *Source, to weburl.URL, via Via) (frontier.Reach, cause.Failure) {
	reach := frontier.Reach{Depth: from.Depth + 1, Roles: frontier.Outside}
	switch {
	case !p.Scope.Outside && !p.LocalSite.Serves(to):
		return reach, cause.Skip(cause.OutOfScope, "not among the local files (scope.outside checks it)")
	case via == ViaAsset:
		return assetReach(from, via)
	case to.Route() != "" && p.LocalSite.Serves(to):
		reach.Roles = frontier.Page // a script's route is no file, and so no seed
	}
	return reach, cause.Failure{}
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

// SeedReach returns the reach of a seed.
func SeedReach(u weburl.URL, priority int) frontier.Reach {
	return frontier.Reach{Priority: priority, Roles: frontier.Seed | frontier.Page, Root: scope.RootOf(u)}
}
