package check

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// anchorBudget is about how many bytes the remembered anchors may take.
const anchorBudget = 64 << 20

// anchorSet is the places in one page that a fragment can name.
type anchorSet struct {
	seed   maphash.Seed
	hashes []uint64 // sorted
	// forwards is set for a page that only stands in for another, to which a script may pass the fragment.
	forwards    bool
	scriptBuilt bool
}

// anchorCache remembers pages' anchors, and forgets them all when it is full.
type anchorCache struct {
	frontier *frontier.Frontier
	seed     maphash.Seed
	pages    map[int64]*anchorSet
	size     int
}

func newAnchorCache(f *frontier.Frontier) *anchorCache {
	return &anchorCache{frontier: f, seed: maphash.MakeSeed(), pages: map[int64]*anchorSet{}}
}

// of returns the anchors of the page with this id.
func (c *anchorCache) of(ctx context.Context, id int64) (*anchorSet, error) {
	if set := c.pages[id]; set != nil {
		return set, nil
	}
	page, err := readLinks(ctx, c.frontier, id)
	return c.add(id, &page), err
}

func (c *anchorCache) add(id int64, page *savedlinks.Links) *anchorSet {
	if set := c.pages[id]; set != nil {
		return set
	}
	isForward := func(ref savedlinks.Ref) bool { return ref.Via == policy.ViaRefresh || ref.Via == policy.ViaForward }
	set := &anchorSet{
		seed: c.seed, hashes: make([]uint64, len(page.Anchors)), scriptBuilt: page.ScriptBuilt,
		forwards: len(page.Anchors) == 0 && slices.ContainsFunc(page.Refs, isForward),
	}
	for i, anchor := range page.Anchors {
		set.hashes[i] = maphash.String(c.seed, anchor)
	}
	slices.Sort(set.hashes)
	if c.size > anchorBudget {
		clear(c.pages)
		c.size = 0
	}
	const overhead = 100
	c.size += overhead + 8*len(set.hashes)
	c.pages[id] = set
	return set
}

func (s *anchorSet) has(anchor string) bool {
	_, found := slices.BinarySearch(s.hashes, maphash.String(s.seed, anchor))
	return found
}

// judge says what is wrong with a link's fragment, given that it leads to this page.
func (s *anchorSet) judge(ref *savedlinks.Ref, outside bool) verdict {
	switch {
	case s.forwards || s.resolves(ref.Fragment):
		return verdict{}
	case policy.IsMarkdownFile(ref.URL.Path()) && s.resolvesOnCodeHost(ref.Fragment):
		return verdict{}
	case outside && (s.scriptBuilt || isLineRange(ref.Fragment) || strings.Contains(ref.Fragment, "=")):
		return verdict{"only the page's scripts could find the anchor", true}
	}
	return verdict{reason: "the page has no such anchor"}
}

// resolves reports whether a browser would find the place that a fragment names, by the HTML standard. A route, which
// only a script can make sense of, passes too.
func (s *anchorSet) resolves(fragment string) bool {
	fragment, _, _ = strings.Cut(fragment, ":~:") // a text directive follows
	if fragment == "" || fragment[0] == '!' || fragment[0] == '/' || s.has(fragment) {
		return true
	}
	decoded := weburl.Unescape(fragment)
	first, last, _ := strings.Cut(fragment, "-")
	return s.has(decoded) || strings.EqualFold(decoded, "top") ||
		s.has("user-content-"+decoded) || // as GitHub and its like write the anchors of a README
		isLineRange(fragment) && s.has(first) && s.has(last)
}

// resolvesOnCodeHost reports whether GitHub finds a fragment in a Markdown file. It also takes lines of the source,
// "readme", and a heading in any case.
func (s *anchorSet) resolvesOnCodeHost(fragment string) bool {
	return isLineRange(fragment) || fragment == "readme" || s.has(strings.ToLower(weburl.Unescape(fragment)))
}

// isLineRange recognises the L12, 12-20 or L12-L20 with which source listings mark lines.
func isLineRange(fragment string) bool {
	return strings.Trim(fragment, "L0123456789-") == "" && (fragment[0] == 'L' || strings.Contains(fragment, "-"))
}
