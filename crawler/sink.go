package crawler

import (
	"context"
	"encoding/json"
	"iter"
	"slices"

	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// Sink is a program's own use of a job's results. An error from it stops the job.
type Sink interface {
	// Committed takes URLs whose outputs are on disk, in the process that fetched them. The next commit waits
	// meanwhile. What is committed just before a kill is not given again. The rows that come when a run ends are
	// given just before Finish, in its process.
	Committed(ctx context.Context, results []Result) error
	// Finish is called when a run ends, unless the job was complete already. all yields the
	// manifest's lines, from every run so far.
	Finish(ctx context.Context, all iter.Seq2[manifest.Line, error]) error
}

// WithSink adds a sink. Sinks finish in the order given, before the manifest is written.
func WithSink(sink Sink) Option {
	return func(o *job.Options) {
		o.Custom.Sinks = append(slices.Clip(o.Custom.Sinks), func(_ context.Context, env *part.Env) (part.Sink, error) {
			late, err := sinks.NewLateRows(env)
			return &customSink{sink, env, late}, err
		})
	}
}

// customSink adapts a Sink to the engine.
type customSink struct {
	sink Sink
	env  *part.Env
	late *sinks.LateRows
}

func (s *customSink) Committed(ctx context.Context, completions []frontier.Completion) error {
	var results []Result
	for _, ended := range completions {
		if ended.Entry.State.Open() || ended.Entry.State == frontier.Redirected {
			continue
		}
		record, _, err := s.env.Frontier.Find(ctx, ended.Entry.Key())
		if err != nil {
			return err
		}
		// One that a wider link has reopened is shown as it ended, and again later.
		record.Entry, record.Final = ended.Entry, ended.Entry
		var result Result
		result.Line, _ = status.LineOf(s.env.Policy, record)
		for _, item := range ended.Items {
			if !s.late.Covers(item.Rule) {
				result.Items = append(result.Items, Item(item))
			}
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil
	}
	return s.sink.Committed(ctx, results)
}

// giveLateRows gives the sink the rows of a rule that Committed has left out.
func (s *customSink) giveLateRows(ctx context.Context, rule string) error {
	for row, err := range s.late.Rows(ctx, rule) {
		if err != nil {
			return err
		}
		var page struct {
			URL string `json:"page_url"`
		}
		_ = json.Unmarshal(row, &page) // an item that a step has added may name no page
		result := Result{manifest.Line{URL: page.URL, Status: manifest.Done}, []Item{{rule, slices.Clone(row)}}}
		if err := s.sink.Committed(ctx, []Result{result}); err != nil {
			return err
		}
	}
	return nil
}

func (s *customSink) Finish(ctx context.Context, end *part.RunEnd) error {
	for _, file := range end.Summary.Items {
		if !s.late.Covers(file.Rule) {
			continue
		}
		if err := s.giveLateRows(ctx, file.Rule); err != nil {
			return err
		}
	}
	return s.sink.Finish(ctx, func(yield func(manifest.Line, error) bool) {
		for record, err := range s.env.Frontier.Records(ctx) {
			if err != nil {
				yield(manifest.Line{}, err)
				return
			}
			line, ended := status.LineOf(s.env.Policy, record)
			if ended && !yield(line, nil) {
				return
			}
		}
	})
}
