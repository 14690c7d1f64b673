// Package check finds a job's broken links, assets and anchors in the saved links of its pages. It also has the
// fetchers of a link check: one reads local files as a site, and one recognises sites that refuse robots.
package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// rememberedTargets is how many link targets need no look at the frontier.
const rememberedTargets = 65536

// Findings is the result of a link check. Both lists are in the order of their URLs.
type Findings struct {
	Broken, Unverified []summary.BrokenLink
}

// verdict is what is wrong with a link. The zero verdict is nothing.
type verdict struct {
	reason     string
	unverified bool
}

// target is what is known of a URL that is linked to.
type target struct {
	verdict
	// page is the entry whose saved links have the anchors, or 0 if they are unknown.
	page    int64
	outside bool
}

type checker struct {
	policy   *policy.Policy
	frontier *frontier.Frontier
	site     *Site
	targets  *simplelru.LRU[weburl.URL, target]
	anchors  *anchorCache

	broken, unverified map[string]*summary.BrokenLink
}

// Find goes through the links of each page that the latest pass has read.
func Find(ctx context.Context, p *policy.Policy, f *frontier.Frontier, site *Site) (Findings, error) {
	targets, _ := simplelru.NewLRU[weburl.URL, target](rememberedTargets, nil) // fails only for a size below one
	c := checker{
		policy: p, frontier: f, site: site, targets: targets, anchors: newAnchorCache(f),
		broken: map[string]*summary.BrokenLink{}, unverified: map[string]*summary.BrokenLink{},
	}
	for record, err := range f.Records(ctx, frontier.Done, frontier.Failed, frontier.Redirected) {
		switch {
		case err != nil, record.Pass < f.Job().Pass:
		case record.State == frontier.Done && record.Result.LinksSaved:
			err = c.checkPage(ctx, record.Entry)
		case record.Final.State == frontier.Failed:
			err = c.checkListed(ctx, record)
		}
		if err != nil {
			return Findings{}, err
		}
	}
	return Findings{Broken: sorted(c.broken), Unverified: sorted(c.unverified)}, nil
}

func sorted(found map[string]*summary.BrokenLink) []summary.BrokenLink {
	list := make([]summary.BrokenLink, 0, len(found))
	for _, url := range slices.Sorted(maps.Keys(found)) {
		link := found[url]
		slices.SortStableFunc(link.Sources, func(a, b summary.LinkSource) int { return cmp.Compare(a.Page, b.Page) })
		link.Pages = []string{}
		for _, source := range link.Sources {
			link.Pages = append(link.Pages, source.Page)
		}
		link.Pages = slices.Compact(link.Pages)
		list = append(list, *link)
	}
	return list
}

func (c *checker) checkPage(ctx context.Context, e *frontier.Entry) error {
	page, err := readLinks(ctx, c.frontier, e.ID)
	if err != nil {
		return err
	}
	c.anchors.add(e.ID, &page)
	holder := weburl.Trusted(cmp.Or(e.Result.FinalURL, e.URL))
	for _, link := range page.Malformed {
		c.note(link.Written, verdict{reason: "it is not a valid URL"}, c.source(holder, link.Place))
	}
	for i := range page.Refs {
		ref := &page.Refs[i]
		to, err := c.target(ctx, ref.URL)
		if err != nil {
			return err
		}
		if to.reason != "" {
			c.note(c.show(ref.URL), to.verdict, c.source(holder, ref.Place))
		}
		if ref.Via == policy.ViaAsset || ref.Fragment == "" || to.page == 0 {
			continue
		}
		anchors, err := c.anchors.of(ctx, to.page)
		if err != nil {
			return err
		}
		if missing := anchors.judge(ref, to.outside); missing.reason != "" {
			c.note(c.show(ref.URL)+"#"+ref.Fragment, missing, c.source(holder, ref.Place))
		}
	}
	return nil
}

// checkListed notes a failed URL that no page's saved links account for: a seed, or an entry of a sitemap or feed.
func (c *checker) checkListed(ctx context.Context, failed frontier.Record) error {
	to := c.judge(failed.Final)
	url := failed.URL
	if u, err := weburl.Parse(url); err == nil {
		url = c.show(u)
	}
	if failed.ParentKey == "" {
		c.note(url, to)
		return nil
	}
	parent, found, err := c.frontier.Find(ctx, failed.ParentKey)
	if found && parent.State == frontier.Done && !parent.Result.LinksSaved {
		c.note(url, to, c.source(weburl.Trusted(parent.URL), savedlinks.Place{}))
	}
	return err
}

func (c *checker) target(ctx context.Context, u weburl.URL) (target, error) {
	found, ok := c.targets.Get(u)
	if ok {
		return found, nil
	}
	record, known, err := c.frontier.Find(ctx, c.policy.Clean(u).String())
	if known {
		landing := record.Final
		found.verdict = c.judge(landing)
		found.outside = !landing.Roles.Has(frontier.Page) && !c.site.Serves(u)
		if landing.State == frontier.Done && landing.Result.LinksSaved && policy.IsHTML(landing.Result.ContentType) {
			found.page = landing.ID
		}
	}
	c.targets.Add(weburl.Trusted(strings.Clone(u.String())), found) // a copy, so that its page's links can be freed
	return found, err
}

// judge says what the way in which a URL has ended means for the links to it.
func (c *checker) judge(e *frontier.Entry) verdict {
	result := &e.Result
	switch {
	case e.State == frontier.Skipped:
		switch result.Cause {
		case cause.Unverified, cause.RateLimited, cause.Robots, frontier.Cause(fetch.CausePrivateAddress):
			return verdict{result.Reason, true}
		}
	case e.State != frontier.Failed:
	case e.Roles == frontier.Outside && (result.Cause == cause.RobotsUnavailable || result.Cause == cause.TooLarge):
		return verdict{result.Reason, true}
	case result.Cause == cause.HTTP(404) && c.site.Serves(weburl.Trusted(e.URL)):
		return verdict{reason: "there is no such file"}
	default:
		return verdict{reason: result.Reason}
	}
	return verdict{}
}

// show returns a URL as the user knows it. That is a path for a file that was checked without a base URL.
func (c *checker) show(u weburl.URL) string {
	if c.site.Serves(u) && !c.site.hasBaseURL() {
		return c.site.fileOf(u)
	}
	return u.String()
}

func (c *checker) source(page weburl.URL, place savedlinks.Place) summary.LinkSource {
	source := summary.LinkSource{Page: page.String(), Line: place.Line, Text: strings.Clone(place.Text)}
	if c.site.Serves(page) {
		if strings.HasSuffix(page.Path(), "/") {
			page = weburl.Trusted(page.String() + "index.html")
		}
		source.File = c.site.fileOf(page)
		if !c.site.hasBaseURL() {
			source.Page = source.File
		}
	}
	return source
}

func (c *checker) note(url string, v verdict, sources ...summary.LinkSource) {
	found := c.broken
	if v.unverified {
		found = c.unverified
	}
	link := found[url]
	if link == nil {
		link = &summary.BrokenLink{URL: strings.Clone(url), Reason: v.reason}
		found[link.URL] = link
	}
	link.Sources = append(link.Sources, sources...)
}

func readLinks(ctx context.Context, f *frontier.Frontier, id int64) (savedlinks.Links, error) {
	stored, err := f.SavedLinks(ctx, id)
	if err != nil {
		return savedlinks.Links{}, err
	}
	return savedlinks.Decode(stored)
}
