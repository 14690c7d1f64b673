// Package mdsite looks after a job's Markdown as a whole, when a run ends. It leaves one file for the copies of a page,
// and writes llms.txt and llms-full.txt.
//
// Each page is first written by itself, because which of several copies is the best is known only at the end. The file
// of a copy then moves to the state folder, from where it comes back if a refresh finds that the pages differ. The
// result depends only on the set of pages, and not on the order in which they were fetched.
package mdsite

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// OutputID identifies a page's Markdown among its outputs.
const OutputID = "markdown"

// Site is the Markdown of one job.
type Site struct {
	Frontier *frontier.Frontier
	Output   files.Output
}

// Finish sets copies aside and writes the index files. It returns the names of those files.
func (s Site) Finish(ctx context.Context) ([]string, error) {
	pages, err := s.listPages(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.removeSpareFiles(ctx, pages); err != nil {
		return nil, err
	}
	pages, err = s.describePages(ctx, pages)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pages, bestFirst)
	if err := s.findCopies(ctx, pages); err != nil {
		return nil, err
	}
	keepFormerCopies(pages)
	if err := s.moveFiles(ctx, pages); err != nil {
		return nil, err
	}
	return s.writeIndex(ctx, slices.DeleteFunc(pages, func(p *page) bool { return !p.current || p.original != nil }))
}

// listPages returns the pages that have Markdown, from this run or an earlier one.
func (s Site) listPages(ctx context.Context) ([]*page, error) {
	var pages []*page
	for record, err := range s.Frontier.Records(ctx) {
		if err != nil {
			return nil, err
		}
		if output, ok := record.Result.Output(OutputID); ok {
			pages = append(pages, newPage(record.Entry, output))
		}
	}
	return pages, nil
}

// describePages fills in what the pages' files say. It leaves out the pages whose files are missing.
func (s Site) describePages(ctx context.Context, pages []*page) ([]*page, error) {
	found := make([]*page, 0, len(pages))
	err := s.eachDocument(ctx, pages, func(p *page, doc *markdown.Document) error {
		p.describe(doc)
		found = append(found, p)
		return nil
	})
	return found, err
}

// eachDocument reads the file of each page that has one, in order.
func (s Site) eachDocument(ctx context.Context, pages []*page, visit func(*page, *markdown.Document) error) error {
	paths := make([]string, len(pages))
	for i, p := range pages {
		paths[i] = p.path
	}
	var ahead [][]byte
	for i, p := range pages {
		if len(ahead) == 0 {
			ahead = s.Output.ReadAhead(ctx, paths[i:])
		}
		file := ahead[0]
		ahead = ahead[1:]
		var err error
		if file == nil { // read it again to learn why
			file, err = s.Output.Read(ctx, p.path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = visit(p, parse(file, p))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parse reads a page's file. If the user has changed its front matter beyond recognition, all of it is the body.
func parse(file []byte, p *page) *markdown.Document {
	doc, err := markdown.Parse(file)
	if err != nil {
		return &markdown.Document{FrontMatter: markdown.FrontMatter{Source: p.source}, Body: file}
	}
	if _, err := weburl.Parse(doc.Source); err != nil {
		doc.Source = p.source
	}
	return doc
}
