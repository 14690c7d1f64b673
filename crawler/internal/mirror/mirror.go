// Package mirror makes a copy of a job's saved files that opens from disk. It runs
// when the crawl has ended, since only then is it known which links were saved.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	// batchSize is how many files are published together, and rememberedNames how
	// many link targets need no look at the frontier.
	batchSize       = 2048
	rememberedNames = 65536
)

// Mirror writes the copy.
type Mirror struct {
	policy   *policy.Policy
	frontier *frontier.Frontier
	output   files.Output
	names    *lru.Cache[weburl.URL, string] // "" for a URL that was not saved
}

// New returns the mirror of a job.
func New(p *policy.Policy, f *frontier.Frontier, output files.Output) *Mirror {
	names, _ := lru.New[weburl.URL, string](rememberedNames) // fails only for a size below one
	return &Mirror{policy: p, frontier: f, output: output, names: names}
}

// Name returns where a saved file is in the mirror. A browser goes by the extension
// of a file on disk, so one is added where the type needs it.
func (m *Mirror) Name(ctx context.Context, saved *frontier.Copy) string {
	name, wanted := saved.Path, extensions(saved.ContentType)
	if len(wanted) > 0 && !slices.Contains(wanted, strings.ToLower(path.Ext(name))) {
		name = files.WithExtension(name, wanted[0])
		if _, err := m.output.Store.Stat(ctx, name); err == nil { // that is another saved file's name
			name = files.WithExtension(saved.Path, "~"+wanted[0])
		}
	}
	return "mirror/" + strings.TrimPrefix(name, "files/")
}

func extensions(mediaType string) []string {
	switch mediaType {
	case "text/html":
		return []string{".html", ".htm"}
	case "application/xhtml+xml":
		return []string{".xhtml", ".html", ".htm"}
	case "text/css":
		return []string{".css"}
	case "text/javascript", "application/javascript":
		return []string{".js", ".mjs"}
	case "image/svg+xml":
		return []string{".svg"}
	case "application/pdf":
		return []string{".pdf"}
	}
	return nil
}

func mirrored(e *frontier.Entry) bool {
	return e.Result.Path != "" && e.State != frontier.Redirected && e.Result.Change != frontier.Gone
}

// Write brings the whole copy up to date.
func (m *Mirror) Write(ctx context.Context) error {
	var batch []*frontier.Entry
	for record, err := range m.frontier.Records(ctx, frontier.Done, frontier.Failed, frontier.Skipped) {
		if err == nil && mirrored(record.Entry) {
			if batch = append(batch, record.Entry); len(batch) == batchSize {
				batch, err = batch[:0], m.writeBatch(ctx, batch)
			}
		}
		if err != nil {
			return err
		}
	}
	return m.writeBatch(ctx, batch)
}

func (m *Mirror) writeBatch(ctx context.Context, batch []*frontier.Entry) error {
	var mu sync.Mutex
	var wishes []*files.Placement
	group, staging := errgroup.WithContext(ctx)
	group.SetLimit(m.policy.Stages.Process.Workers())
	for _, e := range batch {
		group.Go(func() error {
			wish := &files.Placement{Name: m.Name(staging, &e.Result.Copy), Owner: e.Result.Path}
			var err error
			if wish.File, err = m.stage(staging, e, wish.Name); errors.Is(err, fs.ErrNotExist) {
				return nil // the user has deleted the saved file; a refresh brings it back
			}
			mu.Lock()
			defer mu.Unlock()
			wishes = append(wishes, wish)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return m.output.Placer.Place(ctx, wishes)
}

func (m *Mirror) stage(ctx context.Context, e *frontier.Entry, name string) (files.Staged, error) {
	rewrite := links.RewriteHTML
	if e.Result.ContentType == "text/css" {
		rewrite = links.RewriteCSS
	} else if !policy.IsHTML(e.Result.ContentType) {
		rewrite = nil
	}
	if rewrite == nil || e.Result.Bytes > int64(m.policy.Limits.MaxPageSize) {
		saved, release, err := m.output.Store.Local(ctx, e.Result.Path)
		if err != nil {
			return files.Staged{}, err
		}
		defer release()
		return m.output.Spool.Copy(saved)
	}

	body, err := m.output.Read(ctx, e.Result.Path)
	if err != nil {
		return files.Staged{}, err
	}
	page := links.Document{URL: weburl.Trusted(cmp.Or(e.Result.FinalURL, e.URL)), Body: body, Charset: e.Result.Charset}
	rewritten, unreadable := rewrite(page, func(target weburl.URL, fragment string) string {
		reference := target.String()
		to, lookUp := m.nameOf(ctx, target)
		if err = cmp.Or(err, lookUp); to != "" {
			reference = relative(name, to)
		}
		if fragment != "" {
			reference += "#" + fragment
		}
		return reference
	})
	if err != nil {
		return files.Staged{}, err
	}
	if unreadable != nil { // the crawl has failed the page for the same cause
		rewritten = body
	}
	return m.output.Spool.Bytes(rewritten)
}

// nameOf returns where a link's target is in the mirror, or "".
func (m *Mirror) nameOf(ctx context.Context, target weburl.URL) (string, error) {
	name, ok := m.names.Get(target)
	if ok {
		return name, nil
	}
	record, found, err := m.frontier.Find(ctx, m.policy.Clean(target).String())
	if found && mirrored(record.Final) {
		name = m.Name(ctx, &record.Final.Result.Copy)
	}
	m.names.Add(target, name)
	return name, err
}

// relative returns the reference from one file to another.
func relative(from, to string) string {
	shared := 0
	for i := 0; i < min(len(from), len(to)) && from[i] == to[i]; i++ {
		if from[i] == '/' {
			shared = i + 1
		}
	}
	return strings.Repeat("../", strings.Count(from[shared:], "/")) + (&url.URL{Path: to[shared:]}).EscapedPath()
}
