package scope

import (
	"slices"
	"strings"
	"time"

	"example.com/crawl/fetch/weburl"
)

// The reasons that [Trap] gives.
const (
	TrapPath     = "trap: the path repeats itself"
	TrapQuery    = "trap: the query keeps growing"
	TrapCalendar = "trap: a calendar far from today"
	TrapSession  = "trap: a session id in the link"
)

const (
	maxSegments    = 40   // in a path
	maxRepeats     = 5    // path segments that are not the first of their name
	maxParams      = 100  // in a query
	maxQueryLength = 4096 // bytes
)

// Trap says why a link to a page looks like one of an endless series, or
// returns "". Today should be the day the job began, so that a resumed job
// decides alike. Drop unwanted parameters first: a link that still has a
// session id is cut.
func Trap(u weburl.URL, today time.Time) (reason string) {
	path, query := strings.ToLower(u.Path()), strings.ToLower(u.Query())
	segments, params := appendParts(make([]string, 0, 16), path, "/"), appendParts(nil, query, "&")
	switch {
	case repeats(segments):
		return TrapPath
	case grows(query, params):
		return TrapQuery
	case hasSession(path, params):
		return TrapSession
	case isFarCalendar(segments, params, today.Year()):
		return TrapCalendar
	}
	return ""
}

// appendParts appends the parts of s that are not empty.
func appendParts(parts []string, s, separator string) []string {
	for part := range strings.SplitSeq(s, separator) {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// repeats recognises what relative links make of a server that answers any
// path. Numbers may repeat, as they do in map tiles and sharded folders.
func repeats(segments []string) bool {
	if len(segments) > maxSegments {
		return true
	}
	again := 0
	for i, segment := range segments {
		if isNumber(segment) {
			continue
		}
		if slices.Contains(segments[:i], segment) {
			again++
		}
		for n := 1; n <= 2; n++ { // longer cycles soon pass maxRepeats
			// Four times a, or three times a/b.
			length := 2 + 2*n
			if run := segments[max(i+1-length, 0) : i+1]; len(run) == length && slices.Equal(run[n:], run[:length-n]) {
				return true
			}
		}
	}
	return again > maxRepeats
}

// IsFolderLoop is the test for a path that repeats, for a folder that a server lists. Real folders may repeat their
// names a few times, and a symbolic link that loops does so without end.
func IsFolderLoop(u weburl.URL) bool {
	const maxListedRepeats = 8
	segments := appendParts(nil, u.Path(), "/")
	names := slices.DeleteFunc(slices.Clone(segments), isNumber)
	distinct := len(slices.Compact(slices.Sorted(slices.Values(names))))
	return len(segments) > maxSegments || len(names)-distinct > maxListedRepeats
}

// grows recognises links that add to their own page's query, escape it once
// more, or carry their page's URL in it.
func grows(query string, params []string) bool {
	if len(query) > maxQueryLength || len(params) > maxParams {
		return true
	}
	sorted := slices.Sorted(slices.Values(params))
	for i := 2; i < len(sorted); i++ {
		if sorted[i] == sorted[i-2] {
			return true
		}
	}
	nested := strings.Count(query, "?") + strings.Count(query, "%3f") + strings.Count(query, "%253f")
	return nested > 2 || strings.Contains(query, "%252525") ||
		strings.Contains(query, "amp;amp;amp;") || strings.Contains(query, "amp%3bamp%3bamp%3b")
}

func hasSession(path string, params []string) bool {
	if _, rest, ok := strings.Cut(path, "/(s("); ok && strings.Index(rest, "))") == 24 { // ASP.NET
		return true
	}
	_, inPath, _ := strings.Cut(path, ";")
	return slices.ContainsFunc(params, isSession) || anyParam(inPath, ";", isSession)
}

// isSession wants both a session's name and a value that looks random: sid=42
// is a story, and session_id=keynote a talk.
func isSession(param string) bool {
	name, value, _ := strings.Cut(param, "=")
	switch strings.ReplaceAll(name, "_", "") {
	case "jsessionid", "phpsessid", "sessionid", "sessid", "sid", "oscsid", "zenid", "cftoken":
		isSlug := strings.Count(value, "-") > 1 // or a UUID, which names things that last
		return len(value) >= 16 && !isSlug && strings.ContainsAny(value, "0123456789") && !isNumber(value)
	}
	return false
}

func isNumber(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
