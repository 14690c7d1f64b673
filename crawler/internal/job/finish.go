package job

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// Finish ends a run whose pipeline has drained: it has the sinks write the job's own
// files, and judges the result. If seeded is not set, some seeds were not read.
func (r *Run) Finish(ctx context.Context, s *state.State, all []part.Sink, seeded bool) (summary.Summary, error) {
	f := s.Frontier
	end := &part.RunEnd{Seeded: seeded, Summary: summary.Summary{Ending: summary.Stopped}}
	if err := f.ReleaseAll(ctx); err != nil {
		return end.Summary, err
	}
	tally, err := f.Tally(ctx)
	if err != nil || !seeded && summary.CountsOf(tally).Total() == 0 {
		return end.Summary, err
	}
	end.Over = seeded && tally.Open() == 0

	if end.Over && f.Job().Complete && jobFilesIntact(ctx, s) {
		err = json.Unmarshal([]byte(f.Job().Summary), &end.Summary)
		end.Summary.Ending = summary.AlreadyComplete
	} else {
		err = r.finishSinks(ctx, s, all, end)
	}
	if end.Over && err == nil {
		end.Summary.Shortfalls = append(end.Summary.Shortfalls, sinks.Verdict(r.Policy, &end.Summary, all...)...)
	}
	end.Summary.Shortfalls = append(end.Summary.Shortfalls, sinks.Suspects(&end.Summary)...)
	return end.Summary, err
}

func (r *Run) finishSinks(ctx context.Context, s *state.State, all []part.Sink, end *part.RunEnd) error {
	for _, sink := range all {
		if err := sink.Finish(ctx, end); err != nil {
			return err
		}
	}
	if !end.Over {
		return nil
	}
	end.Summary.Ending = summary.Finished
	stored, err := json.Marshal(end.Summary)
	if err != nil {
		return err
	}
	if err := recordJobFiles(ctx, s, &end.Summary); err != nil {
		return err
	}
	// The next run continues the long transfers that failed.
	if !r.Policy.LongTransfers() || end.Summary.Counts.Failed == 0 {
		if err := os.RemoveAll(s.PartialDir()); err != nil {
			return err
		}
	}
	return s.Frontier.UpdateJob(ctx, func(job *frontier.Job) {
		job.Complete, job.RoundEnded, job.Summary = true, true, string(stored)
	})
}

// jobFilesNote holds the names and sizes of the files that sinks wrote when the job was completed.
const jobFilesNote = "files"

func recordJobFiles(ctx context.Context, s *state.State, written *summary.Summary) error {
	names := slices.Clone(written.Files)
	for _, items := range written.Items {
		names = append(names, items.Path)
	}
	var outputs []frontier.Output
	for _, name := range names {
		if info, err := s.Output.Store.Stat(ctx, name); err == nil && info.Mode().IsRegular() {
			outputs = append(outputs, frontier.Output{Path: name, Bytes: info.Size()})
		}
	}
	return frontier.SaveNote(ctx, s.Frontier, jobFilesNote, outputs)
}

func jobFilesIntact(ctx context.Context, s *state.State) bool {
	outputs, err := frontier.LoadNote[[]frontier.Output](ctx, s.Frontier, jobFilesNote)
	damaged := func(output frontier.Output) bool {
		info, err := s.Output.Store.Stat(ctx, output.Path)
		// The report may have another size, since WriteReport replaces it between runs.
		return err != nil || info.Size() != output.Bytes && output.Path != state.ReportFile
	}
	return err == nil && len(outputs) > 0 && !slices.ContainsFunc(outputs, damaged)
}
