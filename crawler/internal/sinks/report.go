package sinks

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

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
	return env.Output.Write(ctx, state.ReportFile, func(w io.Writer) error { return report.Write(w, page) })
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
		Failures: causesOf(s.Failures), Skips: causesOf(s.Skips), Bytes: s.Bytes,
		Images: s.Images.Images, ImageFiles: s.Images.Outputs, BytesIn: s.Images.BytesIn, BytesOut: s.Images.BytesOut,
		BrokenCount: s.BrokenLinkCount, Files: slices.Clone(s.Files), Notes: slices.Concat(s.Shortfalls, s.Warnings),
	}
	for _, notice := range s.Notices {
		page.Notes = append(page.Notes, notice.Sentence())
	}
	for _, link := range s.BrokenLinks {
		page.Broken = append(page.Broken, report.BrokenLink{URL: link.URL, Reason: link.Reason, Pages: link.Pages})
	}
	for _, items := range s.Items {
		page.Items = append(page.Items, report.Count{Name: items.Rule, Count: items.Count})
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
