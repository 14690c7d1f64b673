package discover

import (
	"errors"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/outline"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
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
	// visitsOnly is set when a program's callbacks choose the pages.
	visitsOnly bool

	// These belong to the current document.
	id       int64
	from     policy.Source
	found    []frontier.Link
	outline  *outline.Outline // nil unless one is wanted
	outlined map[outline.Ref]bool
}

func newReader(p *policy.Policy, visitsOnly bool) *reader {
	return &reader{
		policy:     p,
		visitsOnly: visitsOnly,
		scanner:    links.Scanner{Anchors: p.Kind == configs.KindCheck},
		resolver:   links.NewResolver[inbox.Told](resolverBudget),
		outlined:   map[outline.Ref]bool{},
	}
}

func (r *reader) begin(u *work.Unit) {
	r.id, r.found, r.outline = u.ID, r.found[:0], nil
	r.from = policy.Source{URL: u.Final, Reach: u.Reach, NoFollow: u.Result.NoFollow, Hops: u.Hops}
	if u.Final != u.URL && u.Roles.Has(frontier.Seed) {
		r.from.Root = policy.Landing(&u.Entry, u.Final)
	}
	r.from.Root = min(r.from.Root, len(u.Final.Path()))
	clear(r.outlined)
}

// scan reads a page or a style sheet.
func (r *reader) scan(u *work.Unit, reading policy.Reading) error {
	if r.policy.Scope.Links == configs.LinksNone && !r.policy.Scope.Assets {
		return nil
	}
	return u.Body.View(func(body []byte) { r.scanBody(u, reading, body) })
}

func (r *reader) scanBody(u *work.Unit, reading policy.Reading, body []byte) {
	defer r.scanner.Forget()
	scan := r.scanner.ScanHTML
	if reading == policy.AsStyle {
		scan = r.scanner.ScanCSS
	}
	page, err := scan(links.Document{URL: u.Final, Body: body, Charset: u.Result.Charset})
	if err != nil {
		u.Spoil(cause.Page, err.Error())
		return
	}
	r.from.NoFollow = r.from.NoFollow || page.Nofollow
	var last *links.Target[inbox.Told]
	var lastVia policy.Via
	for _, ref := range page.Refs {
		target := r.resolver.Resolve(page.Base, ref.Text)
		via := viaOf(ref.Kind)
		if target.Err != nil {
			r.malformed(target, via)
			continue
		}
		if target != last || via != lastVia { // a table of contents is a long run of one target
			last, lastVia = target, via
			r.refer(target, via)
		}
		if r.outline != nil && r.scanner.Anchors {
			r.keep(outline.Ref{URL: target.URL, Via: via, Fragment: string(ref.Fragment())})
		} else if r.outline != nil {
			r.keep(outline.Ref{URL: target.URL, Via: via})
		}
	}
	for _, anchor := range page.Anchors {
		if r.outline != nil {
			r.outline.Anchors = append(r.outline.Anchors, string(anchor))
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

func (r *reader) keep(ref outline.Ref) {
	if !r.outlined[ref] {
		r.outlined[ref] = true
		r.outline.Refs = append(r.outline.Refs, ref)
	}
}

// target returns the remembered target for a URL that is resolved already.
func (r *reader) target(u weburl.URL) *links.Target[inbox.Told] {
	return r.resolver.Resolve(u, []byte(u.String()))
}

func (r *reader) referAll(urls []weburl.URL, via policy.Via) {
	for _, u := range urls {
		r.refer(r.target(u), via)
		if r.outline != nil {
			r.keep(outline.Ref{URL: u, Via: via})
		}
	}
}

// uses reports whether the job looks at references of a kind at all.
func (r *reader) uses(via policy.Via) bool {
	chosen := via == policy.ViaVisit || via == policy.ViaChoice || via == policy.ViaAsset || via == policy.ViaPicture
	return r.policy.Uses(via) && (chosen || !r.visitsOnly)
}

// refer handles one reference of the current document.
func (r *reader) refer(target *links.Target[inbox.Told], via policy.Via) {
	if target.Err != nil || !r.uses(via) {
		return
	}
	if strings.Contains(target.URL.Path(), ";") { // dropping a parameter can leave "..", and so another folder
		target = r.target(r.policy.Clean(target.URL))
	}
	reach, bar := r.policy.Reach(&r.from, target.URL, via)
	if r.from.IsHop(via) {
		r.tellHop(target, reach, bar)
	} else {
		r.tell(target, reach, bar)
	}
}

// tellHop is tell for the next link of a chain that adds no depth.
func (r *reader) tellHop(target *links.Target[inbox.Told], reach frontier.Reach, bar policy.SkipReason) {
	before := len(r.found)
	if r.tell(target, reach, bar); len(r.found) > before {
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
	if r.outline != nil && r.scanner.Anchors {
		r.outline.Malformed = append(r.outline.Malformed, shown)
	}
	if target.Note.Add(frontier.Reach{}, false) {
		r.found = append(r.found, frontier.Link{
			URL: shown, State: frontier.Unfollowed, Cause: cause.BadInput, Reason: "the link is no valid URL: " + bad.Err.Error(),
			Reach: frontier.Reach{Depth: r.from.Depth + 1}, Parent: r.id,
		})
	}
}

// tell adds a link to those found, if it says anything new.
func (r *reader) tell(target *links.Target[inbox.Told], reach frontier.Reach, bar policy.SkipReason) {
	if target.Note.Add(reach, bar.Cause == "") {
		r.found = append(r.found, r.policy.Link(r.id, r.policy.Clean(target.URL), reach, bar))
	}
}
