// Package cause says why a URL or a job has failed. It names the groups that failed and skipped URLs fall into.
// Users see the names in summaries and give them to crawl retry, so they do not change. Package fetch has more
// causes, for the faults of a transfer.
package cause

import (
	"net/http"
	"strconv"
	"strings"

	"example.com/crawl/storage/frontier"
)

// Why a URL was skipped.
const (
	OutOfScope  frontier.Cause = "out-of-scope"
	TooDeep     frontier.Cause = "too-deep"
	NoFollow    frontier.Cause = "nofollow"
	Trap        frontier.Cause = "trap"
	Robots      frontier.Cause = "robots"
	Excluded    frontier.Cause = "excluded"
	NotAccepted frontier.Cause = "not-accepted"
	NotWanted   frontier.Cause = "not-wanted"
	Filtered    frontier.Cause = "filtered"
	OptedOut    frontier.Cause = "opted-out"
	Cancelled   frontier.Cause = "cancelled"
	Absent      frontier.Cause = "absent"
	Unlinked    frontier.Cause = "unlinked"
	Removed     frontier.Cause = "removed"
	Duplicate   frontier.Cause = "duplicate"
	Blank       frontier.Cause = "blank"
	UnsafeLink  frontier.Cause = "unsafe-link"
	Unverified  frontier.Cause = "unverified"
)

// Why a URL failed.
const (
	BadInput          frontier.Cause = "bad-input"
	RobotsUnavailable frontier.Cause = "robots-unavailable"
	RateLimited       frontier.Cause = "rate-limited"
	Redirects         frontier.Cause = "redirects"
	Checksum          frontier.Cause = "checksum"
	Credentials       frontier.Cause = "credentials"
	Timeout           frontier.Cause = "timeout"
	TooLarge          frontier.Cause = "too-large"
	Page              frontier.Cause = "page"
	Render            frontier.Cause = "render"
	NotImage          frontier.Cause = "not-an-image"
	Image             frontier.Cause = "image"
	Fetcher           frontier.Cause = "fetcher"
	Step              frontier.Cause = "step"
	Placeholder       frontier.Cause = "placeholder"
	Suspect           frontier.Cause = "suspect"
	Crash             frontier.Cause = "crash"
)

// HTTP returns the cause for an answer with an unwelcome status, such as http-404.
func HTTP(status int) frontier.Cause { return frontier.Cause("http-" + strconv.Itoa(status)) }

// StatusText returns the reason that goes with it, such as "HTTP 404 Not Found".
func StatusText(status int) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
}

// Chosen reports whether a skip is one that the user's own settings asked for.
func Chosen(cause frontier.Cause) bool {
	return cause == Excluded || cause == NotAccepted || cause == Filtered || cause == Cancelled ||
		cause == Removed || cause == Duplicate || cause == Blank
}
