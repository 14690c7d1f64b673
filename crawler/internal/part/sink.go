package part

import (
	"context"
	"io"
	"iter"

	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// Sink writes what concerns the job as a whole. It may also have any of the interfaces
// below, and [io.Closer].
type Sink interface {
	// Finish is called when a run ends, in one process, unless the job was complete
	// already. It starts from the frontier and writes whole files, so that after a kill it
	// can simply be called again.
	Finish(ctx context.Context, end *RunEnd) error
}

// RunEnd is what sinks are told of a run, and where they add to its summary.
type RunEnd struct {
	// Seeded is set if all seeds were read, and Over if also no URL is open.
	Seeded, Over bool
	Summary      summary.Summary
}

// BatchSink is a Sink that takes each batch once it is durable, in the process that
// fetched it. The next batch waits meanwhile.
type BatchSink interface {
	Committed(ctx context.Context, batch []frontier.Completion) error
}

// Archive is a Sink that takes the [Result.Records] of a batch just before it is committed.
type Archive interface {
	// Add makes the records durable, and returns the lengths of its files, which are committed with the batch.
	Add(ctx context.Context, records iter.Seq2[io.Reader, error]) (lengths map[string]int64, err error)
}

// Starter is a Sink that checks or changes the stored job as a run begins, before any
// request. hasURLs is false for a job that has never taken one.
type Starter interface {
	Start(job *frontier.Job, hasURLs bool) error
}

// Repairer is a Sink that looks for damage to what it has written, when a run continues a job.
type Repairer interface {
	// Repair queues the URLs that must be fetched again, and reports whether all was intact.
	// If not, Finish is called even for a job that was complete.
	Repair(ctx context.Context) (intact bool, err error)
}

// Continuer is a Sink that may have more to fetch once no URL is open.
type Continuer interface {
	// Continue adds URLs to the frontier. It is called again and again, until no URL is open after it.
	Continue(ctx context.Context) error
}

// Runner is a Sink with work to do beside the pipeline, once the seeds have been read.
type Runner interface {
	// Run works until stop is closed.
	Run(ctx context.Context, stop <-chan struct{}) error
}
