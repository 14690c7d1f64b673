package scope

import (
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/fetch/weburl/wildcard"
)

// DropParams returns a function that removes the named parameters from a URL's
// query, and from its path where they follow a semicolon, as jsessionid does.
// Names may hold '*' and are compared without regard to case. The rest of the
// URL stays byte for byte.
func DropParams(patterns []string) func(weburl.URL) weburl.URL {
	var globs [][]string
	for _, pattern := range patterns {
		globs = append(globs, strings.Split(strings.ToLower(strings.Trim(pattern, ";?&= ")), "*"))
	}
	unwanted := func(param string) bool {
		name, _, _ := strings.Cut(param, "=")
		name = strings.ToLower(weburl.Unescape(name))
		return slices.ContainsFunc(globs, func(parts []string) bool { return wildcard.Match(parts, name) })
	}
	return func(u weburl.URL) weburl.URL {
		inQuery := u.Query() != "" && anyParam(u.Query(), "&", unwanted)
		if len(globs) == 0 || !inQuery && !strings.Contains(u.Path(), ";") {
			return u
		}
		kept := u.Origin() + dropFromPath(u.Path(), unwanted)
		if u != u.WithoutQuery() {
			if params := slices.DeleteFunc(strings.Split(u.Query(), "&"), unwanted); len(params) > 0 {
				kept += "?" + strings.Join(params, "&")
			}
		}
		// Parsed again because "/..;jsessionid=1" leaves a dot segment.
		if cleaned, err := weburl.Parse(kept); err == nil {
			return cleaned
		}
		return u
	}
}

func anyParam(list, separator string, match func(param string) bool) bool {
	for param := range strings.SplitSeq(list, separator) {
		if match(param) {
			return true
		}
	}
	return false
}

func dropFromPath(path string, unwanted func(param string) bool) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		parts := strings.Split(segment, ";")
		params := slices.DeleteFunc(parts[1:], func(p string) bool { return strings.Contains(p, "=") && unwanted(p) })
		segments[i] = strings.Join(parts[:1+len(params)], ";")
	}
	return strings.Join(segments, "/")
}
