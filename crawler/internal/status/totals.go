package status

import (
	"context"
	"errors"
	"time"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/report"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

const totalsNote = "report"

// Totals is what a run has counted when it ends. While the job stays as it was then,
// nothing needs another pass over its URLs.
type Totals struct {
	Summary summary.Summary
	Figures report.Figures
	Stamp   stamp
}

// stamp tells one moment of a job from another.
type stamp struct {
	Counts summary.Counts
	Pass   int
	At     time.Duration
}

func stampOf(ctx context.Context, f *frontier.Frontier) (stamp, error) {
	tally, errTally := f.Tally(ctx)
	line, errLine := LoadTimeline(ctx, f)
	return stamp{summary.CountsOf(tally), f.Job().Pass, line.Last().At}, errors.Join(errTally, errLine)
}

// SaveTotals stores the totals of the job as it now stands.
func SaveTotals(ctx context.Context, f *frontier.Frontier, totals Totals) (err error) {
	totals.Stamp, err = stampOf(ctx, f)
	if err != nil {
		return err
	}
	return frontier.SaveNote(ctx, f, totalsNote, totals)
}

// LoadTotals returns what was last saved, and whether the job is still as it was then.
func LoadTotals(ctx context.Context, f *frontier.Frontier) (totals Totals, current bool, err error) {
	totals, err = frontier.LoadNote[Totals](ctx, f, totalsNote)
	now, errStamp := stampOf(ctx, f)
	if f.Job().Complete {
		now.At = totals.Stamp.At // a run that found it complete may have taken its time
	}
	return totals, totals.Stamp == now, errors.Join(err, errStamp)
}

// LineOf returns a record's line in the manifest, or false while its URL has not ended.
func LineOf(p *policy.Policy, record frontier.Record) (manifest.Line, bool) {
	line, ended := manifest.LineOf(record)
	if line.Reason != "" {
		line.Reason = p.Reword(line.Reason)
	}
	addRows(&line, record)
	for i := range line.Outputs {
		output := &line.Outputs[i]
		output.Path, output.Member = shards.Locate(p.Dataset, output.Path, output.Format)
	}
	return line, ended
}
