package discover

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	robotsPath = "/robots.txt"
	// mostSeedRoots is how many of a host's seeds a sitemap's entries are compared with.
	mostSeedRoots = 1000
	// mostListedHosts is how many of the hosts in one sitemap are looked up among the seeds.
	mostListedHosts = 100
)

// A feed has no folder to keep to, so its Root says instead whose scope its entries must be in.
const (
	ownScope   = 0 // it is a seed, or a seed lists it: anywhere on its domain
	seedsScope = 1 // the crawl came across it: under the seeds
)

// guessSitemaps asks for the places where the current document's site may list its pages.
func (r *reader) guessSitemaps() {
	for _, path := range []string{robotsPath, "/sitemap.xml"} {
		reach := frontier.Reach{Roles: frontier.Feed | frontier.Guess, Root: seedsScope}
		r.addLink(r.target(weburl.Trusted(r.from.URL.Origin()+path)), reach, cause.Failure{})
	}
}

// readFeed reads a sitemap, a feed, or the Sitemap lines of a robots.txt. The pages
// that a feed lists are at the feed's own depth.
func (d *Discoverer) readFeed(ctx context.Context, r *reader, t *task.Task) error {
	expected := t.Roles.Has(frontier.Feed)
	if !expected && !links.IsFeed(t.Body.Head()) {
		t.Result.HasLinks = false
		return nil
	}
	t.Result.HasLinks = true
	body, err := t.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	if t.Requested.Path() == robotsPath || t.Final.Path() == robotsPath {
		return r.readRobots(body)
	}

	nested := frontier.Reach{Depth: t.Depth, Roles: frontier.Feed, Root: seedsScope}
	if t.Roles.Has(frontier.Seed) || t.Root == ownScope {
		nested.Root = ownScope
	}
	roots, fault := seedRoots(ctx, d.Frontier, t.Final.Host())
	scopes := map[string]uint32{t.Final.Host(): scopeDigest(roots)}
	t.Result.SeedScopes = scopes
	if len(roots) == 0 { // a feed on a host without seeds is held to its own folder
		roots = append(roots, policy.Source{URL: t.Final, Reach: policy.SeedReach(t.Final, 0)})
	}
	err = links.ScanFeed(body, t.Final, func(entry links.Entry) {
		target := r.target(entry.URL)
		onSite := scope.Within(scope.Domain, t.Final, 0, entry.URL)
		switch {
		case entry.Kind == links.KindAsset:
			r.addReference(target, policy.ViaAsset)
		case entry.Kind == links.KindFeed && onSite:
			r.addHop(target, nested, r.from.FeedSkip())
		default:
			// A site may keep its sitemaps on another host.
			host := entry.URL.Host()
			if _, known := scopes[host]; !known && len(scopes) < mostListedHosts && fault == nil {
				var more []policy.Source
				more, fault = seedRoots(ctx, d.Frontier, host)
				scopes[host], roots = scopeDigest(more), append(roots, more...)
			}
			reach, skip := r.listed(entry, roots, nested.Root == ownScope && onSite)
			r.addLink(target, reach, skip)
		}
	})
	if err != nil && (!errors.Is(err, links.ErrNotFeed) || !t.Roles.Has(frontier.Guess)) {
		t.Reject(cause.Fail(cause.Page, err.Error()))
	}
	return fault
}

// listed returns the reach of a page that a feed lists: that which the widest of the
// seeds would give it. If own is set, it needs no seed above it.
func (r *reader) listed(entry links.Entry, roots []policy.Source, own bool) (reach frontier.Reach, skip cause.Failure) {
	reach, skip = frontier.Reach{}, policy.OutOfScope()
	for i := range roots {
		if scope.Within(scope.Mode(r.policy.Scope.Mode), roots[i].URL, roots[i].Root, entry.URL) {
			reach.Root, skip = roots[i].Root, cause.Failure{}
			break
		}
	}
	if own && !skip.IsZero() {
		reach.Root, skip = scope.RootOf(entry.URL), cause.Failure{}
	}
	reach.Depth, reach.Roles = r.from.Depth, frontier.Page
	reach.Priority = int(math.Round(10 * (entry.Priority - links.DefaultPriority)))
	return reach, skip
}

// seedRoots returns the scopes of the seeds on a host, widest first.
func seedRoots(ctx context.Context, f *frontier.Frontier, host string) ([]policy.Source, error) {
	var roots []policy.Source
	for _, scheme := range []string{"https://", "http://"} {
		seeds, err := f.Seeds(ctx, scheme+host+"/", mostSeedRoots)
		if err != nil {
			return nil, err
		}
		for _, seed := range seeds {
			if seed.Target == 0 {
				roots = append(roots, policy.Source{URL: weburl.Trusted(seed.URL), Reach: seed.Reach})
			}
		}
	}
	slices.SortFunc(roots, func(a, b policy.Source) int { return a.Root - b.Root })
	return roots, nil
}

func (r *reader) readRobots(body io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(body, robots.MaxSize+1))
	for _, line := range robots.Parse(text, "").Sitemaps() {
		if target := r.resolver.Resolve(r.from.URL, []byte(line)); target.Err == nil {
			r.addHop(target, frontier.Reach{Roles: frontier.Feed, Root: seedsScope}, r.from.FeedSkip())
		}
	}
	return err
}
