package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

var errBroken = errors.New("broken")

// outputs is a store and an archive, of which the one named broken fails.
type outputs struct {
	files.Store
	broken   string
	archived int64
}

func (o *outputs) Publish(ctx context.Context, moves []files.Move) error {
	if o.broken == "store" {
		return errBroken
	}
	return o.Store.Publish(ctx, moves)
}

func (o *outputs) Add(_ context.Context, exchanges iter.Seq2[io.Reader, error]) (map[string]int64, error) {
	if o.broken == "archive" {
		return nil, errBroken
	}
	for exchange, err := range exchanges {
		if err != nil {
			return nil, err
		}
		n, _ := io.Copy(io.Discard, exchange)
		o.archived += n
	}
	return map[string]int64{"warc": o.archived}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trace is what a commit has left behind.
type trace struct {
	Done, Links, Archived int64
	Path                  string
	Batches               []int
}

// run commits three pages, each with a link, a file and a record, two to a batch.
func run(t *testing.T, broken string) (left trace, failure error) {
	ctx, dir := t.Context(), t.TempDir()
	db, err := frontier.OpenSQLite(ctx, filepath.Join(dir, "state.db"))
	must(t, err)
	f, err := frontier.Open(ctx, db)
	must(t, err)
	defer f.Close()
	folder, err := files.NewFolder(dir)
	must(t, err)
	spool, err := files.NewSpool(filepath.Join(dir, "staged"))
	must(t, err)
	out, box, tasks := &outputs{Store: folder, broken: broken}, inbox.New(f), make(chan *task.Task, 3)
	link := func(host string, i int) frontier.Additions {
		return frontier.Additions{
			Links: []frontier.Link{{URL: fmt.Sprint("http://", host, "/", i), Host: host, State: frontier.Pending}},
		}
	}
	for i := range cap(tasks) {
		must(t, f.Add(ctx, link("a", i)))
		taken, err := f.Take(ctx, []frontier.QueueRange{{Host: "a", Count: 1}})
		must(t, errors.Join(err, box.Put(ctx, link("b", i))))
		staged, err := spool.Bytes([]byte("body"))
		must(t, err)
		placement := files.Placement{File: staged, Name: fmt.Sprint("files/", i), Owner: taken[0].URL}
		done := &task.Task{
			Entry: *taken[0], Requested: weburl.Trusted(taken[0].URL), Records: []part.Record{{Data: []byte("record")}},
			Files: []part.File{{Placement: placement, Output: frontier.Output{ID: frontier.OriginalID}}},
		}
		done.State = frontier.Done
		tasks <- done
	}
	close(tasks)
	failure = (&committer{
		keeper:   previous.Keeper{Output: files.Output{Store: folder}},
		frontier: f, output: files.Output{Store: out, Placer: files.NewPlacer(out, f)}, archives: []part.Archive{out},
		batchSize: 2, taken: func() int { return 0 }, flush: box.Flush,
		committed: func(_ context.Context, batch []*task.Task, _ []frontier.Completion) error {
			left.Batches = append(left.Batches, len(batch))
			return nil
		},
	}).run(ctx, tasks)

	tally, errTally := f.Tally(ctx)
	lengths, errLengths := f.Lengths(ctx)
	record, _, errFind := f.Find(ctx, "http://a/0")
	must(t, errors.Join(errTally, errLengths, errFind))
	left.Done, left.Links = tally[frontier.Done], tally[frontier.Pending]
	left.Archived, left.Path = lengths["warc"], record.Result.Path
	return left, failure
}

func TestEverythingIsCommittedInBoundedBatches(t *testing.T) {
	left, err := run(t, "")
	must(t, err)
	want := trace{Done: 3, Links: 3, Archived: 3 * int64(len("record")), Path: "files/0", Batches: left.Batches}
	if diff := cmp.Diff(want, left); diff != "" || len(left.Batches) < 2 {
		t.Errorf("in batches of %v (-want +got):\n%s", left.Batches, diff)
	}
}

func TestNothingEndsBeforeItsOutputsAreDurable(t *testing.T) {
	for _, broken := range []string{"archive", "store"} {
		left, err := run(t, broken)
		if diff := cmp.Diff(trace{Links: 3}, left); diff != "" || !errors.Is(err, errBroken) {
			t.Errorf("with a broken %s: %v (-want +got):\n%s", broken, err, diff)
		}
	}
}
