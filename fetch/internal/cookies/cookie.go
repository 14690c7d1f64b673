package cookies

import (
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"example.com/crawl/fetch/weburl"
)

// Cookie is one stored cookie, with the attributes of RFC 6265.
type Cookie struct {
	Name, Value string
	// Domain is a host name without a leading dot. When a cookie is set, the default is the URL's host.
	Domain string
	// Subdomains says that the cookie also goes to the hosts below Domain.
	Subdomains bool
	// Path is percent-encoded. When a cookie is set, the default is the URL's folder.
	Path string
	// Expires is zero for a session cookie. Setting a cookie that has expired removes it.
	Expires  time.Time
	Secure   bool
	HTTPOnly bool
	// SameSite is zero if the server gave none. It is kept for a browser; the jar does not apply it.
	SameSite http.SameSite
}

// complete fills in the defaults of a cookie that u sets. It reports false if u may not set that cookie, or if the
// cookie could not be sent.
func (c *Cookie) complete(u weburl.URL) bool {
	pair := c.Name + c.Value
	if pair == "" || len(pair) > maxCookie || !httpguts.ValidHeaderFieldValue(pair) {
		return false
	}
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = u.Path()[:max(strings.LastIndexByte(u.Path(), '/'), 1)]
	}
	host := hostOf(u)
	c.Domain = strings.ToLower(strings.TrimPrefix(c.Domain, "."))
	if c.Domain == "" {
		c.Domain = host
	}
	if suffix, _ := publicsuffix.PublicSuffix(c.Domain); suffix == c.Domain || isIP(host) {
		c.Subdomains = false
	}
	return c.matchesHost(host)
}

func (c *Cookie) matchesHost(host string) bool {
	prefix, ok := strings.CutSuffix(host, c.Domain)
	return ok && (prefix == "" || c.Subdomains && strings.HasSuffix(prefix, "."))
}

func (c *Cookie) matchesPath(path string) bool {
	rest, ok := strings.CutPrefix(path, c.Path)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/"))
}

// goesTo reports whether a request for u carries the cookie. As in browsers, this machine counts as secure.
func (c *Cookie) goesTo(u weburl.URL) bool {
	host := hostOf(u)
	if c.Secure && u.Scheme() != "https" && !isLoopback(host) {
		return false
	}
	return c.matchesHost(host) && c.matchesPath(u.Path())
}

func (c *Cookie) expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

// replaces reports whether the two cookies have the same identity.
func (c *Cookie) replaces(old *Cookie) bool {
	return c.Name == old.Name && c.Domain == old.Domain && c.Path == old.Path
}

// size estimates the cookie's memory.
func (c *Cookie) size() int {
	const overhead = 200
	return overhead + len(c.Name) + len(c.Value) + len(c.Domain) + len(c.Path)
}

func hostOf(u weburl.URL) string { return strings.TrimSuffix(u.Hostname(), ".") }

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}
