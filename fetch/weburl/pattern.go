package weburl

import (
	"errors"
	"fmt"
	"strings"

	"example.com/crawl/fetch/weburl/wildcard"
	"golang.org/x/net/publicsuffix"
)

// Pattern is a glob over URLs. A '*' matches anything, slashes too, and every
// other character matches itself. It matches if it covers the whole URL, with
// or without the query. How it starts says what it is anchored to:
//
//	https://example.com/a/*   the scheme
//	example.com/a/*           the host, under either scheme and on any port
//	*.example.com/*           the same
//	/docs/*                   the path, on any host
//	*.pdf  */cart/*           nothing
//	report-*.pdf  docs/*      the host or any path segment
//
// A pattern that is only a host or an origin covers all of it. Letter case and
// percent-encoding make no difference. Matching takes linear time.
type Pattern struct {
	source string
	// ignoresQuery is set for "*.example.com", which must not match "?ref=www.example.com".
	ignoresQuery bool
	// The readings of the pattern, by where in a URL they start; nil if it has no such reading.
	whole, fromHost, fromPath glob
}

// CompilePattern checks and prepares a pattern.
func CompilePattern(source string) (Pattern, error) {
	s := strings.TrimSpace(source)
	if err := checkPattern(s); err != nil {
		return Pattern{}, fmt.Errorf("bad pattern %q: %w", Redact(source), err)
	}
	p := Pattern{source: source}
	scheme, rest, hasScheme := strings.Cut(s, "://")
	switch {
	case hasScheme && !strings.ContainsAny(scheme, "/?"):
		p.whole = newGlob(scheme + "://" + fromHost(scheme, rest))
	case s[0] == '/':
		p.fromPath = newGlob(s)
	case s[0] == '?':
		p.fromPath = newGlob("*" + s)
	case s[0] == '*':
		p.whole = newGlob(s)
		// "*.example.com" is a host, but "*.zip" and "*.tar.gz" are files.
		host, tail := cutHost(s)
		if tail != "" || isDomainGlob(host) {
			p.fromHost = newGlob(fromHost("http", s))
		}
		p.ignoresQuery = isDomainGlob(host) && !strings.Contains(s, "?")
	default:
		p.fromHost = newGlob(fromHost("http", s))
		// "example.com/a" starts with a host; "docs/a", "v1.0/a" and "a.pdf" may not.
		host, tail := cutHost(s)
		if dot := strings.LastIndexByte(host, '.'); dot < 0 || !strings.HasPrefix(tail, "/") || isDigit(s[dot+1]) {
			p.fromPath = newGlob("*/" + s)
		}
	}
	return p, nil
}

func checkPattern(s string) error {
	scheme := strings.ToLower(schemeOf(s))
	switch {
	case s == "":
		return errors.New("it is empty")
	case len(s) > MaxLength:
		return ErrTooLong
	case strings.Contains(s, "#"):
		return errors.New("URLs are matched without their #fragment")
	case s[0] == '^' || strings.Contains(s, `\.`):
		return errors.New("patterns are globs such as *.pdf, not regular expressions")
	case strings.HasPrefix(s[len(scheme):], "://") && scheme != "http" && scheme != "https":
		return ErrScheme
	}
	return nil
}

func cutHost(s string) (host, tail string) {
	host = before(before(s, '/'), '?')
	return host, s[len(host):]
}

// isDomainGlob reports whether s is "*." and a name that someone can register.
func isDomainGlob(s string) bool {
	name := strings.ToLower(strings.TrimPrefix(s, "*."))
	suffix, listed := publicsuffix.PublicSuffix(name)
	return suffix != name && (listed || strings.Contains(suffix, "."))
}

// fromHost completes a pattern that starts with a host, and spells the host as
// URLs do.
func fromHost(scheme, s string) string {
	host, tail := cutHost(s)
	if u, err := Parse(scheme + "://" + host); err == nil {
		host = u.Host()
	}
	if tail == "" && !strings.HasSuffix(host, "*") {
		tail = "/*"
	}
	return host + tail
}

// fold removes differences of letter case and percent-encoding.
func fold(s string) string { return strings.ToLower(Unescape(s)) }

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.source }

// Match reports whether the pattern covers u. The zero Pattern covers nothing.
func (p Pattern) Match(u URL) bool {
	bare := u.WithoutQuery()
	return p.covers(bare) || u != bare && !p.ignoresQuery && p.covers(u)
}

func (p Pattern) covers(u URL) bool {
	if p.whole.match(u.s) || p.fromPath.match(u.RequestURI()) {
		return true
	}
	if p.fromHost == nil {
		return false
	}
	host := u.Host()
	name, hasPort := strings.CutSuffix(host, ":"+u.Port())
	return p.fromHost.match(host+u.RequestURI()) || hasPort && p.fromHost.match(name+u.RequestURI())
}

// glob is the folded text between the stars of a pattern.
type glob []string

func newGlob(s string) glob {
	g := strings.Split(s, "*")
	for i, part := range g {
		g[i] = fold(part)
	}
	return g
}

func (g glob) match(s string) bool { return g != nil && wildcard.Match(g, fold(s)) }
