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
)

const folder = "markdown/"

// writeIndex writes llms.txt and llms-full.txt, with the pages in the order of their URLs, and returns their names. A
// job whose first pass has found no page gets neither.
func (s Site) writeIndex(ctx context.Context, pages []*page) ([]string, error) {
	if len(pages) == 0 && s.Frontier.Job().Pass == 1 {
		return nil, nil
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
				return index.Add(doc, strings.TrimPrefix(p.path, folder))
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
	return []string{placements[0].Name, placements[1].Name}, nil
}

func isFolderIndex(u weburl.URL) bool {
	return strings.HasSuffix(u.Path(), "/") || strings.HasSuffix(u.Path(), "/index.html")
}
