package cluster

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/crawl/crawler/internal/crashes"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// crashesNote holds the digests of the images that have crashed a worker, one to a line.
const crashesNote = "crashes"

// orphanCleaner deals with the scratch folders that a cluster's dead and evicted workers have left.
type orphanCleaner struct {
	*state.State
	address string // of the output
	crashed atomic.Pointer[[]string]
}

// Finish implements [part.Sink], so that the submitter cleans up before it writes the job's files.
func (c *orphanCleaner) Finish(ctx context.Context, _ *part.RunEnd) error { return c.clear(ctx) }

// clear removes the folders that this machine can see, and keeps the crash reports in them. A worker publishes files
// from its folder, so one that wakes up after its eviction cannot overwrite what its successor has published.
func (c *orphanCleaner) clear(ctx context.Context) error {
	parent, prefix := filepath.Dir(c.Dir), scratchPrefix(c.address, c.Frontier.Job())+workerFolder
	entries, _ := os.ReadDir(parent) // read first: a worker joins before it makes its folder
	workers, err := c.Frontier.Workers(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), prefix)
		if !ok {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if err := c.keepReport(ctx, dir); err != nil {
			return err
		}
		number, _, _ := strings.Cut(rest, "-")
		isOwner := func(w frontier.Worker) bool { return strconv.FormatInt(w.ID, 10) == number }
		if !slices.ContainsFunc(workers, isOwner) {
			_ = os.RemoveAll(dir) // it fails if the worker has just woken and is writing there
		}
	}
	note, err := c.Frontier.Note(ctx, crashesNote) // read last: others may be clearing too
	c.crashed.Store(new(strings.Fields(note)))
	return err
}

// keepReport copies a worker's crash report to the output, if an image has crashed that worker.
func (c *orphanCleaner) keepReport(ctx context.Context, dir string) error {
	digest, report := crashes.Latest(dir)
	if digest == "" {
		return nil
	}
	staged, err := c.Output.Spool.Bytes(report)
	if err == nil {
		err = c.Output.Store.Publish(ctx, []files.Move{{File: staged, Name: crashReportName(digest)}})
	}
	if err != nil {
		return err
	}
	return c.Frontier.EditNote(ctx, crashesNote, func(note string) string {
		return strings.ReplaceAll(note, digest+"\n", "") + digest + "\n"
	})
}

func crashReportName(digest string) string { return state.Folder + "/" + crashes.Name(digest) }

// crashReport returns the address of the report of the crash that an image caused, or "".
// It knows only the crashes that the latest call to clear found.
func (c *orphanCleaner) crashReport(ctx context.Context, digest string) string {
	if !slices.Contains(*c.crashed.Load(), digest) {
		return ""
	}
	name := crashReportName(digest)
	if _, err := c.Output.Store.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) {
		return "" // the user wants it tried again
	}
	return strings.TrimSuffix(c.address, "/") + "/" + name
}
