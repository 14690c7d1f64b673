package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/mirror"
	"example.com/crawl/crawler/internal/part"
)

// NewMirror returns the sink that writes mirror/.
func NewMirror(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Mirror {
		return nil, nil
	}
	return sinkOf(func(ctx context.Context, _ *part.RunEnd) error {
		return mirror.New(env.Policy, env.Frontier, env.Output).Write(ctx)
	})
}
