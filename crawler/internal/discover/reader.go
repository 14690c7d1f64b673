package discover

import (
	"errors"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// resolverBudget is the memory in which one reader remembers links.
const resolverBudget = 3 << 20

// reader turns one document at a time into links. Most links of a site are on many
// of its pages, so it remembers what it has told the frontier and says only what is new.
type reader struct {
	policy   *policy.Policy
	scanner  links.Scanner
	resolver *links.Resolver[inbox.Told]

	// These belong to the current document.
	id    int64
	from  policy.Source
	found []frontier.Link
	// references counts those of any kind. followsLinks is set if one leads to more of the job.
	references   int
	followsLinks bool
	saved        *savedlinks.Links // nil unless the document's links are saved
	inSaved      map[savedlinks.Ref]bool
}

func newReader(p *policy.Policy) *reader {
	return &reader{
		policy:   p,
		scanner:  links.Scanner{Anchors: p.ChecksLinks()},
		resolver: links.NewResolver[inbox.Told](resolverBudget),
		inSaved:  map[savedlinks.Ref]bool{},
	}
}

func (r *reader) begin(t *task.Task) {
	r.id, r.found, r.saved = t.ID, r.found[:0], t.Links
	r.from = policy.Source{URL: t.Final, Reach: t.Reach, NoFollow: t.Result.NoFollow, Hops: t.Hops}
	if t.Final != t.Requested && t.Roles.Has(frontier.Seed) {
		r.from.Root = policy.Landing(&t.Entry, t.Final)
	}
	if t.Rendering != nil {
		r.from.URL = t.Rendering.URL
	}
	r.from.Root = min(r.from.Root, len(r.from.URL.Path()))
	r.references, r.followsLinks = 0, false
	clear(r.inSaved)
}

// scan reads a page or a style sheet.
func (r *reader) scan(t *task.Task, reading policy.Reading) error {
	if r.policy.Scope.Links == configs.LinksNone && !r.policy.Scope.Assets {
		return nil
	}
	if t.Rendering != nil {
		r.scanBody(t, reading, links.Document{URL: t.Rendering.URL, Body: t.Rendering.HTML, Charset: "utf-8"})
		return nil
	}
	return t.Body.View(func(body []byte) {
		r.scanBody(t, reading, links.Document{URL: t.Final, Body: body, Charset: t.Result.Charset})
	})
}

func (r *reader) scanBody(t *task.Task, reading policy.Reading, document links.Document) {
	defer r.scanner.Forget()
	scan := r.scanner.ScanHTML
	if reading == policy.AsStyle {
		scan = r.scanner.ScanCSS
	}
	page, err := scan(document)
	if err != nil {
		t.Reject(cause.Fail(cause.Page, err.Error()))
		return
	}
	r.from.NoFollow = r.from.NoFollow || page.Nofollow
	if r.saved != nil {
		r.saved.NoFollow = r.from.NoFollow
	}
	var last *links.Target[inbox.Told]
	var lastVia policy.Via
	for _, ref := range page.Refs {
		target := r.resolver.Resolve(page.Base, ref.Text)
		via := viaOf(ref.Kind)
		if target.Err != nil {
			r.malformed(target, via)
			continue
		}
		if t.Rendering != nil && r.followRoute(target.URL, ref, via) {
			continue
		}
		if target != last || via != lastVia { // a table of contents is a long run of one target
			last, lastVia = target, via
			r.refer(target, via)
		}
		if r.scanner.Anchors {
			r.save(savedlinks.Ref{URL: target.URL, Via: via, Fragment: string(ref.Fragment())})
		} else {
			r.save(savedlinks.Ref{URL: target.URL, Via: via})
		}
	}
	for _, anchor := range page.Anchors {
		if r.saved != nil {
			r.saved.Anchors = append(r.saved.Anchors, string(anchor))
		}
	}
}

func viaOf(kind links.Kind) policy.Via {
	switch kind {
	case links.KindAsset:
		return policy.ViaAsset
	case links.KindFrame:
		return policy.ViaFrame
	case links.KindFeed:
		return policy.ViaFeed
	case links.KindRefresh:
		return policy.ViaRefresh
	default:
		return policy.ViaLink
	}
}

// target returns the remembered target for a URL that is resolved already.
func (r *reader) target(u weburl.URL) *links.Target[inbox.Told] {
	return r.resolver.Resolve(u, []byte(u.String()))
}

// uses reports whether the job looks at references of a kind at all.
func (r *reader) uses(via policy.Via) bool {
	chosen := via == policy.ViaVisit || via == policy.ViaChoice || via == policy.ViaAsset || via == policy.ViaPicture
	return r.policy.Uses(via) && (chosen || !r.policy.VisitsOnly)
}

// refer handles one reference of the current document.
func (r *reader) refer(target *links.Target[inbox.Told], via policy.Via) {
	if target.Err != nil || !r.uses(via) {
		return
	}
	if strings.Contains(target.URL.Path(), ";") { // dropping a parameter can leave "..", and so another folder
		target = r.target(r.policy.Clean(target.URL))
	}
	reach, skip := r.policy.Reach(&r.from, target.URL, via)
	r.followsLinks = r.followsLinks || via == policy.ViaPicture
	if r.from.IsHop(via) {
		r.tellHop(target, reach, skip)
	} else {
		r.tell(target, reach, skip)
	}
}

// tellHop is tell for the next link of a chain that adds no depth.
func (r *reader) tellHop(target *links.Target[inbox.Told], reach frontier.Reach, skip cause.Failure) {
	before := len(r.found)
	r.tell(target, reach, skip)
	if len(r.found) > before {
		r.found[before].Hops = r.from.Hops + 1
	}
}

// malformed accounts for a reference that has no URL, unless it is of another kind, such as mailto:.
func (r *reader) malformed(target *links.Target[inbox.Told], via policy.Via) {
	bad, ok := errors.AsType[*weburl.Error](target.Err)
	if !ok || errors.Is(bad, weburl.ErrScheme) || !r.uses(via) {
		return
	}
	shown := strings.ToValidUTF8(bad.Input, "")
	if r.saved != nil && r.scanner.Anchors {
		r.saved.Malformed = append(r.saved.Malformed, shown)
	}
	if target.Note.Add(frontier.Reach{}, false) {
		r.found = append(r.found, frontier.Link{
			URL: shown, State: frontier.Unfollowed, Cause: cause.BadInput, Reason: "the link is no valid URL: " + bad.Err.Error(),
			Reach: frontier.Reach{Depth: r.from.Depth + 1}, Parent: r.id,
		})
	}
}

// tell adds a link to those found, if it says anything new.
func (r *reader) tell(target *links.Target[inbox.Told], reach frontier.Reach, skip cause.Failure) {
	r.references++
	inScope := skip.IsZero() || skip.Cause == cause.TooDeep
	r.followsLinks = r.followsLinks || inScope && reach.Roles.Has(frontier.Page) && target.URL != r.from.URL
	if target.Note.Add(reach, skip.IsZero()) {
		r.found = append(r.found, r.policy.Link(r.id, r.policy.Clean(target.URL), reach, skip))
	}
}

// save adds a reference to the document's saved links, if it has any.
func (r *reader) save(ref savedlinks.Ref) {
	if r.saved != nil && !r.inSaved[ref] {
		r.inSaved[ref] = true
		r.saved.Refs = append(r.saved.Refs, ref)
	}
}

// follow handles a reference whose URL is resolved already.
func (r *reader) follow(ref savedlinks.Ref) {
	if ref.Request == nil && ref.URL.Route() == "" {
		r.refer(r.target(ref.URL), ref.Via)
		return
	}
	if ref.Request == nil && !r.uses(ref.Via) {
		return
	}
	// What is remembered of a URL says nothing of a request that has more to it.
	reach, skip := r.policy.Reach(&r.from, ref.URL, ref.Via)
	link := r.policy.Link(r.id, r.policy.Clean(ref.URL.WithoutRoute()).WithRoute(ref.URL.Route()), reach, skip)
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
	if !r.inSaved[route] {
		r.follow(route)
		r.save(route)
	}
	return true
}
