package sinks

import (
	"context"
	"fmt"
	"io"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/report"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// changesFile lists what the latest refresh found to be new, changed or gone.
const changesFile = "changes.tsv"

type manifestSink struct{ *part.Env }

// NewManifest returns the sink that accounts for every URL, in one pass over them: in the
// manifest, the summary, the report and, after a refresh, the list of changes.
func NewManifest(_ context.Context, env *part.Env) (part.Sink, error) { return manifestSink{env}, nil }

func (s manifestSink) Finish(ctx context.Context, end *part.RunEnd) error {
	var figures report.Figures
	writeLines := func(changes io.Writer) error {
		return writeJobFile(ctx, s.Env, end, manifest.Name, func(w io.Writer) (err error) {
			lines := newLineEncoder(w)
			figures, err = count(ctx, s.Env, &end.Summary, func(record frontier.Record, line *manifest.Line) error {
				if err := lines.Encode(line); err != nil {
					return err
				}
				return writeChange(changes, record.Result.Change, line.URL)
			})
			return err
		})
	}
	var err error
	if s.Policy.Round == 1 {
		err = writeLines(io.Discard)
	} else {
		err = writeJobFile(ctx, s.Env, end, changesFile, writeLines)
	}
	if err != nil {
		return err
	}
	totals := status.Totals{Summary: end.Summary, Figures: figures}
	if err := status.SaveTotals(ctx, s.Frontier, totals); err != nil {
		return err
	}
	phase := status.PhaseStopped
	if end.Over {
		phase = status.PhaseComplete
	}
	name, err := publishReport(ctx, s.Env, &totals, phase)
	end.Summary.Files = append(end.Summary.Files, name)
	return err
}

func writeChange(w io.Writer, change frontier.Change, url string) error {
	if change == "" || change == frontier.Unchanged {
		return nil
	}
	_, err := fmt.Fprintf(w, "%s\t%s\n", change, url)
	return err
}
