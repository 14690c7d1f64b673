package fetch

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"example.com/crawl/fetch/weburl"
)

// Values for [Request.Accept]. Each prefers what a browser would, and accepts anything.
const (
	AcceptPage  = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
	AcceptImage = "image/*,*/*;q=0.8"
	AcceptStyle = "text/css,*/*;q=0.1"
)

// referer returns the Referer header by the browsers' default policy, strict-origin-when-cross-origin.
func referer(page, target weburl.URL) string {
	const maxLength = 4096 // as in browsers
	switch {
	case !strings.HasPrefix(page.Scheme(), "http"), page.Scheme() == "https" && target.Scheme() != "https":
		return ""
	case page.Origin() == target.Origin() && len(page.String()) <= maxLength:
		page, _, _ := strings.Cut(page.String(), "#")
		return page
	}
	return page.Origin() + "/"
}

// headers returns the header to send and the part of it that holds no secret. Both are the client's own, uncopied,
// unless the request adds to them.
func (a *attempt) headers() (all, public http.Header) {
	c := a.client
	public = c.header
	if a.ETag != "" || a.LastModified != "" || a.ContentType != "" || a.Accept != "" || !a.Referrer.IsZero() {
		public = maps.Clone(public)
		setIfGiven(public, "Accept", a.Accept)
		setIfGiven(public, "Referer", referer(a.Referrer, a.URL))
		setIfGiven(public, "Content-Type", a.ContentType)
		setIfGiven(public, "If-None-Match", a.ETag)
		setIfGiven(public, "If-Modified-Since", a.LastModified)
	}
	cookie, login := c.jar.Header(a.URL), c.logins.Authorization(a.URL.Hostname(), a.Named)
	if a.NoCookies {
		cookie = ""
	}
	if cookie == "" && login == "" && len(a.Header) == 0 {
		return public, public
	}
	all, public = maps.Clone(public), maps.Clone(public)
	setIfGiven(all, "Authorization", login)
	for name, values := range a.Header {
		name = http.CanonicalHeaderKey(name)
		all[name] = values
		delete(public, name)
	}
	if given := first(all, "Cookie"); given != "" && cookie != "" {
		cookie = given + "; " + cookie
	}
	setIfGiven(all, "Cookie", cookie)
	return all, public
}

func setIfGiven(h http.Header, key, value string) {
	if value != "" {
		h[key] = []string{value}
	}
}

// plainHeader returns a copy of h that asks for the bytes with no encoding, so that offsets mean something.
func plainHeader(h http.Header) http.Header {
	h = maps.Clone(h)
	h["Accept-Encoding"] = []string{"identity"}
	return h
}

// rangeHeader returns a copy of h that asks for a version's bytes from start to end, or to its end if end is -1.
func rangeHeader(h http.Header, version string, start, end int64) http.Header {
	h = plainHeader(h)
	span := "bytes=" + strconv.FormatInt(start, 10) + "-"
	if end >= 0 {
		span += strconv.FormatInt(end-1, 10)
	}
	h["Range"], h["If-Range"] = []string{span}, []string{version}
	return h
}

// check reports what would keep the request from being sent.
func (r *Request) check() error {
	switch {
	case r.URL.IsZero():
		return errors.New("the request has no URL")
	case !httpguts.ValidHeaderFieldName(r.method()): // a method follows the same rule
		return fmt.Errorf("%q is not an HTTP method", r.Method)
	case !httpguts.ValidHeaderFieldValue(r.ContentType) || !httpguts.ValidHeaderFieldValue(r.Accept):
		return errors.New("the Content-Type or Accept header holds a control character")
	}
	return checkHeader(r.Header)
}

// checkHeader never quotes a name or a value: either may hold a mistyped secret.
func checkHeader(h http.Header) error {
	for name, values := range h {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("a header's name holds a character that HTTP does not allow")
		}
		if slices.ContainsFunc(values, func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }) {
			return fmt.Errorf("the %s header holds a control character", name)
		}
	}
	return nil
}
