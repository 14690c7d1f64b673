package extract

import (
	"context"
	"slices"
)

// FindsNothing reports whether the rules come up empty on a page: all that apply to it, or any one whose Match says
// that it is meant for this page. It stops at each rule's first item.
func (x *Extractor) FindsNothing(ctx context.Context, page *Page) bool {
	if page.IsDetail && x.findsNoDetail(ctx, page) {
		return true
	}
	applied, found := false, false
	for _, rule := range x.rules {
		r := newReading(ctx, page)
		r.firstItemOnly = true
		if r.parse(rule.formatsIn(page)) != nil || !r.format.html {
			continue
		}
		r.readRule(rule)
		if len(r.found.Items) == 0 && rule.Match != "" {
			return true
		}
		applied, found = true, found || len(r.found.Items) > 0
	}
	return applied && !found
}

// findsNoDetail reports whether no rule takes any value from an HTML detail page.
func (x *Extractor) findsNoDetail(ctx context.Context, page *Page) bool {
	r := newReading(ctx, page)
	if r.parse(formats{html: true}) != nil || !r.format.html {
		return false
	}
	for _, rule := range x.rules {
		hasValue := func(f *field) bool {
			_, found := r.appendField(nil, f, r.whole())
			return found
		}
		if rule.detail != nil && rule.detail.kind != answerItems && slices.ContainsFunc(rule.detail.fields, hasValue) {
			return false
		}
	}
	return true
}
