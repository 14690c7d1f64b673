package crawler

import (
	"context"
	"iter"
	"slices"

	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// Result is a URL that has ended, as the manifest will show it.
type Result struct {
	manifest.Line
	// Items holds what rules and steps found in it in this run.
	Items []Item
}

// Item is one record that an extract rule or a step found. A rule's key, detail page and downloads are applied only
// when its file is written. Until then an item has its detail page's URL under "@detail", and the values from that
// page are an item of their own, of the rule NAME/detail.
type Item struct {
	Rule string
	// JSON is an object on one line.
	JSON []byte
}

// Sink is a program's own use of a job's results. An error from it stops the job.
type Sink interface {
	// Committed takes URLs whose outputs are on disk, in the process that fetched them. The
	// next batch waits meanwhile. A batch that is committed just before a kill is not given again.
	Committed(ctx context.Context, batch []Result) error
	// Finish is called when a run ends, unless the job was complete already. all yields the
	// manifest's lines, from every run so far.
	Finish(ctx context.Context, all iter.Seq2[manifest.Line, error]) error
}

// WithSink adds a sink. Sinks finish in the order given, before the manifest is written.
func WithSink(sink Sink) Option {
	return func(o *job.Options) {
		o.Custom.Sinks = append(slices.Clip(o.Custom.Sinks), func(_ context.Context, env *part.Env) (part.Sink, error) {
			return &customSink{sink, env}, nil
		})
	}
}

// customSink adapts a Sink to the engine.
type customSink struct {
	sink Sink
	env  *part.Env
}

func (s *customSink) Committed(ctx context.Context, batch []frontier.Completion) error {
	var results []Result
	for _, ended := range batch {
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
			result.Items = append(result.Items, Item(item))
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil
	}
	return s.sink.Committed(ctx, results)
}

func (s *customSink) Finish(ctx context.Context, _ *part.RunEnd) error {
	return s.sink.Finish(ctx, func(yield func(manifest.Line, error) bool) {
		for record, err := range s.env.Frontier.Records(ctx) {
			if err != nil {
				yield(manifest.Line{}, err)
				return
			}
			if line, ended := status.LineOf(s.env.Policy, record); ended && !yield(line, nil) {
				return
			}
		}
	})
}

// resultChannel is the sink behind [Job.Results].
type resultChannel chan Result

func (c resultChannel) Committed(_ context.Context, batch []Result) error {
	for _, result := range batch {
		c <- result
	}
	return nil
}

func (resultChannel) Finish(context.Context, iter.Seq2[manifest.Line, error]) error { return nil }
