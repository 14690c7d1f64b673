package seeding

import (
	"context"
	"iter"

	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/frontier"
)

// Rows decides what the rows of a job's inputs stand for: files with names of their own, as in
// [NamedRows], or something else. Identify, Revise and Read are called from one goroutine at a time.
type Rows interface {
	// Identify returns the name under which the job remembers a source, and a stamp that changes
	// with the source. place counts the sources from 0. A source without a stamp is read in every
	// run, and one without a name is not remembered.
	Identify(place int, source seeds.Source) (name, stamp string, err error)
	// Revise brings the job into line with an input that may have changed since it was read, or
	// refuses the change. It is called before any request.
	Revise(ctx context.Context, s *state.State, in *Input) error
	// Read begins a reading of an input.
	Read(f *frontier.Frontier, in *Input) (RowReader, error)
	// CheckAdd returns an error if a seed must come from an input, and cannot be added by a command.
	CheckAdd() error
	// CheckRetry returns an error if the job cannot yet have a run that reads no input.
	CheckRetry(job frontier.Job) error
}

// RowReader is shown all the seeds of one input, in order.
type RowReader interface {
	// Add returns what the frontier is to be told of a seed, which is nothing if it knows it
	// already. It may add to progress, which counts this seed and is stored with the additions.
	Add(seed *seeds.Seed, progress *frontier.Source) (frontier.Additions, error)
	// End is called after the last seed.
	End(ctx context.Context, progress frontier.Source) error
}

// Input is a source with what the job remembers of it.
type Input struct {
	seeds.Source
	Stored frontier.Source
	Stamp  string
	// First is the number of seeds in the inputs before this one.
	First int64
	// Together holds the IDs of all the inputs of this run.
	Together map[int64]bool
	// Seeds reads the source. Its errors are an [*InputError] or the context's.
	Seeds func(context.Context) iter.Seq2[seeds.Seed, error]
	// Warn tells the user of something about the input.
	Warn func(message string)
}

// Unchanged reports whether the seeds that were read before are still the input's first.
func (in *Input) Unchanged() bool { return in.Stamp != "" && in.Stamp == in.Stored.Stamp }

// InputError is a fault in the seeds that the user must mend.
type InputError struct{ Err error }

func (e *InputError) Error() string { return e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }
