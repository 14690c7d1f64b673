package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/mirror"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

const deadLinksName = "dead-links.jsonl"

// mirrorSink writes mirror/ and the list of the site's own dead links.
type mirrorSink struct{ env *part.Env }

// NewMirror returns the sink that writes mirror/.
func NewMirror(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Mirror {
		return nil, nil
	}
	return &mirrorSink{env}, nil
}

func (s *mirrorSink) mirror() *mirror.Mirror {
	return mirror.New(s.env.Policy, s.env.Frontier, s.env.Output)
}

// Repair has the mirror written again if a file of it is missing.
func (s *mirrorSink) Repair(ctx context.Context) (intact bool, err error) {
	if !s.env.Frontier.Job().Complete {
		return true, nil
	}
	return s.mirror().IsWhole(ctx)
}

func (s *mirrorSink) Finish(ctx context.Context, end *part.RunEnd) error {
	index, err := s.mirror().Write(ctx)
	if err != nil {
		return err
	}
	if index != "" {
		end.Summary.Files = append(end.Summary.Files, index)
	}
	var dead []summary.BrokenLink
	for record, err := range s.env.Frontier.Records(ctx, frontier.Failed, frontier.Redirected) {
		if err != nil {
			return err
		}
		if s.env.Policy.IsDeadLink(record) {
			dead = append(dead, summary.BrokenLink{
				URL: record.URL, Reason: record.Final.Result.Reason, Pages: []string{frontier.URLOf(record.ParentKey)},
			})
		}
	}
	// An old list is emptied, but none is begun for nothing.
	if _, err := s.env.Output.Store.Stat(ctx, deadLinksName); err != nil && len(dead) == 0 {
		return nil
	}
	return writeLinks(ctx, s.env, end, deadLinksName, dead)
}
