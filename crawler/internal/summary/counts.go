package summary

import (
	"github.com/dustin/go-humanize"

	"example.com/crawl/storage/frontier"
)

// Counts accounts for every URL that the job knows, over all its runs.
type Counts struct {
	Pending int64 `json:"pending"`
	Done    int64 `json:"done"`
	Failed  int64 `json:"failed"`
	Skipped int64 `json:"skipped"`
}

// CountsOf folds the frontier's states into the four that users see.
func CountsOf(tally frontier.Tally) Counts {
	return Counts{
		Pending: tally.Open(),
		Done:    tally[frontier.Done] + tally[frontier.Redirected],
		Failed:  tally[frontier.Failed],
		Skipped: tally[frontier.Skipped] + tally[frontier.Unfollowed],
	}
}

// Total is the number of URLs known.
func (c Counts) Total() int64 { return c.Pending + c.Done + c.Failed + c.Skipped }

// Plural returns "1 URL" or "1,200 URLs".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
