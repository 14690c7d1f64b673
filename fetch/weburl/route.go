package weburl

import (
	"slices"
	"strings"
)

// Route returns the fragment by which a page's scripts choose what to show, such as "#/guide", or "".
func (u URL) Route() string { return u.s[u.route:] }

// WithoutRoute returns the URL that is requested for u.
func (u URL) WithoutRoute() URL { return URL{u.s[:u.route], u.path, u.query, u.route} }

// WithRoute returns u with the route that the reference ref ends in: a fragment that starts with "#/" or "#!/". What
// only points within that route's page is dropped: a second fragment, and the id parameter that docsify adds. If ref
// has no route, or only the root "#/", the result has none.
func (u URL) WithRoute(ref string) URL {
	u = u.WithoutRoute()
	_, fragment, _ := strings.Cut(ref, "#")
	if u.IsZero() || !strings.HasPrefix(fragment, "/") && !strings.HasPrefix(fragment, "!/") {
		return u
	}
	route, query, _ := strings.Cut(before(Clean(fragment), '#'), "?")
	params := slices.DeleteFunc(strings.Split(query, "&"), func(param string) bool {
		return param == "" || isHeadingParam(param)
	})
	if len(params) > 0 {
		route += "?" + strings.Join(params, "&")
	}
	route = Escape(route, func(c byte) bool { return c <= ' ' || c > '~' || strings.IndexByte("\"<>`", c) >= 0 })
	if route == "/" || route == "!/" || len(u.s)+len(route) >= MaxLength {
		return u
	}
	return Trusted(u.s + "#" + route)
}

// isHeadingParam tells docsify's "id=getting-started" from a record's "id=17" or "id=9f3c2a".
func isHeadingParam(param string) bool {
	value, ok := strings.CutPrefix(param, "id=")
	return ok && strings.Trim(value, "0123456789abcdef-") != ""
}
