package sinks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/report"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// lineVisitor is shown each URL that has ended.
type lineVisitor func(frontier.Record, *manifest.Line) error

// count is the one pass over the job's URLs. It fills in the summary and returns the report's figures.
func count(ctx context.Context, env *part.Env, s *summary.Summary, visit lineVisitor) (report.Figures, error) {
	var figures report.Gatherer
	var clashes summary.Group
	var line manifest.Line
	for record, err := range env.Frontier.Records(ctx) {
		if err != nil {
			return report.Figures{}, err
		}
		if record.Result.Cause == cause.Removed && len(record.Result.Files()) == 0 {
			continue // its row has left the input, and it has no files
		}
		var ended bool
		line, ended = status.LineOf(env.Policy, record)
		if !ended {
			s.Counts.Pending++
			continue
		}
		countStatus(env.Policy, s, record, &line)
		countChange(&s.Changes, record.Result.Change)
		if record.State == frontier.Done { // a redirect's bytes are counted with its target
			countCopy(s, &record.Result.Copy, &line)
		}
		figures.Add(record, &line)
		if record.Result.Clash {
			clashes.Count, clashes.URL = clashes.Count+1, cmp.Or(clashes.URL, line.URL)
		}
		if err := visit(record, &line); err != nil {
			return report.Figures{}, err
		}
	}
	if clashes.Count > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf(
			"name clash: %s, such as %s, asked for a name that was taken and got a suffix; the manifest has the names",
			summary.Plural(clashes.Count, "URL"), clashes.URL))
	}
	for _, groups := range [][]summary.Group{s.Failures, s.Skips, s.Notices} {
		slices.SortStableFunc(groups, func(a, b summary.Group) int { return cmp.Compare(b.Count, a.Count) })
	}
	return figures.Figures(), nil
}

func countStatus(p *policy.Policy, s *summary.Summary, record frontier.Record, line *manifest.Line) {
	example := summary.Group{Cause: line.Cause, URL: line.URL, Reason: line.Reason}
	switch line.Status {
	case manifest.Done:
		s.Counts.Done++
	case manifest.Failed:
		s.Counts.Failed++
		if p.IsDeadLink(record) {
			s.DeadLinks = addToGroup(s.DeadLinks, example)
		} else {
			s.Failures = addToGroup(s.Failures, example)
		}
	case manifest.Skipped:
		s.Counts.Skipped++
		s.Skips = addToGroup(s.Skips, example)
		if record.Roles.Has(frontier.Seed) && record.Hops == 0 && !cause.Chosen(frontier.Cause(line.Cause)) {
			s.SkippedSeeds++
		}
	}
}

func countChange(changes *summary.Changes, change frontier.Change) {
	switch change {
	case frontier.New:
		changes.New++
	case frontier.Changed:
		changes.Changed++
	case frontier.Unchanged:
		changes.Unchanged++
	case frontier.Gone:
		changes.Gone++
	}
}

func countCopy(s *summary.Summary, c *frontier.Copy, line *manifest.Line) {
	s.Bytes += line.Bytes
	if c.RenderedIn != 0 {
		s.Rendered++
	}
	for _, notice := range c.Notices {
		s.Notices = addToGroup(s.Notices, summary.Group{
			Cause: notice.Topic, URL: line.URL, Reason: notice.Detail, Shortfall: notice.Shortfall,
		})
	}
	if c.SourceWidth == 0 {
		return
	}
	s.Images.Images++
	s.Images.BytesIn += line.Bytes
	for _, output := range line.Outputs {
		if output.Width > 0 {
			s.Images.Outputs++
			s.Images.BytesOut += output.Bytes
		}
	}
}

// addToGroup counts one more URL in the group with example's cause. The first to come is the group's example.
func addToGroup(groups []summary.Group, example summary.Group) []summary.Group {
	i := slices.IndexFunc(groups, func(g summary.Group) bool { return g.Cause == example.Cause })
	if i < 0 {
		i, groups = len(groups), append(groups, example)
	}
	groups[i].Count++
	return groups
}
