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
	"example.com/crawl/crawler/internal/work"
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
		r.tell(r.target(weburl.Trusted(r.from.URL.Origin()+path)), reach, policy.SkipReason{})
	}
}

// readFeed reads a sitemap, a feed, or the Sitemap lines of a robots.txt. The pages
// that a feed lists are at the feed's own depth.
func (d *Discoverer) readFeed(ctx context.Context, r *reader, u *work.Unit) error {
	expected := u.Roles.Has(frontier.Feed)
	if !expected && !links.IsFeed(u.Body.Head()) {
		u.Result.HasLinks = false
		return nil
	}
	u.Result.HasLinks = true
	body, err := u.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	if u.URL.Path() == robotsPath || u.Final.Path() == robotsPath {
		return r.readRobots(body)
	}

	nested := frontier.Reach{Depth: u.Depth, Roles: frontier.Feed, Root: seedsScope}
	if u.Roles.Has(frontier.Seed) || u.Root == ownScope {
		nested.Root = ownScope
	}
	roots, fault := d.seedRoots(ctx, u.Final.Host())
	if len(roots) == 0 { // a feed on a host without seeds is held to its own folder
		roots = append(roots, policy.Source{URL: u.Final, Reach: policy.SeedReach(u.Final, 0)})
	}
	hosts := map[string]bool{u.Final.Host(): true}
	err = links.ScanFeed(body, u.Final, func(entry links.Entry) {
		target := r.target(entry.URL)
		onSite := scope.Within(scope.Domain, u.Final, 0, entry.URL)
		switch {
		case entry.Kind == links.KindAsset:
			r.refer(target, policy.ViaAsset)
		case entry.Kind == links.KindFeed && onSite:
			r.tellHop(target, nested, r.from.FeedSkip())
		default:
			// A site may keep its sitemaps on another host.
			if host := entry.URL.Host(); !hosts[host] && len(hosts) < mostListedHosts && fault == nil {
				var more []policy.Source
				more, fault = d.seedRoots(ctx, host)
				hosts[host], roots = true, append(roots, more...)
			}
			reach, bar := r.listed(entry, roots, nested.Root == ownScope && onSite)
			r.tell(target, reach, bar)
		}
	})
	if err != nil && (!errors.Is(err, links.ErrNotFeed) || !u.Roles.Has(frontier.Guess)) {
		u.Spoil(cause.Page, err.Error())
	}
	return fault
}

// listed returns the reach of a page that a feed lists: that which the widest of the
// seeds would give it. If own is set, it needs no seed above it.
func (r *reader) listed(entry links.Entry, roots []policy.Source, own bool) (reach frontier.Reach, bar policy.SkipReason) {
	reach, bar = frontier.Reach{}, policy.OutOfScope()
	for i := range roots {
		if scope.Within(scope.Mode(r.policy.Scope.Mode), roots[i].URL, roots[i].Root, entry.URL) {
			reach.Root, bar = roots[i].Root, policy.SkipReason{}
			break
		}
	}
	if own && bar.Cause != "" {
		reach.Root, bar = scope.RootOf(entry.URL), policy.SkipReason{}
	}
	reach.Depth, reach.Roles = r.from.Depth, frontier.Page
	reach.Priority = int(math.Round(10 * (entry.Priority - links.DefaultPriority)))
	return reach, bar
}

// seedRoots returns the scopes of the seeds on a host, widest first.
func (d *Discoverer) seedRoots(ctx context.Context, host string) ([]policy.Source, error) {
	var roots []policy.Source
	for _, scheme := range []string{"https://", "http://"} {
		seeds, err := d.Frontier.Seeds(ctx, scheme+host+"/", mostSeedRoots)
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
			r.tellHop(target, frontier.Reach{Roles: frontier.Feed, Root: seedsScope}, r.from.FeedSkip())
		}
	}
	return err
}
