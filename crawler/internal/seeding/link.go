package seeding

import (
	"fmt"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/storage/frontier"
)

// maxLineKey bounds the text that a bad line is recorded under.
const maxLineKey = 1024

// LinkOf returns the link of a seed that has no problem. The body must match sum, unless that is zero.
func LinkOf(p *policy.Policy, seed *seeds.Seed, sum seeds.Checksum) frontier.Link {
	link := p.Link(0, p.WithRoute(seed.URL, seed.Raw), policy.SeedReach(seed.URL, 0), cause.Failure{})
	if seed.Priority != 0 {
		link.Priority = seed.Priority
	}
	options := frontier.SeedOptions{
		Algorithm: sum.Algorithm, Checksum: sum.Hex, Timeout: seed.Timeout,
		Secret: seed.User != nil || len(seed.Header) > 0,
	}
	for _, mirror := range seed.Mirrors {
		options.Mirrors = append(options.Mirrors, mirror.String())
	}
	if seed.Local != nil {
		options.ETag = seed.Local.ETag
	}
	// A line without options leaves alone those that another line has given the same URL.
	if !sum.IsZero() || options.Timeout > 0 || options.Secret || options.Mirrors != nil || seed.Local != nil {
		link.Options = &options
	}
	return link
}

// BadLine returns the link that records a seed which cannot be fetched, under a key that no URL has.
func BadLine(seed *seeds.Seed, source seeds.Source, problem error) frontier.Link {
	place := source.String()
	if seed.Line > 0 {
		place = fmt.Sprintf("%s line %d", source, seed.Line)
	}
	key := seed.Raw
	if key == "" || !seed.URL.IsZero() {
		key = strings.TrimSpace(key + " (" + place + ")")
	}
	key = strings.ReplaceAll(key[:min(len(key), maxLineKey)], "\x00", "")
	return frontier.Link{
		URL: strings.ToValidUTF8(key, "\uFFFD"), Reach: frontier.Reach{Roles: frontier.Seed},
		State: frontier.Failed, Cause: cause.BadInput, Reason: place + ": " + problem.Error(),
	}
}
