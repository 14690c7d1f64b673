// Package sinks holds the built-in sinks, one to a file. Package builtin says in which order they finish.
package sinks

import (
	"context"
	"io"

	"github.com/segmentio/encoding/json"

	"example.com/crawl/crawler/internal/part"
)

// finishFunc is a sink that only finishes.
type finishFunc func(context.Context, *part.RunEnd) error

func (f *finishFunc) Finish(ctx context.Context, end *part.RunEnd) error { return (*f)(ctx, end) }

func sinkOf(f finishFunc) (part.Sink, error) { return &f, nil }

// writeJobFile publishes a file that describes the job, and lists it in the summary.
func writeJobFile(
	ctx context.Context, env *part.Env, end *part.RunEnd, name string, write func(io.Writer) error,
) error {
	name, err := env.Output.Write(ctx, name, write)
	end.Summary.Files = append(end.Summary.Files, name)
	return err
}

// newLineEncoder returns an encoder that reports a failed write one call late. The spool reports the last.
func newLineEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
