package crawler

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/process"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Step is a program's own work on a fetched body. It runs in the process stage, under
// that stage's concurrency and timeout, at least once for each body. An error or a
// panic fails that URL alone.
type Step func(ctx context.Context, doc *Document) error

// Document is a fetched body. It is valid until the step that was given it returns.
type Document struct {
	// URL is the one asked for, and FinalURL the one that answered.
	URL, FinalURL string
	// ContentType is in lower case, without parameters.
	ContentType string
	Header      http.Header
	Size        int64
	Depth       int

	unit  *work.Unit
	spool *files.Spool
	fault error // of the disk, which is no fault of the URL
}

// Open returns a reader of the body, which the caller closes.
func (d *Document) Open() (io.ReadSeekCloser, error) { return d.unit.Body.Open() }

// Save adds a file to the URL's outputs, under a name relative to the output folder.
// The file appears only if the URL ends as done. A name that is unsafe or taken is
// changed; the manifest gives the one used.
func (d *Document) Save(name string, data []byte) error {
	safe := files.Relative(name)
	if safe == "" || isReserved(safe) {
		return fmt.Errorf("%q cannot name an output", name)
	}
	staged, err := d.spool.Bytes(data)
	if err != nil {
		d.fault = err
		return err
	}
	d.unit.Files = append(d.unit.Files, work.File{
		Placement: files.Placement{File: staged, Name: safe, Owner: d.URL},
		Output:    frontier.Output{Slot: "step/" + safe, Bytes: staged.Size},
	})
	return nil
}

// internal adapts a Step to the process stage.
func (step Step) internal(spool *files.Spool) process.Step {
	return func(ctx context.Context, u *work.Unit) error {
		doc := &Document{
			URL: u.Entry.URL, FinalURL: u.Final.String(), ContentType: u.Result.ContentType,
			Header: u.Header(), Size: u.Body.Size, Depth: u.Depth, unit: u, spool: spool,
		}
		if err := step(ctx, doc); err != nil {
			u.Spoil(cause.Step, err.Error())
		}
		return doc.fault
	}
}
