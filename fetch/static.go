package fetch

import (
	"net/http"
	"strconv"
	"strings"
)

// isStatic reports whether a response cost its server little: it is a file, a page that was read from a file, or a
// page from a cache. The request's If-Modified-Since stands in for the Last-Modified that a 304 may leave out.
func isStatic(r *Response, ifModifiedSince string) bool {
	notModified := r.Status == http.StatusNotModified
	if r.Status/100 == 2 && !isPageType(r.MediaType) || isCacheHit(r.Header) {
		return true
	}
	control := strings.ToLower(strings.Join(r.Header["Cache-Control"], ","))
	if strings.Contains(control, "private") || strings.Contains(control, "no-store") || r.Header["Set-Cookie"] != nil {
		return false
	}
	if r.Modified.IsZero() {
		return notModified && ifModifiedSince != ""
	}
	// An application that has no date to give often gives the present time.
	date := parseTime(first(r.Header, "Date"))
	return date.IsZero() || date.Sub(r.Modified).Seconds() > 1
}

// isPageType reports whether a media type is one that applications make on demand.
func isPageType(mediaType string) bool {
	if strings.HasPrefix(mediaType, "image/") {
		return false
	}
	for _, suffix := range [...]string{"html", "json", "xml"} {
		if strings.HasSuffix(mediaType, suffix) {
			return true
		}
	}
	return mediaType == ""
}

// isCacheHit reads Age, and the headers such as X-Cache, CF-Cache-Status and Cache-Status in which caches say "hit".
func isCacheHit(h http.Header) bool {
	if age := first(h, "Age"); age != "" {
		if seconds, _ := strconv.Atoi(age); seconds > 0 {
			return true
		}
	}
	for name, values := range h {
		if strings.Contains(name, "Cache") && strings.Contains(strings.ToLower(strings.Join(values, ",")), "hit") {
			return true
		}
	}
	return false
}
