package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/storage/frontier"
)

// hookedDB calls before ahead of each write, which fails if it does.
type hookedDB struct {
	frontier.DB
	before func() error
}

func (db *hookedDB) Write(ctx context.Context, fn func(frontier.Tx) error) error {
	if db.before != nil {
		if err := db.before(); err != nil {
			return err
		}
	}
	return db.DB.Write(ctx, fn)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns an inbox, its database, and a function that counts the links stored.
func open(t *testing.T) (*inbox.Inbox, *hookedDB, func() int64) {
	sqlite, err := frontier.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "state.db"))
	must(t, err)
	db := &hookedDB{DB: sqlite}
	f, err := frontier.Open(t.Context(), db)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return inbox.New(f), db, func() int64 {
		tally, err := f.Tally(t.Context())
		must(t, err)
		return tally.Open()
	}
}

func links(from, to int) (batch frontier.Additions) {
	for i := from; i < to; i++ {
		batch.Links = append(batch.Links, frontier.Link{URL: fmt.Sprint("http://a/", i), Host: "a", State: frontier.Pending})
	}
	return batch
}

func TestFullInboxIsWrittenByWhoeverFillsIt(t *testing.T) {
	box, _, stored := open(t)
	must(t, box.Put(t.Context(), links(0, 10)))
	few := stored()
	must(t, box.Put(t.Context(), links(10, 3000)))
	if many := stored(); few != 0 || many != 3000 {
		t.Errorf("stored %d of a few links, and %d of 3000", few, many)
	}
}

func TestStoppingLosesNoLink(t *testing.T) {
	box, db, stored := open(t)
	ctx, stop := context.WithCancel(t.Context())
	writing := make(chan struct{})
	db.before = func() error {
		stop()
		close(writing)
		return nil
	}
	done := make(chan error)
	go func() { done <- box.Run(ctx, 0) }()
	must(t, box.Put(ctx, links(0, 3)))
	<-writing
	must(t, box.Flush(ctx)) // it has nothing to write, but must wait for the write under way
	if n := stored(); n != 3 {
		t.Errorf("stored %d links, want 3", n)
	}
	must(t, <-done)
}

// A page must never be committed after its links were lost.
func TestNothingFollowsAFailedWrite(t *testing.T) {
	box, db, stored := open(t)
	broken := errors.New("broken")
	db.before = func() error { return broken }
	must(t, box.Put(t.Context(), links(0, 1)))
	first := box.Flush(t.Context())
	db.before = nil
	must(t, box.Put(t.Context(), links(1, 2)))
	if second := box.Flush(t.Context()); !errors.Is(first, broken) || !errors.Is(second, broken) || stored() != 0 {
		t.Errorf("got %v, then %v, and stored %d links", first, second, stored())
	}
}
