// Package commit makes the pipeline's work durable, a batch at a time. Nothing else
// publishes a URL's files or marks it as ended, and it does so in an order that lets
// a kill at any moment cost only the work not yet committed:
//
//  1. The links found so far go to the frontier.
//  2. WARC records are appended.
//  3. Files are flushed, their names recorded, and the files renamed into place.
//  4. States, items and the lengths of the WARC files are stored together.
package commit

import (
	"bytes"
	"context"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	// interval is the longest that a finished unit waits for its batch to be taken.
	interval = 250 * time.Millisecond
	// worthwhile is the size at which a batch is taken without waiting. A larger one is
	// no cheaper unless the disk is slow to flush, and then it grows by itself.
	worthwhile = 512
	// batchWeight bounds the memory that a batch holds.
	batchWeight = 16 << 20
)

// Archive is where WARC records go.
type Archive interface {
	// Add makes exchanges durable, and returns the lengths of files to commit with them.
	Add(ctx context.Context, exchanges iter.Seq2[io.Reader, error]) (lengths map[string]int64, err error)
	Close() error
}

// Committer commits units.
type Committer struct {
	Frontier   *frontier.Frontier
	Dispatcher *dispatch.Dispatcher
	Inbox      *inbox.Inbox
	Store      files.Store
	Placer     *files.Placer
	// Archive is nil unless the job writes WARC files.
	Archive Archive
	// BatchSize bounds the units in a batch. At most two batches are held.
	BatchSize int
	// Committed hears of each batch. While it runs, the next one is not committed.
	Committed func(context.Context, []*work.Unit) error
}

// Run commits what arrives until units is closed. The next batch gathers while one is being committed.
func (c *Committer) Run(ctx context.Context, units <-chan *work.Unit) error {
	var (
		batch      []*work.Unit
		weight     int64
		due        bool
		committing chan error // nil while no batch is being committed
	)
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for units != nil || len(batch) > 0 || committing != nil {
		full := len(batch) >= c.BatchSize || weight >= batchWeight
		// When the batch holds every URL that is out, there is no more to wait for.
		if committing == nil && len(batch) > 0 && (due || full || len(batch) >= worthwhile || units == nil || len(batch) >= c.Dispatcher.Held()) {
			committing = make(chan error, 1)
			go func(batch []*work.Unit, done chan<- error) { done <- c.commit(ctx, batch) }(batch, committing)
			batch, weight, due, full = nil, 0, false, false
		}
		arrivals := units
		if full {
			arrivals = nil
		}
		select {
		case u, open := <-arrivals:
			if !open {
				units = nil
				continue
			}
			if len(batch) == 0 {
				due = false
				timer.Reset(interval)
			}
			batch, weight = append(batch, u), weight+u.Weight()
		case <-timer.C:
			due = true
		case err := <-committing:
			if committing = nil; err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Committer) commit(ctx context.Context, batch []*work.Unit) error {
	if err := c.Inbox.Flush(ctx); err != nil {
		return err
	}
	lengths, err := c.archive(ctx, batch)
	if err != nil {
		return err
	}
	if err := c.publish(ctx, batch); err != nil {
		return err
	}
	endings := make([]frontier.Completion, len(batch))
	for i, u := range batch {
		if u.State == frontier.Done && len(u.Fetch.Failures) == 0 || u.State == frontier.Redirected {
			u.Fetch = frontier.FetchState{}
		}
		if !u.State.Open() {
			u.Host, u.Fetch.NextURL = u.URL.Host(), ""
		}
		endings[i] = frontier.Completion{Entry: &u.Entry, Due: u.Due, SavedLinks: u.Outline, Items: u.Items, Extracted: u.Extracted}
	}
	if err := c.Frontier.Commit(ctx, endings, lengths); err != nil {
		return err
	}
	c.Dispatcher.Committed(len(batch))
	return c.Committed(ctx, batch)
}

func (c *Committer) archive(ctx context.Context, batch []*work.Unit) (lengths map[string]int64, err error) {
	var records []work.Record
	for _, u := range batch {
		records = append(records, u.Records...)
	}
	if len(records) == 0 {
		return nil, nil
	}
	return c.Archive.Add(ctx, func(yield func(io.Reader, error) bool) {
		for _, record := range records {
			if !yieldRecord(record, yield) {
				return
			}
		}
	})
}

func yieldRecord(record work.Record, yield func(io.Reader, error) bool) bool {
	if record.File.Path == "" {
		return yield(bytes.NewReader(record.Data), nil)
	}
	defer record.File.Discard()
	file, err := os.Open(record.File.Path)
	if err == nil {
		defer file.Close()
	}
	return yield(file, err)
}

// publish puts the batch's files in place, and their names in its results.
func (c *Committer) publish(ctx context.Context, batch []*work.Unit) error {
	var wishes []*files.Placement
	var asked []string
	var private []files.Move
	for _, u := range batch {
		for i := range u.Files {
			file := &u.Files[i]
			if asked = append(asked, file.Name); file.IsSample() {
				private = append(private, files.Move{File: file.File, Name: file.Name})
			} else {
				wishes = append(wishes, &file.Placement)
			}
		}
	}
	if err := c.Placer.Place(ctx, wishes); err != nil {
		return err
	}
	if err := c.Store.Publish(ctx, private); err != nil {
		return err
	}
	for _, u := range batch {
		for _, file := range u.Files {
			record(&u.Result, file, file.Name != asked[0])
			asked = asked[1:]
		}
	}
	return nil
}

// record adds a published file to a result, in place of whatever had its slot or its name.
func record(result *frontier.Result, file work.File, renamed bool) {
	if renamed && file.Row != nil {
		result.Clash = true
	}
	if file.Output.Slot == policy.OriginalSlot {
		result.Path = file.Name
		return
	}
	file.Output.Path = file.Name
	result.Outputs = append(slices.DeleteFunc(slices.Clone(result.Outputs), func(old frontier.Output) bool {
		return old.Slot == file.Output.Slot || old.Path == file.Name
	}), file.Output)
}
