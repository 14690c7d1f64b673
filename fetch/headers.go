package fetch

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/crawl/fetch/weburl"
)

// RetryAfter returns the wait that a Retry-After header asks for, or 0. A date counts from the answer's own Date,
// so that a server with a wrong clock is still understood, and otherwise from now. The caller caps the result.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		if seconds > 0 {
			return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
		}
		return 0
	}
	until := parseTime(value)
	if until.IsZero() {
		return 0
	}
	if date := parseTime(h.Get("Date")); !date.IsZero() {
		now = date
	}
	return max(until.Sub(now), 0)
}

// first is Header.Get for a key that is already in canonical form.
func first(h http.Header, key string) string {
	if values := h[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// parseTime returns zero for anything but an HTTP date.
func parseTime(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	t, _ := http.ParseTime(s)
	return t
}

// describe reads an answer's header. It leaves Body unset.
func describe(x *exchange, base weburl.URL) *Response {
	h := x.resp.Header
	r := &Response{
		Status:   x.resp.StatusCode,
		Proto:    x.resp.Proto,
		Header:   h,
		Filename: dispositionName(first(h, "Content-Disposition")),
		Modified: parseTime(first(h, "Last-Modified")),
		Latency:  x.latency,
		Streams:  x.streams,
		Length:   x.resp.ContentLength,
	}
	if types := h["Content-Type"]; len(types) > 0 {
		r.MediaType, r.Charset = parseContentType(types[len(types)-1])
	}
	if location := first(h, "Location"); location != "" && r.Status/100 == 3 && r.Status != http.StatusNotModified {
		r.Location, r.LocationErr = base.Resolve(escapeInvalidUTF8(location))
	}
	return r
}

// parseContentType returns no media type for the values that browsers take to mean "unknown".
func parseContentType(value string) (mediaType, charset string) {
	mediaType = value
	if i := strings.IndexAny(value, "; ,\t"); i >= 0 {
		mediaType = value[:i]
		for name, v := range parameters(value[i+1:]) {
			if name == "charset" {
				charset = strings.ToLower(strings.Trim(v, "'"))
				break
			}
		}
	}
	mediaType = strings.ToLower(mediaType)
	if !strings.Contains(mediaType, "/") || mediaType == "*/*" || strings.HasSuffix(mediaType, "/unknown") {
		mediaType = ""
	}
	return mediaType, charset
}

// sniff names the type of content from its first bytes. Go calls all text UTF-8, which would overrule a page's own
// declaration, so only a charset that a byte order mark proves is kept.
func (r *Response) sniff(head []byte) {
	var charset string
	r.MediaType, charset = parseContentType(http.DetectContentType(head))
	if charset != "" && charset != "utf-8" {
		r.Charset = charset
	}
}

// validator returns what If-Range may carry for this answer, or "". RFC 9110 allows a strong entity tag or, where
// there is no tag, a date that was at least a second old when it was served.
func validator(h http.Header) string {
	if tag := first(h, "Etag"); strings.HasPrefix(tag, "W/") {
		return ""
	} else if tag != "" {
		return tag
	}
	modified := first(h, "Last-Modified")
	if t := parseTime(modified); !t.IsZero() && parseTime(first(h, "Date")).After(t) {
		return modified
	}
	return ""
}

// byteRange is the bytes from start up to, but not including, end of a file of total bytes.
type byteRange struct{ start, end, total int64 }

// parseContentRange reads "bytes 0-9/10". It accepts no range of an unknown total.
func parseContentRange(value string) (r byteRange, ok bool) {
	span, total, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(strings.ToLower(value), "bytes"), " ="), "/")
	start, last, _ := strings.Cut(span, "-")
	var errs [3]error
	r.start, errs[0] = strconv.ParseInt(start, 10, 64)
	r.end, errs[1] = strconv.ParseInt(last, 10, 64)
	r.total, errs[2] = strconv.ParseInt(total, 10, 64)
	ok = errors.Join(errs[:]...) == nil && r.start <= r.end && r.end < r.total
	r.end++
	return r, ok
}
