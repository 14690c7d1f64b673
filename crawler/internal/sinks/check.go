package sinks

import (
	"context"
	"io"

	"example.com/crawl/crawler/internal/check"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/summary"
)

// shownBrokenLinks is how many of them a summary holds.
const shownBrokenLinks = 50

// NewBrokenLinks returns the sink that writes a link check's findings.
func NewBrokenLinks(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.ChecksLinks() {
		return nil, nil
	}
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		broken, err := check.Find(ctx, env.Policy, env.Frontier)
		if err != nil {
			return err
		}
		for i, link := range broken {
			if link.HasNoRequest() {
				end.Summary.BrokenAnchors++
			}
			if i < shownBrokenLinks {
				end.Summary.BrokenLinks = append(end.Summary.BrokenLinks, summary.BrokenLink(link))
			}
		}
		end.Summary.BrokenLinkCount = int64(len(broken))
		return writeJobFile(ctx, env, end, check.Name, func(w io.Writer) error {
			lines := newLineEncoder(w)
			for _, link := range broken {
				if err := lines.Encode(link); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
