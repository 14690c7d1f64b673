package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/part"
)

// NewUnmatched returns the sink that names the patterns, selectors and fields that never matched.
func NewUnmatched(_ context.Context, env *part.Env) (part.Sink, error) {
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		if !end.Over {
			return nil
		}
		names, err := env.Policy.Matches.Unmatched(ctx, env.Frontier)
		for _, name := range names {
			end.Summary.Warnings = append(end.Summary.Warnings, name+" never matched")
		}
		return err
	})
}
