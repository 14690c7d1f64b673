// Package robots reads robots.txt files by RFC 9309, with the Crawl-delay and
// Sitemap extensions.
//
// It is not for import by other modules.
package robots

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/fetch/weburl/wildcard"
)

// Rules is what one robots.txt file says to one agent. It is safe for
// concurrent use. Nil and zero Rules allow everything.
type Rules struct {
	rules    []rule // the most specific first
	delay    time.Duration
	sitemaps []string
}

type rule struct {
	allow  bool
	source string   // the pattern as written
	length int      // of the canonical pattern, which ranks the rule
	parts  []string // the canonical text between the stars
}

// Refusal returns the rule that forbids a path and query, as in
// "Disallow: /private/", or "" if the agent may fetch it. The path and query must
// be percent-encoded as they are sent.
func (r *Rules) Refusal(requestURI string) string {
	if r == nil || len(r.rules) == 0 || requestURI == "/robots.txt" {
		return ""
	}
	written := canonical(requestURI, isAlphanumeric)
	decoded := canonical(written, func(byte) bool { return false })
	for _, rule := range r.rules {
		if !wildcard.Match(rule.parts, decoded) && (written == decoded || !wildcard.Match(rule.parts, written)) {
			continue
		}
		if rule.allow {
			return ""
		}
		return "Disallow: " + weburl.Escape(rule.source, isUnprintable)
	}
	return ""
}

// CrawlDelay returns the pause asked for between requests, or 0. It is at most
// [MaxCrawlDelay].
func (r *Rules) CrawlDelay() time.Duration {
	if r == nil {
		return 0
	}
	return r.delay
}

// Sitemaps returns the file's Sitemap lines as written, so they may be
// relative. The caller must not change the slice.
func (r *Rules) Sitemaps() []string {
	if r == nil {
		return nil
	}
	return r.sitemaps
}

func newRule(allow bool, source string) rule {
	pattern, anchored := strings.CutSuffix(source, "$")
	r := rule{allow: allow, source: source, parts: strings.Split(pattern, "*")}
	r.length = len(source) - len(pattern) + len(r.parts) - 1
	for i, part := range r.parts {
		r.parts[i] = canonical(weburl.Escape(part, isUnprintable), isAlphanumeric)
		r.length += len(r.parts[i])
	}
	if !anchored {
		r.parts = append(r.parts, "")
	}
	return r
}

// rank orders rules so that the first to match decides: the longest, and Allow
// on a tie.
func rank(rules []rule) {
	weight := func(r rule) int {
		if r.allow {
			return 2*r.length + 1
		}
		return 2 * r.length
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(weight(b), weight(a)) })
}

// canonical gives a rule and a URL one spelling, in which a byte equals its
// escape. That is also how a rule names a literal '*' or '$'. The exceptions are
// delimiters, such as %2F, and the bytes of keep.
func canonical(s string, keep func(byte) bool) string {
	if !strings.Contains(s, "%") {
		return s
	}
	pieces := strings.Split(s, "%")
	for i := 1; i < len(pieces); i++ {
		piece := pieces[i]
		if c := weburl.Unescape("%" + piece[:min(2, len(piece))]); len(c) == 1 && piece != "" {
			pieces[i] = weburl.Escape(c, func(c byte) bool {
				return isUnprintable(c) || strings.IndexByte("%/?#&=+;", c) >= 0 || keep(c)
			}) + piece[2:]
		} else {
			pieces[i] = "%25" + piece
		}
	}
	return strings.Join(pieces, "")
}

func isUnprintable(c byte) bool { return c <= ' ' || c > '~' }

// isAlphanumeric is the set that nobody escapes by accident: a rule that does
// so matches only URLs that do too.
func isAlphanumeric(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 26 }
