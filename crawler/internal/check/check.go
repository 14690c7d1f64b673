// Package check finds a job's broken links, assets and anchors in the outlines of its pages.
package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Name is the list's name in the output folder.
const Name = "broken-links.jsonl"

// How many targets, and how many pages' anchors, need no look at the frontier.
const (
	rememberedTargets = 65536
	rememberedPages   = 2048
)

// Broken is one reference that leads nowhere, with the pages that hold it.
type Broken struct {
	URL    string   `json:"url"`
	Reason string   `json:"reason"`
	Pages  []string `json:"pages"`
}

// The reasons that no failed request stands behind.
const (
	noAnchor = "the page has no such anchor"
	noURL    = "it is not a valid URL"
)

// HasNoRequest reports whether the fault shows in no failed URL: the page is there and
// only the place in it is not, or the link is too malformed to ask for.
func (b Broken) HasNoRequest() bool { return b.Reason == noAnchor || b.Reason == noURL }

type target struct {
	failure string
	// page is the entry whose outline has the anchors, or 0 if they are unknown.
	page int64
}

type checker struct {
	policy   *policy.Policy
	frontier *frontier.Frontier
	targets  *simplelru.LRU[weburl.URL, target]
	anchors  *simplelru.LRU[int64, map[string]bool]
	broken   map[string]*Broken
}

// Find returns the broken references in order of their URLs.
func Find(ctx context.Context, p *policy.Policy, f *frontier.Frontier) ([]Broken, error) {
	targets, _ := simplelru.NewLRU[weburl.URL, target](rememberedTargets, nil) // fails only for a size below one
	anchors, _ := simplelru.NewLRU[int64, map[string]bool](rememberedPages, nil)
	c := checker{policy: p, frontier: f, targets: targets, anchors: anchors, broken: map[string]*Broken{}}
	for record, err := range f.Records(ctx, frontier.Done, frontier.Failed, frontier.Redirected) {
		switch {
		case err != nil:
		case record.State == frontier.Done && record.Result.LinksSaved:
			err = c.page(ctx, record.Entry)
		case record.Final.State == frontier.Failed && record.ParentKey != "":
			err = c.listed(ctx, record)
		}
		if err != nil {
			return nil, err
		}
	}
	list := make([]Broken, 0, len(c.broken))
	for _, url := range slices.Sorted(maps.Keys(c.broken)) {
		c.broken[url].Pages = slices.Compact(slices.Sorted(slices.Values(c.broken[url].Pages)))
		list = append(list, *c.broken[url])
	}
	return list, nil
}

func (c *checker) outline(ctx context.Context, id int64) (savedlinks.Links, error) {
	stored, err := c.frontier.SavedLinks(ctx, id)
	if err != nil {
		return savedlinks.Links{}, err
	}
	return savedlinks.Decode(stored)
}

func (c *checker) page(ctx context.Context, e *frontier.Entry) error {
	page, err := c.outline(ctx, e.ID)
	if err != nil {
		return err
	}
	holder := cmp.Or(e.Result.FinalURL, e.URL)
	for _, text := range page.Malformed {
		c.note(text, noURL, holder)
	}
	for _, ref := range page.Refs {
		to, err := c.target(ctx, ref.URL)
		switch {
		case err != nil:
			return err
		case to.failure != "":
			c.note(ref.URL.String(), to.failure, holder)
		case ref.Via != policy.ViaAsset && ref.Fragment != "" && to.page != 0:
			anchors, err := c.anchorsOf(ctx, to.page)
			if err != nil {
				return err
			}
			if anchors != nil && !resolves(ref.Fragment, anchors) {
				c.note(ref.URL.String()+"#"+ref.Fragment, noAnchor, holder)
			}
		}
	}
	return nil
}

// listed notes a failed URL if a sitemap or feed led to it, since those have no outlines.
func (c *checker) listed(ctx context.Context, failed frontier.Record) error {
	parent, found, err := c.frontier.Find(ctx, failed.ParentKey)
	if found && parent.State == frontier.Done && !parent.Result.LinksSaved {
		c.note(failed.URL, failed.Final.Result.Reason, parent.URL)
	}
	return err
}

func (c *checker) target(ctx context.Context, u weburl.URL) (target, error) {
	found, ok := c.targets.Get(u)
	if ok {
		return found, nil
	}
	record, known, err := c.frontier.Find(ctx, c.policy.Clean(u).String())
	switch {
	case !known:
	case record.Final.State == frontier.Failed:
		found.failure = record.Final.Result.Reason
	case record.Final.Result.LinksSaved && policy.IsHTML(record.Final.Result.ContentType):
		found.page = record.Final.ID
	}
	c.targets.Add(u, found)
	return found, err
}

// anchorsOf returns a page's anchors, or nil if it only stands in for another page, to
// which a script may pass the fragment.
func (c *checker) anchorsOf(ctx context.Context, id int64) (map[string]bool, error) {
	anchors, ok := c.anchors.Get(id)
	if ok {
		return anchors, nil
	}
	page, err := c.outline(ctx, id)
	if len(page.Anchors) > 0 || !slices.ContainsFunc(page.Refs, func(ref savedlinks.Ref) bool { return ref.Via == policy.ViaRefresh }) {
		anchors = make(map[string]bool, len(page.Anchors))
		for _, anchor := range page.Anchors {
			anchors[strings.Clone(anchor)] = true // so that the rest of the outline is not held
		}
	}
	c.anchors.Add(id, anchors)
	return anchors, err
}

// resolves reports whether a browser would find the place that a fragment names, by
// the HTML standard. One that only a script can make sense of is let through.
func resolves(fragment string, anchors map[string]bool) bool {
	fragment, _, _ = strings.Cut(fragment, ":~:") // a text directive follows
	decoded := weburl.Unescape(fragment)
	return fragment == "" || anchors[fragment] || anchors[decoded] || strings.EqualFold(decoded, "top") ||
		fragment[0] == '!' || fragment[0] == '/' || isLineRange(fragment, anchors)
}

// isLineRange recognises the 12-20 or L12-L20 with which source listings mark a run of lines.
func isLineRange(fragment string, anchors map[string]bool) bool {
	first, last, _ := strings.Cut(fragment, "-")
	return strings.Trim(fragment, "L0123456789-") == "" && anchors[first] && anchors[last]
}

func (c *checker) note(url, reason, page string) {
	broken := c.broken[url]
	if broken == nil {
		broken = &Broken{URL: strings.Clone(url), Reason: reason}
		c.broken[broken.URL] = broken
	}
	if len(broken.Pages) == 0 || broken.Pages[len(broken.Pages)-1] != page {
		broken.Pages = append(broken.Pages, page)
	}
}
