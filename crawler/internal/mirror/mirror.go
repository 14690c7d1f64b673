// Package mirror makes a copy of a job's saved files that opens from disk. It runs
// when the crawl has ended, since only then is it known which links were saved.
package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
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
	folder = "mirror/"
	// renderedID identifies a page as a browser has made it.
	renderedID = "rendered"
	// batchSize is how many files are published together.
	batchSize = 2048
	// rememberedNames is how many link targets need no look at the frontier.
	rememberedNames = 65536
	// sizeNote is the frontier's note with the total size of the copies, by which a cut one shows.
	sizeNote = "mirror_size"
)

// Mirror writes the copy.
type Mirror struct {
	policy   *policy.Policy
	frontier *frontier.Frontier
	output   files.Output
	names    *lru.Cache[weburl.URL, string] // "" for a URL that was not saved
	scanners sync.Pool
	written  int64 // the total size of the copies so far
}

// New returns the mirror of a job.
func New(p *policy.Policy, f *frontier.Frontier, output files.Output) *Mirror {
	names, _ := lru.New[weburl.URL, string](rememberedNames) // fails only for a size below one
	return &Mirror{
		policy: p, frontier: f, output: output, names: names,
		scanners: sync.Pool{New: func() any { return new(links.Scanner) }},
	}
}

func renderedPath(saved *frontier.Copy) string {
	output, _ := saved.Output(renderedID)
	return output.Path
}

func isMirrored(e *frontier.Entry) bool {
	saved := e.Result.Path != "" || renderedPath(&e.Result.Copy) != ""
	return saved && e.State != frontier.Redirected && e.Result.Change != frontier.Gone
}

// Write brings the whole copy up to date. It returns the name of the page that leads into it, or "" if it is empty.
func (m *Mirror) Write(ctx context.Context) (index string, err error) {
	var batch []*frontier.Entry
	var entrances entrances
	for record, err := range m.frontier.Records(ctx, frontier.Done, frontier.Failed, frontier.Skipped) {
		if err != nil {
			return "", err
		}
		entrances.consider(record.Entry)
		if !isMirrored(record.Entry) {
			continue
		}
		batch = append(batch, record.Entry)
		if len(batch) == batchSize {
			if err := m.writeBatch(ctx, batch); err != nil {
				return "", err
			}
			batch = batch[:0]
		}
	}
	if err := m.writeBatch(ctx, batch); err != nil {
		return "", err
	}
	if err := frontier.SaveNote(ctx, m.frontier, sizeNote, m.written); err != nil {
		return "", err
	}
	return m.writeIndex(ctx, entrances.best())
}

// IsWhole reports whether each saved file has its copy in the mirror, and none of those is cut.
func (m *Mirror) IsWhole(ctx context.Context) (bool, error) {
	var size int64
	for record, err := range m.frontier.Records(ctx, frontier.Done, frontier.Failed, frontier.Skipped) {
		if err != nil {
			return false, err
		}
		if !isMirrored(record.Entry) {
			continue
		}
		copied, found := m.sizeOf(ctx, m.Name(ctx, &record.Result.Copy))
		if !found && record.State == frontier.Done {
			return false, nil
		}
		size += copied
	}
	written, err := frontier.LoadNote[int64](ctx, m.frontier, sizeNote)
	return size == written && (size == 0 || m.has(ctx, indexName)), err
}

func (m *Mirror) has(ctx context.Context, name string) bool {
	_, found := m.sizeOf(ctx, name)
	return found
}

func (m *Mirror) sizeOf(ctx context.Context, name string) (size int64, found bool) {
	info, err := m.output.Store.Stat(ctx, name)
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}

func (m *Mirror) writeBatch(ctx context.Context, batch []*frontier.Entry) error {
	var mu sync.Mutex
	var placements []*files.Placement
	group, staging := errgroup.WithContext(ctx)
	group.SetLimit(m.policy.Stages.Process.Workers())
	for _, e := range batch {
		group.Go(func() error {
			name := m.Name(staging, &e.Result.Copy)
			file, err := m.stage(staging, e, name)
			if errors.Is(err, fs.ErrNotExist) {
				return nil // the user has deleted the saved file, and the next run brings it back
			}
			owner := cmp.Or(e.Result.Path, renderedPath(&e.Result.Copy))
			mu.Lock()
			defer mu.Unlock()
			placements = append(placements, &files.Placement{File: file, Name: name, Owner: owner})
			m.written += file.Size
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return m.output.Placer.Place(ctx, placements)
}

// stage makes the mirror's copy of an entry, which is to be called name.
func (m *Mirror) stage(ctx context.Context, e *frontier.Entry, name string) (files.Staged, error) {
	saved := &e.Result.Copy
	source, doc := saved.Path, links.Document{URL: weburl.Trusted(cmp.Or(saved.FinalURL, e.URL)), Charset: saved.Charset}
	if rendered := renderedPath(saved); rendered != "" {
		source, doc.URL, doc.Charset, doc.Rendered = rendered, doc.URL.WithoutRoute(), "utf-8", true
	}
	path, release, err := m.output.Store.Local(ctx, source)
	if err != nil {
		return files.Staged{}, err
	}
	defer release()
	rewrite := rewriterFor(saved.ContentType)
	if rewrite == nil || saved.Bytes > int64(m.policy.Limits.MaxPageSize) {
		return m.share(path)
	}
	doc.Body, err = os.ReadFile(path)
	if err != nil {
		return files.Staged{}, err
	}

	scanner := m.scanners.Get().(*links.Scanner)
	defer m.scanners.Put(scanner)
	defer scanner.Forget()
	rewritten, unreadable := rewrite(scanner, doc, func(target weburl.URL, fragment string) string {
		reference, lookUpErr := m.reference(ctx, name, target, fragment)
		err = cmp.Or(err, lookUpErr)
		return reference
	})
	if err != nil {
		return files.Staged{}, err
	}
	// The crawl has failed an unreadable page for the same cause.
	if unreadable != nil || bytes.Equal(rewritten, doc.Body) {
		return m.share(path)
	}
	return m.output.Spool.Bytes(rewritten)
}

func rewriterFor(mediaType string) func(*links.Scanner, links.Document, links.Replacer) ([]byte, error) {
	switch {
	case policy.IsHTML(mediaType):
		return (*links.Scanner).RewriteHTML
	case mediaType == "text/css":
		return (*links.Scanner).RewriteCSS
	case policy.IsScript(mediaType):
		return (*links.Scanner).RewriteScript
	}
	return nil
}

// share stages a saved file as it is. That takes no room where the file system has hard links.
func (m *Mirror) share(path string) (files.Staged, error) {
	info, err := os.Stat(path)
	if err != nil {
		return files.Staged{}, err
	}
	if link, err := m.output.Spool.Link(files.Staged{Path: path, Size: info.Size()}); err == nil {
		return link, nil
	}
	return m.output.Spool.Copy(path)
}
