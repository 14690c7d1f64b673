// Package summary holds what a run tells of its job when it ends.
package summary

import (
	"time"

	"example.com/crawl/crawler/internal/cause"
)

// Ending says why a run returned.
type Ending string

// The ways that a run ends without an error. After any but the first two, running
// the job again continues it.
const (
	Finished        Ending = "finished"
	AlreadyComplete Ending = "already complete"
	Stopped         Ending = "stopped"
	ReachedMaxPages Ending = "max-pages"
	ReachedMaxTime  Ending = "max-time"
)

// Summary describes the whole job, over all its runs, as a run leaves it.
type Summary struct {
	Ending Ending
	// Elapsed and Received are the length of this run and the bytes that it took from the network.
	Elapsed  time.Duration
	Received int64

	Counts Counts
	// Bytes is the size of all the bodies that are done.
	Bytes int64
	// Failures and Skips group the URLs that are not done, largest group first.
	Failures []Group
	Skips    []Group
	// Notices groups by topic, in Cause, what the steps had to say of URLs that did not fail.
	Notices []Group
	// Rendered counts the pages whose scripts were run in a browser.
	Rendered int64
	// Images is zero unless the job processed any.
	Images ImageTotals
	// Changes is zero unless the job was refreshed.
	Changes Changes
	Items   []ItemFile
	// BrokenLinks holds the first few; BrokenLinkCount counts them all.
	BrokenLinks     []BrokenLink
	BrokenLinkCount int64
	// UnverifiedLinks and UnverifiedLinkCount are the same for the links that a site would not let be checked.
	UnverifiedLinks     []BrokenLink
	UnverifiedLinkCount int64
	// DeadLinks groups the failed URLs that a mirrored site links to and does not have. They are not in Failures.
	DeadLinks []Group
	// SkippedSeeds counts the seeds that were skipped for a reason other than the profile's own filters.
	SkippedSeeds int64
	// Files lists the files that describe the job, such as the manifest and the
	// report, relative to the output folder.
	Files []string

	// Warnings are things that the user should know and that do not fail the job.
	Warnings []string
	// Shortfalls says why the job does not count as a success: too many failures,
	// a skipped seed, or an extract rule that found too little.
	Shortfalls []string
}

// Suspects counts the URLs whose answers were held as suspect.
func (s *Summary) Suspects() int64 {
	for _, group := range s.Failures {
		if group.Cause == string(cause.Suspect) {
			return group.Count
		}
	}
	return 0
}

// Group is the URLs that failed, or were skipped, for one cause.
type Group struct {
	Cause string `json:"cause"`
	Count int64  `json:"count"`
	// URL and Reason are those of the first URL in the group.
	URL    string `json:"url"`
	Reason string `json:"reason"`
	// Shortfall is set for a notice which means that the user does not have what they asked for.
	Shortfall bool `json:"shortfall,omitempty"`
}

// Sentence words a group of notices.
func (g Group) Sentence() string {
	sentence := g.Cause + " on " + Plural(g.Count, "URL") + ", such as " + g.URL
	if g.Reason != "" {
		sentence += ": " + g.Reason
	}
	return sentence
}

// ImageTotals compares the images fetched with the files made from them.
type ImageTotals struct {
	Images   int64
	Outputs  int64
	BytesIn  int64
	BytesOut int64
}

// Changes counts what the latest refresh found.
type Changes struct {
	New       int64
	Changed   int64
	Unchanged int64
	Gone      int64
}

// IsZero reports whether nothing was counted.
func (c Changes) IsZero() bool { return c == Changes{} }

// ItemFile is what one extract rule found. Path is empty when the file was left as it was.
type ItemFile struct {
	Rule  string
	Path  string
	Count int64
	// Empty lists the fields that some items have no value for.
	Empty []FieldCount
}

// FieldCount is a number of items for one field.
type FieldCount struct {
	Name  string
	Count int64
}
