package discover

import (
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
)

// noteOwnPolicies sets r.ownPolicies from a page. They are kept by URL, so they also hold for the requests that steps
// return. Of two elements with one target, one that forbids a referrer wins.
func (r *reader) noteOwnPolicies(page *links.Page) {
	if len(page.OwnPolicies) == 0 {
		return
	}
	r.ownPolicies = map[weburl.URL]string{}
	for _, own := range page.OwnPolicies {
		target := r.resolver.Resolve(page.Base, page.Refs[own.Ref].Text)
		if target.Err != nil {
			continue
		}
		to := r.policy.Clean(target.URL)
		if r.ownPolicies[to] != policy.NoReferrer {
			r.ownPolicies[to] = policy.ParseReferrerPolicy(r.from.ReferrerPolicy, own.Policy)
		}
	}
}

// referrer returns what a request for one of the current document's links may tell of that document.
func (r *reader) referrer(to weburl.URL) string {
	if own, ok := r.ownPolicies[to]; ok {
		return policy.Referrer(r.from.URL, own, to)
	}
	return policy.Referrer(r.from.URL, r.from.ReferrerPolicy, to)
}
