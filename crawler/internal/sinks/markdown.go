package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/mdsite"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/steps"
)

type markdownSink struct{ site mdsite.Site }

// NewMarkdown returns the sink that leaves one file for the copies of a page, and writes llms.txt and llms-full.txt.
func NewMarkdown(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Markdown {
		return nil, nil
	}
	steps.ExpectContentSelectors(env.Policy)
	return &markdownSink{mdsite.Site{Frontier: env.Frontier, Output: env.Output}}, nil
}

func (s *markdownSink) Finish(ctx context.Context, end *part.RunEnd) error {
	if !end.Over && s.site.Frontier.Job().Pass > 1 {
		return nil // a later pass that was stopped has not reached all pages, so the earlier index is the better one
	}
	written, err := s.site.Finish(ctx)
	for _, file := range written {
		end.Summary.Files = append(end.Summary.Files, file.Path)
	}
	return err
}

func (s *markdownSink) Repair(ctx context.Context) (intact bool, err error) {
	return s.site.IndexIsIntact(ctx)
}
