// Package get saves single files, as the command "crawl get" does. It uses the client, the retry rule and the names
// of a download job, but keeps no state and writes no manifest, so it starts at once and leaves only the files.
package get

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// defaultConnections is how many requests are open at once unless the profile says.
const defaultConnections = 6

// Options says where the files go.
type Options struct {
	// Path is the name for a single file, or a folder that exists or ends in a slash. Default: the current folder.
	Path string
	// Writer, if set, receives the files one after another, and nothing is saved.
	Writer io.Writer
	// Overwrite replaces a file that exists and differs. Without it, that URL fails with [ErrExists].
	Overwrite bool
	// Checksum is the digest of a single file, in hex, with or without a prefix such as "sha256=".
	Checksum string
}

// Result is how one URL ended.
type Result struct {
	URL string
	// Path is empty if no file was saved.
	Path  string
	Bytes int64
	// Unchanged is set if the file was there already.
	Unchanged bool
	Err       error
}

// Getter fetches the seeds of a profile.
type Getter struct {
	policy      *policy.Policy
	credentials *policy.Credentials
	options     Options
	log         zerolog.Logger
	downloads   []*download
	namedHosts  map[string]bool
	// connections has a value for each request that is open.
	connections chan struct{}

	// Set by Run.
	client *fetch.Client
	place  *place
}

// New checks the seeds and the options. Its error is a [*cause.UsageError].
func New(p *policy.Policy, options Options, log zerolog.Logger) (*Getter, error) {
	credentials, err := p.NewCredentials()
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	g := &Getter{
		policy: p, credentials: credentials, options: options, log: log, namedHosts: map[string]bool{},
		connections: make(chan struct{}, cmp.Or(p.Stages.Fetch.PerHost, defaultConnections)),
	}
	seen := map[weburl.URL]bool{}
	for _, arg := range p.Seeds {
		u, user, err := seeds.ParseAddress(arg)
		if err == nil {
			err = g.noteURL(u, user)
		}
		if err != nil {
			return nil, &cause.UsageError{Err: err}
		}
		if !seen[u] {
			seen[u] = true
			g.downloads = append(g.downloads, &download{url: seeds.DirectLink(u)})
		}
	}
	if len(g.downloads) > 1 && options.Checksum != "" {
		return nil, cause.Usagef("one checksum cannot be that of several URLs: list them in input.checksums")
	}
	return g, nil
}

func (g *Getter) noteURL(u weburl.URL, user *url.Userinfo) error {
	g.namedHosts[u.Host()] = true
	return errors.Join(g.credentials.NoteSeed(u), g.credentials.NoteListed(u, user, nil))
}

// Run fetches the files and returns a result for each URL, in their order. newClient makes the client that keeps
// partial downloads in a folder. When ctx ends, those stay for the next run with the same URLs.
func (g *Getter) Run(ctx context.Context, newClient func(partials string) (*fetch.Client, error)) ([]Result, error) {
	var err error
	g.place, err = openPlace(g.options, g.downloads)
	if err != nil {
		return nil, err
	}
	defer g.place.close()
	g.client, err = newClient(g.place.partials)
	if err != nil {
		g.place.keepPartials.Store(true)
		return nil, err
	}
	defer g.client.Close()
	if err := g.findChecksums(ctx); err != nil {
		g.place.keepPartials.Store(true)
		return nil, err
	}
	for _, d := range g.downloads {
		g.place.reserve(d, g.nameOf(d.url, policy.Served{Final: d.url}))
	}

	results := make([]Result, len(g.downloads))
	var running sync.WaitGroup
	for i, d := range g.downloads {
		g.connections <- struct{}{}
		running.Go(func() {
			results[i] = g.get(ctx, d)
			<-g.connections
		})
		if g.place.writer != nil {
			running.Wait()
			if results[i].Err != nil { // what follows would be joined to a part of a file
				return results[:i+1], ctx.Err()
			}
		}
	}
	running.Wait()
	return results, ctx.Err()
}

func (g *Getter) get(ctx context.Context, d *download) Result {
	defer d.ended.Store(true)
	result := Result{URL: d.url.String()}
	switch {
	case g.place.writer == nil:
		result.Err = g.save(ctx, d, &result)
	case d.checksum.IsZero():
		result.Err = g.stream(ctx, d)
	default:
		result.Err = g.verifyThenWrite(ctx, d)
	}
	result.Bytes = d.done.Load()
	return result
}

// nameOf returns the name that a download job would give the file. A server may not choose a hidden name such as
// .bashrc, since other programs obey such files in the current folder.
func (g *Getter) nameOf(u weburl.URL, served policy.Served) string {
	name := path.Base(g.policy.OriginalName(nil, u, served))
	if strings.HasPrefix(name, ".") && name != weburl.Unescape(path.Base(u.Path())) {
		return "_" + name[1:]
	}
	return name
}
