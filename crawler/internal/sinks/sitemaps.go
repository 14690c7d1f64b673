package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/discover"
	"example.com/crawl/crawler/internal/part"
)

type sitemapCheck struct{ env *part.Env }

// NewSitemapCheck returns the sink that has sitemaps read again for the seeds that came up during the run: the targets
// of seeds that redirect, and those that were added by a command. A cluster's job does without, since it must be able
// to end after its submitter has left. Submitting it again makes the same check.
func NewSitemapCheck(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Scope.Sitemap || !env.Policy.Cluster.IsZero() {
		return nil, nil
	}
	return sitemapCheck{env}, nil
}

// Continue implements [part.Continuer].
func (s sitemapCheck) Continue(ctx context.Context) error {
	return discover.RereadFeeds(ctx, s.env.Policy, s.env.Frontier)
}

func (sitemapCheck) Finish(context.Context, *part.RunEnd) error { return nil }
