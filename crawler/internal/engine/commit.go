package engine

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	// commitInterval is the longest that a finished task waits for its batch to be taken.
	commitInterval = 250 * time.Millisecond
	// enoughForBatch is the size at which a batch is taken without waiting. A larger one is
	// no cheaper unless the disk is slow to flush, and then it grows by itself.
	enoughForBatch = 512
	// batchWeight bounds the memory that a batch holds.
	batchWeight = 16 << 20
)

// committer makes the pipeline's work durable, a batch at a time. Nothing else publishes a
// URL's files or marks it as ended, and it does so in an order that lets a kill at any
// moment cost only the work not yet committed:
//
//  1. The links found so far go to the frontier.
//  2. Records are appended to the archive.
//  3. Files are flushed and their names recorded. Those that they replace are backed up, and
//     they are renamed into place.
//  4. States, items and the lengths of the archive's files are stored together.
type committer struct {
	frontier *frontier.Frontier
	output   files.Output
	keeper   previous.Keeper
	archives []part.Archive
	// batchSize bounds the tasks in a batch. At most two batches are held.
	batchSize int
	// taken counts the URLs that have been taken from the frontier and not committed.
	taken func() int
	// flush stores what tasks have found and must outlast them: their links, and which patterns matched.
	flush func(context.Context) error
	// committed hears of each batch. While it runs, the next one is not committed.
	committed func(context.Context, []*task.Task, []frontier.Completion) error
}

// run commits what arrives until tasks is closed. The next batch gathers while one is being committed.
func (c *committer) run(ctx context.Context, tasks <-chan *task.Task) error {
	var (
		batch      []*task.Task
		weight     int64
		due        bool
		committing chan error // nil while no batch is being committed
	)
	timer := time.NewTimer(commitInterval)
	defer timer.Stop()
	for tasks != nil || len(batch) > 0 || committing != nil {
		full := len(batch) >= c.batchSize || weight >= batchWeight
		ready := due || full || len(batch) >= enoughForBatch || tasks == nil
		// When the batch holds every URL that is out, there is no more to wait for.
		if committing == nil && len(batch) > 0 && (ready || len(batch) >= c.taken()) {
			committing = make(chan error, 1)
			go func(batch []*task.Task, done chan<- error) { done <- c.commit(ctx, batch) }(batch, committing)
			batch, weight, due, full = nil, 0, false, false
		}
		arrivals := tasks
		if full {
			arrivals = nil
		}
		select {
		case t, open := <-arrivals:
			if !open {
				tasks = nil
				continue
			}
			if len(batch) == 0 {
				due = false
				timer.Reset(commitInterval)
			}
			batch, weight = append(batch, t), weight+t.Weight()
		case <-timer.C:
			due = true
		case err := <-committing:
			if err != nil {
				return err
			}
			committing = nil
		}
	}
	return nil
}

func (c *committer) commit(ctx context.Context, batch []*task.Task) error {
	if err := c.flush(ctx); err != nil {
		return err
	}
	lengths, err := c.archive(ctx, batch)
	if err != nil {
		return err
	}
	if err := c.publish(ctx, batch); err != nil {
		return err
	}
	completions := make([]frontier.Completion, len(batch))
	for i, t := range batch {
		completions[i] = completionOf(t)
	}
	if err := c.frontier.Commit(ctx, completions, lengths); err != nil {
		return err
	}
	return c.committed(ctx, batch, completions)
}

func completionOf(t *task.Task) frontier.Completion {
	if t.State == frontier.Done && len(t.Fetch.Failures) == 0 || t.State == frontier.Redirected {
		t.Fetch = frontier.FetchState{}
	}
	if !t.State.Open() {
		t.Host, t.Fetch.NextURL = t.Requested.Host(), ""
	}
	return frontier.Completion{
		Entry: &t.Entry, Due: t.Due, SavedLinks: t.EncodedLinks, Items: t.Items, ReplaceItems: t.ReplaceItems,
	}
}

func (c *committer) archive(ctx context.Context, batch []*task.Task) (lengths map[string]int64, err error) {
	var records []part.Record
	for _, t := range batch {
		records = append(records, t.Records...)
	}
	if len(records) == 0 {
		return nil, nil
	}
	return c.archives[0].Add(ctx, func(yield func(io.Reader, error) bool) {
		for _, record := range records {
			if !yieldRecord(record, yield) {
				return
			}
		}
	})
}

func yieldRecord(record part.Record, yield func(io.Reader, error) bool) bool {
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
func (c *committer) publish(ctx context.Context, batch []*task.Task) error {
	var placements []*files.Placement
	var internal []files.Move
	for _, t := range batch {
		for i := range t.Files {
			file := &t.Files[i]
			file.Output.Path = file.Name
			if state.IsInternal(file.Name) {
				internal = append(internal, files.Move{File: file.File, Name: file.Name})
			} else {
				placements = append(placements, &file.Placement)
			}
		}
	}
	backUp, err := c.beginReplacing(ctx, batch)
	if err != nil {
		return err
	}
	if err := c.output.Placer.PlaceOver(ctx, placements, backUp); err != nil {
		return err
	}
	if err := c.output.Store.Publish(ctx, internal); err != nil {
		return err
	}
	for _, t := range batch {
		recordFiles(t)
	}
	return nil
}

// recordFiles adds a task's published files to its result, under the names that they were given.
func recordFiles(t *task.Task) {
	if len(t.Files) == 0 {
		return
	}
	outputs := make([]frontier.Output, len(t.Files))
	for i, file := range t.Files {
		t.Result.Clash = t.Result.Clash || file.NamedByUser && file.Name != file.Output.Path
		outputs[i] = file.Output
		outputs[i].Path = file.Name
	}
	t.Result.SetOutputs(outputs)
}

// beginReplacing records which committed files a batch replaces, and returns the function that backs those up.
func (c *committer) beginReplacing(ctx context.Context, batch []*task.Task) (backUp files.BeforeReplace, err error) {
	var replacements []frontier.Replacement
	for _, t := range batch {
		replacements = append(replacements, t.Replacements()...)
	}
	committed := map[string]bool{}
	for _, r := range replacements {
		committed[r.Path] = true
	}
	if len(replacements) > 0 {
		err = c.frontier.BeginReplacing(ctx, replacements)
	}
	return func(ctx context.Context, names []string) error {
		return c.keeper.BackUp(ctx, slices.DeleteFunc(names, func(name string) bool { return !committed[name] }))
	}, err
}

// flush stores the links that tasks have found, and which patterns have matched.
func (e *Engine) flush(ctx context.Context) error {
	if err := e.inbox.Flush(ctx); err != nil {
		return err
	}
	return e.Env.Policy.Matches.Save(ctx, e.Env.Frontier)
}

// committed logs a batch that is now durable, and shows it to the sinks that take batches.
func (e *Engine) committed(ctx context.Context, batch []*task.Task, completions []frontier.Completion) error {
	e.Dispatcher.Committed(len(batch))
	e.counts.committing.Add(-int64(len(batch)))
	for _, t := range batch {
		t.ReleaseFiles()
		e.log(t)
		if !t.State.Open() {
			e.counts.ended.Add(1)
		}
	}
	for _, sink := range part.Only[part.BatchSink](e.Parts.Sinks) {
		if err := sink.Committed(ctx, completions); err != nil {
			return err
		}
	}
	return nil
}
