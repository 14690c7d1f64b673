package sinks

import (
	"fmt"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/summary"
)

// Verdict returns the shortfalls that follow from the counts of a job that is over.
func Verdict(p *policy.Policy, s *summary.Summary) (shortfalls []string) {
	if s.Counts.Total() == 0 {
		shortfalls = append(shortfalls, "the seeds held no URL")
	}
	failed := s.Counts.Failed - s.DeadLinkCount()
	what := summary.Plural(failed, "URL") + " failed"
	if p.ChecksLinks() {
		failed, what = s.BrokenLinkCount, summary.Plural(s.BrokenLinkCount, "link")+" led nowhere"
	}
	// Any large table of samples holds rows that opt out, so there a skip is one more failure.
	skipsFail := p.KeyedRows()
	if skipsFail && s.SkippedSeeds > 0 {
		failed += s.SkippedSeeds
		what = summary.Plural(failed, "URL") + " failed or could not be taken"
	}
	if tolerance := p.Limits.MaxFailures; tolerance.Exceeded(failed, s.Counts.Done+failed) {
		shortfalls = append(shortfalls, fmt.Sprintf("%s, and limits.max_failures is %s", what, tolerance))
	}
	if s.SkippedSeeds > 0 && !skipsFail {
		shortfalls = append(shortfalls, summary.Plural(s.SkippedSeeds, "seed")+" could not be taken")
	}
	for _, notice := range s.Notices {
		if notice.Shortfall {
			shortfalls = append(shortfalls, summary.Plural(notice.Count, "URL")+": "+notice.Cause)
		}
	}
	return shortfalls
}

// Suspects returns the shortfall of a job that has suspect answers. That holds however many failures are allowed,
// and before the job is over.
func Suspects(s *summary.Summary) (shortfalls []string) {
	for _, group := range s.Failures {
		if group.Cause == string(cause.Suspect) {
			shortfalls = append(shortfalls, summary.Plural(group.Count, "suspect answer")+
				" replaced nothing; if the site has really changed so, run again with accept_changes")
		}
	}
	return shortfalls
}
