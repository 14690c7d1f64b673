package mdsite

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	folder = "markdown/"
	// indexNote is the frontier's note that lists the index files as they were last written.
	indexNote = "markdown-index"
)

// IndexFile is llms.txt or llms-full.txt, as written.
type IndexFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// writeIndex writes llms.txt and llms-full.txt, with the pages in the order of their URLs. A job that has never had a
// page gets neither.
func (s Site) writeIndex(ctx context.Context, pages []*page) ([]IndexFile, error) {
	earlier, err := frontier.LoadNote[[]IndexFile](ctx, s.Frontier, indexNote)
	if err != nil || len(pages)+len(earlier) == 0 {
		return nil, err
	}
	slices.SortFunc(pages, func(a, b *page) int {
		urlA, urlB := weburl.Trusted(a.source), weburl.Trusted(b.source)
		return cmp.Or(
			cmp.Compare(urlA.Host(), urlB.Host()),
			cmp.Compare(urlA.Folder(), urlB.Folder()),
			falseFirst(!isFolderIndex(urlA), !isFolderIndex(urlB)),
			cmp.Compare(a.source, b.source),
			cmp.Compare(a.key, b.key),
		)
	})
	var full files.Staged
	links, err := s.Output.Spool.Write(func(links io.Writer) (err error) {
		full, err = s.Output.Spool.Write(func(full io.Writer) error {
			index := markdown.SiteIndex{Links: links, Full: full}
			return s.eachDocument(ctx, pages, func(p *page, doc *markdown.Document) error {
				return index.Add(doc, strings.TrimPrefix(p.output.Path, folder))
			})
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	placements := []*files.Placement{
		{File: links, Name: folder + "llms.txt", Owner: folder + "llms.txt"},
		{File: full, Name: folder + "llms-full.txt", Owner: folder + "llms-full.txt"},
	}
	if err := s.Output.Placer.Place(ctx, placements); err != nil {
		return nil, err
	}
	written := []IndexFile{{placements[0].Name, links.Size}, {placements[1].Name, full.Size}}
	return written, frontier.SaveNote(ctx, s.Frontier, indexNote, written)
}

func isFolderIndex(u weburl.URL) bool {
	return strings.HasSuffix(u.Path(), "/") || strings.HasSuffix(u.Path(), "/index.html")
}

// IndexIsIntact reports whether the index files are as they were written.
func (s Site) IndexIsIntact(ctx context.Context) (bool, error) {
	written, err := frontier.LoadNote[[]IndexFile](ctx, s.Frontier, indexNote)
	damaged := slices.ContainsFunc(written, func(file IndexFile) bool {
		info, err := s.Output.Store.Stat(ctx, file.Path)
		return err != nil || info.Size() != file.Bytes
	})
	return !damaged, err
}
