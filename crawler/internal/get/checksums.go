package get

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// findChecksums gives each download the checksum that the user asked it to have.
func (g *Getter) findChecksums(ctx context.Context) error {
	if given := g.options.Checksum; given != "" {
		split := strings.LastIndexAny(given, "=:")
		sum, err := seeds.ParseChecksum(given[:max(split, 0)], given[split+1:])
		if err != nil {
			return &cause.UsageError{Err: err}
		}
		g.downloads[0].checksum = sum
		return nil
	}
	list := g.policy.Input.Checksums
	if list == "" {
		return nil
	}
	sums, err := g.readChecksums(ctx, list)
	if err != nil {
		return err
	}
	for _, d := range g.downloads {
		name := weburl.Unescape(d.url.Path())
		sum, listed := sums.Lookup(name)
		if !listed && g.place.name != "" {
			sum, listed = sums.Lookup(filepath.Base(g.place.name))
		}
		if !listed {
			return cause.Usagef("%s has no checksum for %s", weburl.Redact(list), path.Base(name))
		}
		d.checksum = sum
	}
	return nil
}

func (g *Getter) readChecksums(ctx context.Context, list string) (*seeds.Checksums, error) {
	u, user, err := weburl.ParseWithUser(list)
	if err == nil {
		g.namedHosts[u.Host()] = true
		if err := g.credentials.NoteListed(u, user, nil); err != nil {
			return nil, err
		}
		return g.fetchChecksums(ctx, u)
	}
	sums, err := seeds.ReadChecksums(list)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return sums, nil
}

// FetchChecksums fetches a file such as SHA256SUMS for a job.
func FetchChecksums(
	ctx context.Context, p *policy.Policy, credentials *policy.Credentials, client *fetch.Client, u weburl.URL,
) (*seeds.Checksums, error) {
	g := &Getter{
		policy: p, credentials: credentials, client: client, log: zerolog.Nop(),
		namedHosts: map[string]bool{u.Host(): true}, place: new(place),
	}
	return g.fetchChecksums(ctx, u)
}

func (g *Getter) fetchChecksums(ctx context.Context, u weburl.URL) (*seeds.Checksums, error) {
	response, err := g.fetchWhole(ctx, &download{url: u}, nil)
	if err != nil {
		return nil, fmt.Errorf("fetch the checksums from %s: %w", u, err)
	}
	defer response.Body.Close()
	text, err := response.Body.Open()
	if err != nil {
		return nil, err
	}
	defer text.Close()
	return seeds.ParseChecksums(text, weburl.Unescape(u.WithoutQuery().String()))
}

// verify checks a body against a checksum, which may be the zero one.
func verify(sum seeds.Checksum, body *fetch.Body) error {
	if sum.IsZero() || sum.Algorithm == "sha-256" && sum.Hex == hex.EncodeToString(body.SHA256[:]) {
		return nil
	}
	return withContent(body, sum.Verify)
}

func withContent(body *fetch.Body, use func(io.Reader) error) error {
	content, err := body.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}
