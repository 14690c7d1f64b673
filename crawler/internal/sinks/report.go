package sinks

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/report"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// WriteReport writes the report of a job as it now stands, and returns its name. It goes
// through the URLs only if the totals that the latest run saved are out of date.
func WriteReport(ctx context.Context, env *part.Env, phase status.Phase) (name string, err error) {
	totals, current, err := status.LoadTotals(ctx, env.Frontier)
	if err == nil && !current {
		totals = status.Totals{}
		totals.Figures, err = count(ctx, env, &totals.Summary, func(frontier.Record, *manifest.Line) error { return nil })
	}
	if err != nil {
		return "", err
	}
	return publishReport(ctx, env, &totals, phase)
}

func publishReport(ctx context.Context, env *part.Env, totals *status.Totals, phase status.Phase) (string, error) {
	var err error
	page := pageOf(&totals.Summary)
	page.Kind, page.State = string(env.Policy.Kind), string(phase)
	page.Began, page.Figures = env.Frontier.Job().Began, totals.Figures
	for i, note := range page.Notes {
		page.Notes[i] = env.Policy.Reword(note)
	}
	for i := range page.Notices {
		page.Notices[i].Cause = env.Policy.Reword(page.Notices[i].Cause)
	}
	page.Timeline, err = status.LoadTimeline(ctx, env.Frontier)
	if err != nil {
		return "", err
	}
	if b := status.FindBottleneck(env.Policy.Profile, timeline.Sample{}, page.Timeline.Last()); b.Stage != "" {
		page.Bottleneck = fmt.Sprintf("%s set the pace: %s", b.Stage, b.Why)
	}
	portable := os.Getenv("CRAWL_CODECS") == "portable"
	page.Thumbnails, err = report.Thumbnails(ctx, env.Output.Store, page.Pictures, portable)
	if err != nil {
		return "", err
	}
	return env.Output.Write(ctx, state.ReportFile, func(w io.Writer) error {
		return report.Write(w, page, env.Policy.Reword)
	})
}

func causesOf(groups []summary.Group) (causes []report.Cause) {
	for _, g := range groups {
		causes = append(causes, report.Cause{Cause: g.Cause, Count: g.Count, URL: g.URL, Reason: g.Reason})
	}
	return causes
}

func pageOf(s *summary.Summary) *report.Page {
	page := &report.Page{
		Done: s.Counts.Done, Failed: s.Counts.Failed, Skipped: s.Counts.Skipped, Pending: s.Counts.Pending,
		Failures: causesOf(slices.Concat(s.Failures, s.DeadLinks)), Skips: causesOf(s.Skips), Bytes: s.Bytes,
		Images: s.Images.Images, ImageFiles: s.Images.Outputs, BytesIn: s.Images.BytesIn, BytesOut: s.Images.BytesOut,
		BrokenCount: s.BrokenLinkCount, Files: slices.Clone(s.Files), Notes: slices.Concat(s.Shortfalls, s.Warnings),
	}
	page.Notices, page.Rendered = causesOf(s.Notices), s.Rendered
	for _, group := range s.Failures {
		if group.Cause == string(cause.Suspect) {
			page.Suspects = group.Count
		}
	}
	for _, link := range s.UnverifiedLinks {
		page.Unverified = append(page.Unverified, report.BrokenLink{URL: link.URL, Reason: link.Reason})
	}
	for _, link := range s.BrokenLinks {
		page.Broken = append(page.Broken, report.BrokenLink{URL: link.URL, Reason: link.Reason, Pages: link.Pages})
	}
	for _, items := range s.Items {
		found := report.Items{Rule: items.Rule, Count: items.Count}
		for _, field := range items.Empty {
			found.Empty = append(found.Empty, report.Count(field))
		}
		page.Items = append(page.Items, found)
		if items.Path != "" {
			page.Files = append(page.Files, items.Path)
		}
	}
	if c := s.Changes; c != (summary.Changes{}) {
		page.Changes = []report.Count{
			{Name: "new", Count: c.New}, {Name: "changed", Count: c.Changed},
			{Name: "unchanged", Count: c.Unchanged}, {Name: "gone", Count: c.Gone},
		}
	}
	return page
}
