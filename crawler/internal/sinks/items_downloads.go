package sinks

import (
	"context"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// downloadingSink is the item sink of a job whose rows ask for files. A file's name may need values from both the list
// and the detail page, so the files are queued once all pages have been read.
type downloadingSink struct {
	*itemSink
	queued bool
}

// downloadsAtOnce is how many downloads go to the frontier together.
const downloadsAtOnce = 1000

// Continue implements [part.Continuer].
func (s *downloadingSink) Continue(ctx context.Context) error {
	if s.queued || s.Frontier.Job().Complete {
		return nil
	}
	s.queued = true
	queue := &downloadQueue{rowStore: rowStore{ctx: ctx, env: s.Env}}
	for _, rule := range s.Policy.Extract {
		if !s.extractor.HasDownloads(rule.Name) {
			continue
		}
		for _, err := range s.extractor.Rows(rule.Name, queue, new(extract.RowCounts)) {
			if err != nil {
				return err
			}
		}
	}
	return queue.flush()
}

// downloadQueue is a store that queues each download that it is asked for.
type downloadQueue struct {
	rowStore
	additions frontier.Additions
}

func (q *downloadQueue) Download(d extract.Download) ([]string, error) {
	p := q.env.Policy
	u, err := weburl.Parse(d.URL)
	if err != nil {
		return nil, nil // its row gets a null
	}
	u = p.Clean(u)
	link := p.NamedLink(0, u, frontier.Reach{Roles: frontier.Asset}, cause.Failure{})
	link.Row = &frontier.Row{Key: rowKey(d), Position: -1}
	q.additions.Links = append(q.additions.Links, link)
	q.additions.Reserve = append(q.additions.Reserve, p.Reservations(u, link.Row)...)
	if len(q.additions.Links) < downloadsAtOnce {
		return nil, nil
	}
	return nil, q.flush()
}

func (q *downloadQueue) flush() error {
	additions := q.additions
	q.additions = frontier.Additions{}
	return q.env.Frontier.Add(q.ctx, additions)
}

func rowKey(d extract.Download) string { return d.Name + policy.ExtensionMark }

func (s *rowStore) Download(d extract.Download) (paths []string, err error) {
	file, err := s.find(d.URL, &s.excludedFiles)
	if file == nil {
		return nil, err
	}
	for _, output := range file.Result.Outputs {
		if _, key, _ := strings.Cut(part.PlannedID(output.ID), "/"); key == rowKey(d) {
			paths = append(paths, output.Path)
		}
	}
	if paths == nil && file.Result.Path != "" { // the first row's file has the original's ID
		paths = []string{file.Result.Path}
	}
	return paths, nil
}
