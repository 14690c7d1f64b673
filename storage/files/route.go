package files

import (
	"strings"

	"example.com/crawl/fetch/weburl"
)

// routeAsPath returns the URL whose file name stands for a script route: /docs/#/guide/a becomes /docs/guide/a, and
// /app.html#/a becomes /app/a. Any other URL is returned as it is.
func routeAsPath(u weburl.URL) weburl.URL {
	route := strings.TrimLeft(u.Route(), "#!/")
	if route == "" {
		return u
	}
	base := u.Folder()
	if stem, _ := splitExtension(strings.TrimPrefix(u.WithoutQuery().String(), base)); stem != "" && stem != "index" {
		base += stem + "/"
	}
	switch {
	case u.Query() == "":
	case strings.Contains(route, "?"):
		route += "&" + u.Query()
	default:
		route += "?" + u.Query()
	}
	return weburl.Trusted(base + route)
}
