// Package cause says why a URL or a job has failed. It names the groups that failed and skipped
// URLs fall into. Users see
// the names in summaries and give them to crawl retry, so they do not change. The
// causes of package fetch stand beside them.
package cause

import (
	"strconv"

	"example.com/crawl/storage/frontier"
)

// Why a URL was skipped.
const (
	OutOfScope  = "out-of-scope"
	TooDeep     = "too-deep"
	NoFollow    = "nofollow"
	Trap        = "trap"
	Robots      = "robots"
	Excluded    = "excluded"
	NotAccepted = "not-accepted"
	NotWanted   = "not-wanted"
	Filtered    = "filtered"
	OptedOut    = "opted-out"
	Cancelled   = "cancelled"
	Absent      = "absent"
	Unlinked    = "unlinked"
	Removed     = "removed"
	Duplicate   = "duplicate"
	Blank       = "blank"
	UnsafeLink  = "unsafe-link"
	Unverified  = "unverified"
)

// Why a URL failed.
const (
	BadInput          = "bad-input"
	RobotsUnavailable = "robots-unavailable"
	RateLimited       = "rate-limited"
	Redirects         = "redirects"
	Checksum          = "checksum"
	Credentials       = "credentials"
	Timeout           = "timeout"
	TooLarge          = "too-large"
	Page              = "page"
	Render            = "render"
	NotImage          = "not-an-image"
	Image             = "image"
	Fetcher           = "fetcher"
	Step              = "step"
	Placeholder       = "placeholder"
	Suspect           = "suspect"
	Crash             = "crash"
)

// HTTP returns the cause for an answer with an unwelcome status, such as http-404.
func HTTP(status int) frontier.Cause { return frontier.Cause("http-" + strconv.Itoa(status)) }

// Chosen reports whether a skip is one that the user's own settings asked for.
func Chosen(cause frontier.Cause) bool {
	return cause == Excluded || cause == NotAccepted || cause == Filtered || cause == Cancelled ||
		cause == Removed || cause == Duplicate || cause == Blank
}
