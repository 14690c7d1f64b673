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

// Finish makes it the first of the submitter's sinks.
func (r *orphanCleaner) Finish(ctx context.Context, _ *part.RunEnd) error { return r.clear(ctx) }

// clear removes those that this machine can see, and keeps their reports of crashes. Files
// are published from there, so a frozen worker has none to put over its successor's.
func (r *orphanCleaner) clear(ctx context.Context) error {
	parent, prefix := filepath.Dir(r.Dir), scratchPrefix(r.address, r.Frontier.Job())+workerFolder
	entries, _ := os.ReadDir(parent) // read first: a worker joins before it makes its folder
	workers, err := r.Frontier.Workers(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), prefix)
		if !ok {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if err := r.keepReport(ctx, dir); err != nil {
			return err
		}
		number, _, _ := strings.Cut(rest, "-")
		isOwner := func(w frontier.Worker) bool { return strconv.FormatInt(w.ID, 10) == number }
		if !slices.ContainsFunc(workers, isOwner) {
			_ = os.RemoveAll(dir) // one that has just woken may be writing there
		}
	}
	note, err := r.Frontier.Note(ctx, crashesNote) // read last: others may be clearing too
	r.crashed.Store(new(strings.Fields(note)))
	return err
}

// keepReport moves to the output the report in a worker's folder, if an image has crashed it.
func (r *orphanCleaner) keepReport(ctx context.Context, dir string) error {
	digest, report := crashes.Latest(dir)
	if digest == "" {
		return nil
	}
	staged, err := r.Output.Spool.Bytes(report)
	if err == nil {
		err = r.Output.Store.Publish(ctx, []files.Move{{File: staged, Name: crashReportName(digest)}})
	}
	if err != nil {
		return err
	}
	return r.Frontier.EditNote(ctx, crashesNote, func(note string) string {
		return strings.ReplaceAll(note, digest+"\n", "") + digest + "\n"
	})
}

func crashReportName(digest string) string { return state.Folder + "/" + crashes.Name(digest) }

// crashReport returns the address of the report of the crash that an image caused, or "".
// It knows those that the latest call to clear found.
func (r *orphanCleaner) crashReport(ctx context.Context, digest string) string {
	if !slices.Contains(*r.crashed.Load(), digest) {
		return ""
	}
	name := crashReportName(digest)
	if _, err := r.Output.Store.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) {
		return "" // the user wants it tried again
	}
	return strings.TrimSuffix(r.address, "/") + "/" + name
}
