package sinks

import (
	"context"
	"fmt"
	"io"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/report"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/pipeline/images"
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
	line, err := status.LoadTimeline(ctx, env.Frontier)
	if err != nil {
		return "", err
	}
	page := &report.Page{
		Kind: string(env.Policy.Kind), State: string(phase), Began: env.Frontier.Job().Began,
		Summary: totals.Summary, Figures: totals.Figures, Timeline: line,
	}
	if b := status.FindBottleneck(env.Policy.Profile, timeline.Sample{}, line.Last()); b.Stage != "" {
		page.Bottleneck = fmt.Sprintf("%s set the pace: %s", b.Stage, b.Why)
	}
	page.Thumbnails, err = report.Thumbnails(ctx, env.Output.Store, page.Pictures, images.PortableAsked())
	if err != nil {
		return "", err
	}
	return env.Output.Write(ctx, state.ReportFile, func(w io.Writer) error {
		return report.Write(w, page, env.Policy.Reword)
	})
}
