// Package files puts a job's files into its output folder: under safe names that
// follow from their URLs, whole or not at all, and never over a file that the job
// did not write.
//
// A file is first written to a [Spool]. A [Placer] then finds it a name and moves
// it into a [Store].
//
// It is not for import by other modules.
package files

import (
	"context"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

// Store is where outputs end up. Names are relative and use forward slashes.
type Store interface {
	// Stat describes what is under a name. Its error wraps fs.ErrNotExist if nothing is.
	Stat(ctx context.Context, name string) (fs.FileInfo, error)
	// Local returns the path of a file with the named file's content, to be read
	// until release is called.
	Local(ctx context.Context, name string) (path string, release func(), err error)
	// Publish gives each staged file its name, replacing what was there. A name holds
	// its old content or the new, whole; when Publish returns, that outlasts a power cut.
	Publish(ctx context.Context, moves []Move) error
	// Remove deletes a file. One that is not there is no error.
	Remove(ctx context.Context, name string) error
}

// Remote is a Store in which each call waits for a round trip, so that several are best made at once.
type Remote interface {
	Store
	// Parallelism is how many calls may be made at once.
	Parallelism() int
}

// ForEach calls ask for 0 to n-1, side by side if store is remote.
func ForEach(store Store, n int, ask func(i int) error) (err error) {
	remote, ok := store.(Remote)
	if !ok {
		for i := 0; i < n && err == nil; i++ {
			err = ask(i)
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(remote.Parallelism())
	for i := range n {
		group.Go(func() error { return ask(i) })
	}
	return group.Wait()
}

// Move is a staged file with its final name.
type Move struct {
	File Staged
	Name string
}
