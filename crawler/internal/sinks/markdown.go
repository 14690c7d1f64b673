package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/mdsite"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/steps"
)

// NewMarkdown returns the sink that leaves one file for the copies of a page, and writes llms.txt and llms-full.txt.
func NewMarkdown(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Markdown {
		return nil, nil
	}
	steps.ExpectContentSelectors(env.Policy)
	site := mdsite.Site{Frontier: env.Frontier, Output: env.Output}
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		written, err := site.Finish(ctx)
		end.Summary.Files = append(end.Summary.Files, written...)
		return err
	})
}
