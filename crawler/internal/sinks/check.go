package sinks

import (
	"context"
	"errors"
	"io"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/check"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// A summary holds the first of the findings.
const (
	shownBrokenLinks     = 50
	shownUnverifiedLinks = 10
)

// linkCheck starts a link check afresh, gives it its local files as seeds, and writes its findings.
type linkCheck struct {
	env    *part.Env
	site   *check.Site
	seeded bool
}

// NewBrokenLinks returns the sink of a link check.
func NewBrokenLinks(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.ChecksLinks() {
		return nil, nil
	}
	site, err := check.NewSite(env.Policy)
	return &linkCheck{env: env, site: site}, err
}

// Start makes every new run of a finished check a refresh, since links may have broken meanwhile.
func (c *linkCheck) Start(job *frontier.Job, _ bool) error {
	if job.RoundEnded {
		c.env.Policy.Refresh = true
	}
	return nil
}

// Continue adds the local pages, all at once, so that each is a seed before a link leads to it.
func (c *linkCheck) Continue(ctx context.Context) error {
	if c.seeded || len(c.site.Seeds) == 0 {
		return nil
	}
	c.seeded = true
	p := c.env.Policy
	pages, err := c.site.Pages(p.Output)
	if err != nil {
		return err
	}
	if len(pages) == 0 {
		return cause.Usagef("%s holds no HTML or Markdown file to check", c.site.Seeds[0])
	}
	var additions frontier.Additions
	for _, page := range pages {
		additions.Links = append(additions.Links, p.Link(0, page, policy.SeedReach(page, 0), cause.Failure{}))
	}
	return c.env.Frontier.Add(ctx, additions)
}

func (c *linkCheck) Finish(ctx context.Context, end *part.RunEnd) error {
	found, err := check.Find(ctx, c.env.Policy, c.env.Frontier, c.site)
	if err != nil {
		return err
	}
	s := &end.Summary
	s.BrokenLinkCount, s.UnverifiedLinkCount = int64(len(found.Broken)), int64(len(found.Unverified))
	s.BrokenLinks = found.Broken[:min(len(found.Broken), shownBrokenLinks)]
	s.UnverifiedLinks = found.Unverified[:min(len(found.Unverified), shownUnverifiedLinks)]
	if !end.Over { // a check that stops early still falls short if it has found broken links
		s.Shortfalls = append(s.Shortfalls, Verdict(c.env.Policy, s, c)...)
	}
	return errors.Join(
		writeLinks(ctx, c.env, end, "broken-links.jsonl", found.Broken),
		writeLinks(ctx, c.env, end, "unverified-links.jsonl", found.Unverified),
		writeJobFile(ctx, c.env, end, "junit.xml", func(w io.Writer) error { return found.WriteJUnit(w, end.Over) }),
	)
}

// countFailures counts broken links in place of URLs that failed.
func (*linkCheck) countFailures(s *summary.Summary, f *failures) {
	f.count, f.description = s.BrokenLinkCount, summary.Plural(s.BrokenLinkCount, "link")+" led nowhere"
}

func writeLinks(ctx context.Context, env *part.Env, end *part.RunEnd, name string, links []summary.BrokenLink) error {
	return writeJobFile(ctx, env, end, name, func(w io.Writer) error {
		lines := newLineEncoder(w)
		for _, link := range links {
			link.Reason = env.Policy.Reword(link.Reason)
			if err := lines.Encode(link); err != nil {
				return err
			}
		}
		return nil
	})
}
