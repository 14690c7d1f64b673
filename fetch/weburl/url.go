// Package weburl parses and resolves http and https URLs as browsers do, by
// the WHATWG URL Standard, and matches them against glob patterns.
//
// It is not for import by other modules.
package weburl

import (
	"net/url"
	"strings"
)

// MaxLength is the length in bytes of the longest URL accepted, once
// normalised. It is twice what common servers take in a request line.
const MaxLength = 16 << 10

// URL is a normalised http or https URL without user information. It has no
// fragment, unless [URL.WithRoute] gave it one. It is all ASCII, and == tells
// whether two URLs name the same page. The methods of the zero URL return empty
// strings.
type URL struct {
	s     string
	path  uint16 // where the path starts
	query uint16 // where the '?' is, or else route
	route uint16 // where the '#' is, or len(s)
}

// Trusted returns the URL whose String is s, without checking or copying it.
// Text from anywhere else must go through [Parse].
func Trusted(s string) URL {
	const shortest = len("http://a") // the path starts here at the earliest
	if len(s) <= shortest || len(s) > MaxLength {
		return URL{}
	}
	slash := strings.IndexByte(s[shortest:], '/')
	if slash < 0 {
		return URL{}
	}
	path := shortest + slash
	route := path + len(before(s[path:], '#'))
	query := path + len(before(s[path:route], '?'))
	return URL{s, uint16(path), uint16(query), uint16(route)}
}

// String returns the whole URL.
func (u URL) String() string { return u.s }

// IsZero reports whether u is the zero URL.
func (u URL) IsZero() bool { return u.s == "" }

// Scheme returns "http" or "https".
func (u URL) Scheme() string { return before(u.s, ':') }

// Origin returns the scheme and [URL.Host], as in "https://example.com:8443".
func (u URL) Origin() string { return u.s[:u.path] }

// Host returns the host, with its port unless that is the scheme's default.
func (u URL) Host() string {
	if u.IsZero() {
		return ""
	}
	return u.s[len(u.Scheme())+len("://") : u.path]
}

// Hostname returns the host without its port or an IPv6 address's brackets.
func (u URL) Hostname() string {
	host := u.Host()
	if strings.HasPrefix(host, "[") {
		return before(host[1:], ']')
	}
	return before(host, ':')
}

// Port returns the port to connect to: "80" or "443" if the URL names none.
func (u URL) Port() string {
	host := u.Host()
	if i := strings.LastIndexAny(host, ":]"); i >= 0 && host[i] == ':' {
		return host[i+1:]
	}
	switch u.Scheme() {
	case "http":
		return "80"
	case "https":
		return "443"
	}
	return ""
}

// Path returns the path, still percent-encoded. It starts with a slash.
func (u URL) Path() string { return u.s[u.path:u.query] }

// Query returns what follows the '?', still percent-encoded.
func (u URL) Query() string { return strings.TrimPrefix(u.s[u.query:u.route], "?") }

// RequestURI returns the path and query as they go on the wire.
func (u URL) RequestURI() string { return u.s[u.path:u.route] }

// Folder returns the URL up to and including the last slash of its path, as in
// "https://example.com/docs/". It is a valid argument to [Trusted].
func (u URL) Folder() string { return u.s[:strings.LastIndexByte(u.s[:u.query], '/')+1] }

// WithoutQuery returns u up to the end of its path.
func (u URL) WithoutQuery() URL { return URL{u.s[:u.query], u.path, u.query, u.query} }

// NetURL returns a new url.URL for which net/http sends [URL.RequestURI]
// unchanged, even where net/url would refuse or re-escape it. Such a path is
// carried in Opaque; if it also starts with two slashes, HTTP/1 can only send
// it with the origin in front, a form that servers must accept.
func (u URL) NetURL() *url.URL {
	path := u.Path()
	n := &url.URL{
		Scheme: u.Scheme(), Host: u.Host(), Path: path,
		RawQuery: u.Query(), ForceQuery: u.s[u.query:u.route] == "?",
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		n.Path = decoded
	}
	n.RawPath = path
	if n.EscapedPath() != path {
		n.Opaque = path
		if strings.HasPrefix(path, "//") {
			n.Opaque = "//" + n.Host + path
		}
	}
	return n
}

// ProxiedNetURL is [URL.NetURL] for a plain-http request sent through an HTTP
// proxy, which needs the origin that net/http leaves off an Opaque path.
func (u URL) ProxiedNetURL() *url.URL {
	n := u.NetURL()
	if n.Opaque != "" {
		n.Opaque = "//" + n.Host + u.Path()
	}
	return n
}

// MarshalText implements encoding.TextMarshaler.
func (u URL) MarshalText() ([]byte, error) { return []byte(u.s), nil }

// UnmarshalText implements encoding.TextUnmarshaler. No text is the zero URL.
func (u *URL) UnmarshalText(text []byte) (err error) {
	*u = URL{}
	if len(text) > 0 {
		*u, err = Parse(string(text))
		*u = u.WithRoute(string(text))
	}
	return err
}

// before returns s up to the first c, or all of it.
func before(s string, c byte) string {
	if i := strings.IndexByte(s, c); i >= 0 { //nolint:modernize // Cut wants a string, and this runs for every link
		return s[:i]
	}
	return s
}
