package discover

import (
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// resolverBudget is the memory in which one reader remembers links.
const resolverBudget = 3 << 20

// targetNote is what a reader remembers of a URL.
type targetNote struct {
	sent inbox.Sent
	// lastScan is the number of the scan that last met the URL, and lastVia how that document referred to it.
	lastScan uint32
	lastVia  policy.Via
}

// reader turns one document at a time into links. Most links of a site are on many
// of its pages, so it remembers what it has told the frontier and says only what is new.
type reader struct {
	policy   *policy.Policy
	scanner  links.Scanner
	resolver *links.Resolver[targetNote]
	variants *scope.Variants // shared by all readers
	scans    uint32

	// These belong to the current document.
	id    int64
	from  policy.Source
	links []pageLink
	found []frontier.Link
	// references counts those of any kind. followsLinks is set if one leads to more of the job.
	references   int
	followsLinks bool
	saved        *savedlinks.Links // nil unless the document's links are saved
	inSaved      map[savedlinks.Ref]bool
	// ownPolicies is as [savedlinks.Links.ReferrerPolicies].
	ownPolicies map[weburl.URL]string
}

func newReader(p *policy.Policy, variants *scope.Variants) *reader {
	return &reader{
		policy:   p,
		variants: variants,
		scanner:  links.Scanner{Anchors: p.WantsAnchors()},
		resolver: links.NewResolver[targetNote](resolverBudget),
		inSaved:  map[savedlinks.Ref]bool{},
	}
}

func (r *reader) begin(t *task.Task) {
	r.id, r.found, r.saved = t.ID, r.found[:0], t.Links
	r.from = policy.Source{URL: t.Final, Reach: t.Reach, NoFollow: t.Result.NoFollow, Hops: t.Hops}
	if t.Final != t.Requested && t.Roles.Has(frontier.Seed) {
		r.from.Root = policy.Landing(t.Requested, t.Root, t.Final)
	}
	if t.Rendering != nil {
		r.from.URL = t.Rendering.URL
	}
	r.from.ReferrerPolicy = t.Result.ReferrerPolicy
	r.from.Root = min(r.from.Root, len(r.from.URL.Path()))
	r.references, r.followsLinks = 0, false
	r.ownPolicies = nil
	if t.Links != nil {
		r.ownPolicies = t.Links.ReferrerPolicies
	}
	clear(r.inSaved)
}

// target returns the remembered target for a URL that is resolved already.
func (r *reader) target(u weburl.URL) *links.Target[targetNote] {
	return r.resolver.Resolve(u, []byte(u.String()))
}

// uses reports whether the job looks at references of a kind at all.
func (r *reader) uses(via policy.Via) bool {
	chosen := via == policy.ViaVisit || via == policy.ViaChoice || via == policy.ViaAsset || via == policy.ViaPicture ||
		via == policy.ViaNext || via == policy.ViaDetail
	return r.policy.Uses(via) && (chosen || !r.policy.VisitsOnly)
}

// addReference handles one reference of the current document.
func (r *reader) addReference(target *links.Target[targetNote], via policy.Via) {
	if target.Err != nil || !r.uses(via) {
		return
	}
	if strings.Contains(target.URL.Path(), ";") { // dropping a parameter can leave "..", and so another folder
		target = r.target(r.policy.Clean(target.URL))
	}
	reach, skip := r.policy.Reach(&r.from, target.URL, via)
	r.followsLinks = r.followsLinks || via == policy.ViaPicture
	switch {
	case r.from.IsHop(via):
		r.addHop(target, reach, skip)
	case via != policy.ViaListing:
		r.addLink(target, reach, skip)
	case r.countReference(target, reach, skip):
		r.found = append(r.found, r.policy.ListedLink(r.id, target.URL, reach, skip))
	}
}

// addHop is addLink for the next link of a chain that adds no depth.
func (r *reader) addHop(target *links.Target[targetNote], reach frontier.Reach, skip cause.Failure) {
	before := len(r.found)
	r.addLink(target, reach, skip)
	if len(r.found) > before {
		r.found[before].Hops = r.from.Hops + 1
	}
}

// addLink adds a link to those found, if it says anything new.
func (r *reader) addLink(target *links.Target[targetNote], reach frontier.Reach, skip cause.Failure) {
	if r.countReference(target, reach, skip) {
		r.found = append(r.found, r.link(target.URL, reach, skip))
	}
}

// countReference counts a reference, and reports whether the frontier needs to hear of it.
func (r *reader) countReference(target *links.Target[targetNote], reach frontier.Reach, skip cause.Failure) bool {
	r.references++
	inScope := skip.IsZero() || skip.Cause == cause.TooDeep
	r.followsLinks = r.followsLinks || inScope && reach.Roles.Has(frontier.Page) && target.URL != r.from.URL
	return target.Note.sent.Add(reach, skip.IsZero())
}

// link returns what the frontier is told of a URL that the current document leads to.
func (r *reader) link(to weburl.URL, reach frontier.Reach, skip cause.Failure) frontier.Link {
	to = r.policy.Clean(to)
	link := r.policy.Link(r.id, to, reach, skip)
	if link.State == frontier.Pending {
		link.Referrer = r.referrer(to)
	}
	return link
}

// save adds a reference to the document's saved links, if it has any, and reports whether it was new there.
func (r *reader) save(ref savedlinks.Ref) bool {
	if r.saved == nil || r.inSaved[ref] {
		return false
	}
	r.inSaved[ref] = true
	r.saved.Refs = append(r.saved.Refs, ref)
	return true
}

// follow handles a reference whose URL is resolved already.
func (r *reader) follow(ref savedlinks.Ref) {
	if ref.Request == nil && ref.URL.Route() == "" {
		r.addReference(r.target(ref.URL), ref.Via)
		return
	}
	if ref.Request == nil && !r.uses(ref.Via) {
		return
	}
	// What is remembered of a URL says nothing of a request that has more to it.
	reach, skip := r.policy.Reach(&r.from, ref.URL, ref.Via)
	linkTo := r.policy.Link
	if ref.Via == policy.ViaNext {
		linkTo = r.policy.NamedLink
	}
	to := r.policy.Clean(ref.URL.WithoutRoute())
	link := linkTo(r.id, to.WithRoute(ref.URL.Route()), reach, skip)
	link.Referrer = r.referrer(to)
	if ref.Request != nil {
		link.Request = *ref.Request
	}
	r.followsLinks = true
	r.found = append(r.found, link)
}

// followRoute handles a link of a rendered page to a script route of its own site, and reports whether ref is one.
func (r *reader) followRoute(to weburl.URL, ref links.Ref, via policy.Via) bool {
	if via != policy.ViaLink || len(ref.Fragment()) == 0 || to.Origin() != r.from.URL.Origin() {
		return false
	}
	route := savedlinks.Ref{URL: to.WithRoute(string(ref.Text)), Via: via}
	if route.URL.Route() == "" {
		return false
	}
	if r.policy.AvoidsUnsafe() {
		route.Text = r.scanner.Label(&ref)
		r.policy.NoteLink(route.URL, route.Text)
	}
	if !r.inSaved[route] {
		r.follow(route)
		r.save(route)
	}
	return true
}
