package discover

import (
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
)

// judgeLinks applies to r.links what only the whole page can tell.
func (r *reader) judgeLinks(t *task.Task) {
	if t.Response != nil {
		r.addRefreshHeader(t)
	}
	if r.policy.AvoidsUnsafe() {
		for _, link := range r.links {
			if link.via == policy.ViaLink {
				r.policy.NoteLink(link.target.URL, r.scanner.Label(link.ref))
			}
		}
	}
	t.Result.Listing = r.policy.Uses(policy.ViaLink) && r.scanner.IsListing()
	switch {
	case t.Result.Listing:
		r.startSaving(t) // since the page is not saved
		r.keepListed()
	case r.uses(policy.ViaLink) && !r.policy.Scope.IgnoreTraps && r.hasVariants():
		r.markVariants()
	}
}

func (r *reader) addRefreshHeader(t *task.Task) {
	ref, ok := links.RefreshHeader(t.Response.Header.Get("Refresh"))
	if !ok {
		return
	}
	if target := r.resolver.Resolve(t.Final, ref.Text); target.Err == nil {
		r.startSaving(t) // since the saved file will not have the header
		r.links = append(r.links, pageLink{target, viaOf(ref.Kind), &ref})
	}
}

// keepListed marks the files and folders of a listing, and drops its sort links. Only a mirror needs its icons.
func (r *reader) keepListed() {
	here := r.from.URL.WithoutQuery()
	r.links = slices.DeleteFunc(r.links, func(link pageLink) bool {
		return link.target.URL.WithoutQuery() == here || link.via == policy.ViaAsset && !r.policy.Mirror
	})
	for i, link := range r.links {
		to := link.target.URL
		if link.via == policy.ViaLink && to.Query() == "" && strings.HasPrefix(to.String(), here.String()) {
			r.links[i].via = policy.ViaListing
		}
	}
}

// hasVariants reports whether the page has a query, or links to itself with one.
func (r *reader) hasVariants() bool {
	here := r.from.URL.WithoutQuery()
	isVariant := func(link pageLink) bool { return link.target.URL != here && link.target.URL.WithoutQuery() == here }
	return r.from.URL != here || slices.ContainsFunc(r.links, isVariant)
}

// markVariants marks the links that would only sort or filter again what the crawl has seen.
func (r *reader) markVariants() {
	var targets []weburl.URL
	seen := map[weburl.URL]bool{}
	for _, link := range r.links {
		to := link.target.URL
		if link.via == policy.ViaAsset { // a picture may be all that a page has, and its query may only defeat caches
			to = to.WithoutQuery()
		}
		if (link.via == policy.ViaLink || link.via == policy.ViaAsset) && !seen[to] {
			seen[to] = true
			targets = append(targets, r.policy.Clean(to))
		}
	}
	cut := r.variants.Judge(r.from.URL, r.scanner.TextRuns(), targets)
	for i, link := range r.links {
		if link.via == policy.ViaLink && len(cut) > 0 && cut[r.policy.Clean(link.target.URL)] {
			r.links[i].via = policy.ViaVariant
		}
	}
}
