package crawler

import "example.com/crawl/crawler/internal/summary"

// What a run tells of its job when it ends.
type (
	// Summary describes the whole job, over all its runs. Its Shortfalls is not empty where
	// the command would exit with 3.
	Summary = summary.Summary
	// Ending says why a run returned.
	Ending = summary.Ending
	// Counts accounts for every URL that the job knows.
	Counts = summary.Counts
	// Group is the URLs that failed, or were skipped, for one cause.
	Group = summary.Group
	// ImageTotals compares the images fetched with the files made from them.
	ImageTotals = summary.ImageTotals
	// Changes counts what the latest refresh found.
	Changes = summary.Changes
	// ItemFile is what one extract rule found.
	ItemFile = summary.ItemFile
	// BrokenLink is a link, asset or anchor that leads nowhere.
	BrokenLink = summary.BrokenLink
	// LinkSource is where a link is written.
	LinkSource = summary.LinkSource
)

// The ways that a run ends without an error. After any but the first two, running
// the job again continues it.
const (
	Finished        = summary.Finished
	AlreadyComplete = summary.AlreadyComplete
	Stopped         = summary.Stopped
	ReachedMaxPages = summary.ReachedMaxPages
	ReachedMaxTime  = summary.ReachedMaxTime
)

// Plural returns "1 URL" or "1,200 URLs", as summaries word their counts.
func Plural(n int64, noun string) string { return summary.Plural(n, noun) }
