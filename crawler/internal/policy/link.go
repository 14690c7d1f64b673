package policy

import (
	"fmt"
	"net/http"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Link returns what the frontier is told of a URL that was reached from parent.
func (p *Policy) Link(parent int64, to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	if skip.IsZero() && !reach.Roles.Has(frontier.Seed) && scope.NeedsCDNScript(to) {
		skip = cause.Skip(cause.NotWanted, "only a CDN's script gives the link a meaning")
	}
	link := p.link(parent, to, reach, skip)
	if (link.State == frontier.Pending || link.Cause == cause.Trap) && !reach.Roles.Has(frontier.Seed) {
		leaveOut(&link, p.Unsafe(to))
	}
	if link.State == frontier.Pending && !reach.Roles.Has(frontier.Seed|frontier.Outside|frontier.Detail) {
		leaveOut(&link, p.trap(to, reach))
	}
	return link
}

// ListedLink is Link for an entry of a server's folder listing. That is a real file or folder, whatever its name.
// Only a symbolic link that loops can make a trap of it.
func (p *Policy) ListedLink(parent int64, to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	link := p.link(parent, to, reach, skip)
	if link.State == frontier.Pending && !p.Scope.IgnoreTraps && scope.IsFolderLoop(to) {
		leaveOut(&link, trapSkip(scope.TrapPath))
	}
	return link
}

// NamedLink is Link for a URL that a profile's rule asks for by name: a next page or a download. Its cursor or
// signature may look like a trap or a one-time token, and is neither.
func (p *Policy) NamedLink(parent int64, to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	return p.link(parent, to, reach, skip)
}

// link applies the user's patterns and rules.
func (p *Policy) link(parent int64, to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	p.noteMatches(to)
	if skip.IsZero() {
		skip = p.Excluded(to, reach.Roles.Has(frontier.Seed|frontier.Feed))
	}
	if priority := p.Settings(to).Priority; priority != 0 {
		reach.Priority = priority
	}
	link := frontier.Link{URL: to.String(), Host: to.Host(), State: frontier.Pending, Reach: reach, Parent: parent}
	leaveOut(&link, skip)
	return link
}

// leaveOut marks a link as not followed, unless skip is zero.
func leaveOut(link *frontier.Link, skip cause.Failure) {
	if !skip.IsZero() {
		link.State, link.Cause, link.Reason = frontier.Unfollowed, skip.Cause, skip.Reason
	}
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
	return trapSkip(reason)
}

func trapSkip(reason string) cause.Failure {
	return cause.Skip(cause.Trap, reason+" (scope.ignore_traps follows it)")
}

// IsDeadLink reports whether a mirror's URL is one that the site links to and does not have. That is the site's
// fault, and no failure of the job.
func (p *Policy) IsDeadLink(r frontier.Record) bool {
	why := r.Final.Result.Cause
	return p.Mirror && r.Final.State == frontier.Failed && !r.Roles.Has(frontier.Seed) &&
		(why == cause.HTTP(http.StatusNotFound) || why == cause.HTTP(http.StatusGone))
}
