package discover

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// scriptBuiltText is the amount of text, in bytes, below which a page with scripts is taken to be built by them.
const scriptBuiltText = 200

// pageLink is a reference of the current document, resolved.
type pageLink struct {
	target *links.Target[targetNote]
	via    policy.Via
	ref    *links.Ref
}

// scan reads a page, a style sheet or a script.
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

// startSaving has the current document's links saved.
func (r *reader) startSaving(t *task.Task) {
	if r.saved == nil {
		t.Links = new(savedlinks.Links)
		r.saved = t.Links
	}
}

func (r *reader) scanBody(t *task.Task, reading policy.Reading, document links.Document) {
	defer r.scanner.Forget()
	scan := r.scanner.ScanHTML
	switch reading {
	case policy.AsStyle:
		scan = r.scanner.ScanCSS
	case policy.AsScript:
		scan = r.scanner.ScanScript
	}
	page, err := scan(document)
	switch {
	case reading == policy.ForAnchors:
		r.saveAnchors(&page, document.Body, err == nil)
		return
	case err != nil:
		t.Reject(cause.Fail(cause.Page, err.Error()))
		return
	}
	r.from.NoFollow = r.from.NoFollow || page.Nofollow
	t.Result.ReferrerPolicy = policy.ParseReferrerPolicy(t.Result.ReferrerPolicy, page.ReferrerPolicy)
	r.from.ReferrerPolicy = t.Result.ReferrerPolicy
	r.noteOwnPolicies(&page)
	r.resolve(&page, t.Rendering != nil)
	if reading == policy.AsPage {
		r.judgeLinks(t)
	}
	for _, link := range r.links {
		r.addReference(link.target, link.via)
	}
	if r.saved != nil {
		r.saveLinks()
		r.saveAnchors(&page, document.Body, true)
	}
	clear(r.links)
}

// resolve sets r.links to the page's references that are web addresses. It drops most repeats, unless the job cares
// how they differ.
func (r *reader) resolve(page *links.Page, rendered bool) {
	r.links = r.links[:0]
	r.scans++
	keepRepeats := r.wantsPlaces()
	for i := range page.Refs {
		ref := &page.Refs[i]
		link := pageLink{r.resolver.Resolve(page.Base, ref.Text), viaOf(ref.Kind), ref}
		note := &link.target.Note
		switch {
		case link.target.Err != nil:
			r.malformed(link)
		case rendered && r.followRoute(link.target.URL, *ref, link.via):
		case keepRepeats || note.lastScan != r.scans || note.lastVia != link.via:
			note.lastScan, note.lastVia = r.scans, link.via
			r.links = append(r.links, link)
		}
	}
}

// wantsPlaces reports whether the job needs each link's line and text.
func (r *reader) wantsPlaces() bool { return r.scanner.Anchors || r.policy.AvoidsUnsafe() }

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
	case links.KindForward:
		return policy.ViaForward
	case links.KindPreview:
		return policy.ViaPreview
	default:
		return policy.ViaLink
	}
}

// saveLinks saves r.links. Only a link check tells them apart by their fragments.
func (r *reader) saveLinks() {
	r.saved.NoFollow, r.saved.ReferrerPolicies = r.from.NoFollow, r.ownPolicies
	r.saved.Refs = slices.Grow(r.saved.Refs, len(r.links))
	for _, link := range r.links {
		ref := savedlinks.Ref{URL: link.target.URL, Via: link.via}
		if !r.wantsPlaces() { // resolve has dropped nearly all repeats, and the others do no harm
			r.saved.Refs = append(r.saved.Refs, ref)
			continue
		}
		if r.scanner.Anchors {
			ref.Fragment = string(link.ref.Fragment())
		}
		if r.policy.AvoidsUnsafe() { // any of the texts for a URL may be the one that shows it to be unsafe
			ref.Text = r.scanner.Label(link.ref)
		}
		if r.save(ref) && r.scanner.Anchors {
			r.saved.Refs[len(r.saved.Refs)-1].Place = r.placeOf(link.ref)
		}
	}
}

func (r *reader) placeOf(ref *links.Ref) savedlinks.Place {
	return savedlinks.Place{Line: r.scanner.Line(ref), Text: r.scanner.Label(ref)}
}

// saveAnchors saves a page's anchors, if the job wants them. whole is false if the scan could not read them all.
func (r *reader) saveAnchors(page *links.Page, body []byte, whole bool) {
	if !r.scanner.Anchors {
		return
	}
	for _, anchor := range page.Anchors {
		r.saved.Anchors = append(r.saved.Anchors, string(anchor))
	}
	if !r.from.Roles.Has(frontier.Page) {
		hasScript := bytes.Contains(body, []byte("<script"))
		r.saved.ScriptBuilt = !whole || hasScript && r.scanner.TextLength() < scriptBuiltText
	}
}

// malformed accounts for a reference that has no URL, unless it is of another kind, such as mailto:.
func (r *reader) malformed(link pageLink) {
	bad, ok := errors.AsType[*weburl.Error](link.target.Err)
	if !ok || errors.Is(bad, weburl.ErrScheme) {
		return
	}
	if !r.uses(link.via) {
		return
	}
	shown := strings.ToValidUTF8(bad.Input, "")
	if r.saved != nil && r.scanner.Anchors {
		r.saved.Malformed = append(r.saved.Malformed, savedlinks.Malformed{Written: shown, Place: r.placeOf(link.ref)})
	}
	if link.target.Note.sent.Add(frontier.Reach{}, false) {
		r.found = append(r.found, frontier.Link{
			URL: shown, State: frontier.Unfollowed, Reach: frontier.Reach{Depth: r.from.Depth + 1}, Parent: r.id,
			Cause: cause.BadInput, Reason: "the link is no valid URL: " + bad.Err.Error(),
		})
	}
}
