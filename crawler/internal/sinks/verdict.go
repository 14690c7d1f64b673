package sinks

import (
	"fmt"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/summary"
)

// failures is what decides whether a job has fallen short.
type failures struct {
	// count is compared with limits.max_failures, and description says it in words.
	count       int64
	description string
	// skippedSeeds are a shortfall whatever that limit is.
	skippedSeeds int64
}

// failureCounter is a sink that has its own rule for what counts as a failure.
type failureCounter interface {
	countFailures(s *summary.Summary, f *failures)
}

// Verdict returns the shortfalls that follow from the counts of a job that is over.
func Verdict(p *policy.Policy, s *summary.Summary, sinks ...part.Sink) (shortfalls []string) {
	if s.Counts.Total() == 0 {
		shortfalls = append(shortfalls, "the seeds held no URL")
	}
	f := failures{count: s.Counts.Failed - s.DeadLinkCount(), skippedSeeds: s.SkippedSeeds}
	f.description = summary.Plural(f.count, "URL") + " failed"
	for _, sink := range part.Only[failureCounter](sinks) {
		sink.countFailures(s, &f)
	}
	if tolerance := p.Limits.MaxFailures; tolerance.Exceeded(f.count, s.Counts.Done+f.count) {
		shortfalls = append(shortfalls, fmt.Sprintf("%s, and limits.max_failures is %s", f.description, tolerance))
	}
	if f.skippedSeeds > 0 {
		shortfalls = append(shortfalls, summary.Plural(f.skippedSeeds, "seed")+" could not be taken")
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
func Suspects(s *summary.Summary) []string {
	if s.Suspects() == 0 {
		return nil
	}
	return []string{summary.Plural(s.Suspects(), "suspect answer") +
		" replaced nothing; if the site has really changed so, run again with accept_changes"}
}
