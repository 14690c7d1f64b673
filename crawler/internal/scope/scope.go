// Package scope decides which URLs belong to a crawl: by site, by pattern, and
// by whether they look like a trap or are unsafe to request.
// Apart from [Variants], every answer depends on its arguments alone.
package scope

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"example.com/crawl/fetch/weburl"
)

// Mode is how far from its seed a crawl follows pages.
type Mode string

// The modes, each wider than the last.
const (
	Prefix Mode = "prefix" // under the seed's folder
	Host   Mode = "host"   // on the seed's host and port
	Domain Mode = "domain" // on any host of the seed's registered domain
)

// RootOf returns the length of the folder in a seed's path: 6 for /docs/ and
// for /docs/intro.html.
func RootOf(seed weburl.URL) int { return strings.LastIndexByte(seed.Path(), '/') + 1 }

// Within reports whether a link found on a page in scope is in scope too. Root
// is [RootOf] the seed that led to the page. The http and https forms of a host
// are one site.
func Within(mode Mode, page weburl.URL, root int, link weburl.URL) bool {
	sameHost := page.Host() == link.Host()
	switch mode {
	case Host:
		return sameHost
	case Domain:
		return sameHost || sameDomain(page.Hostname(), link.Hostname())
	}
	path := page.Path()
	return sameHost && strings.HasPrefix(link.Path(), path[:min(root, len(path))])
}

func sameDomain(a, b string) bool {
	if _, err := netip.ParseAddr(a); err == nil {
		return false // an address has no domain, and another port is another site
	}
	domainA, errA := publicsuffix.EffectiveTLDPlusOne(strings.TrimSuffix(a, "."))
	domainB, errB := publicsuffix.EffectiveTLDPlusOne(strings.TrimSuffix(b, "."))
	return errA == nil && errB == nil && domainA == domainB
}

// Globs is a list of patterns.
type Globs []weburl.Pattern

// CompileGlobs compiles each pattern with [weburl.CompilePattern].
func CompileGlobs(patterns []string) (Globs, error) {
	globs := make(Globs, len(patterns))
	for i, pattern := range patterns {
		var err error
		globs[i], err = weburl.CompilePattern(pattern)
		if err != nil {
			return nil, err
		}
	}
	return globs, nil
}

// Match reports whether any pattern covers u.
func (g Globs) Match(u weburl.URL) bool { return g.Index(u) >= 0 }

// Index returns the position of the first pattern that covers u, or -1.
func (g Globs) Index(u weburl.URL) int {
	return slices.IndexFunc(g, func(p weburl.Pattern) bool { return p.Match(u) })
}
