// Package state opens what a job keeps between runs: its frontier and its output folder.
package state

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
	"example.com/crawl/storage/s3"
)

// Names in the output folder.
const (
	// Folder is the job's own, for what only the program reads.
	Folder = ".crawl"
	// DatabaseFile is the frontier of a job that one process runs.
	DatabaseFile = Folder + "/state.db"
	// SharedMarker stands in its place in an output that many processes share. It holds the job's ID.
	SharedMarker = Folder + "/cluster"
	ReportFile   = "report.html"
	// PreviousFolder holds what a refresh, a prune or a corrected row has replaced or removed.
	PreviousFolder = "previous"
)

// bucketStates holds the states of the jobs on S3 that name no folder for theirs.
const bucketStates = "crawl-state"

// Access says what a job's state is opened for.
type Access uint8

// The kinds of access.
const (
	// Read takes no lock and leaves the output unopened.
	Read Access = iota
	// Write is for a job that exists, and Create for one that need not.
	Write
	Create
)

// State is a job's frontier and output, as this process has them.
type State struct {
	Frontier *frontier.Frontier
	Output   files.Output
	// Dir is a local folder for the files that only this process reads.
	Dir string
	// CanAppend is set if the output is a local folder that no other process writes to.
	CanAppend bool
	// OwnsFrontier is set if no other machine writes to the frontier, so that it may name local files to be read.
	OwnsFrontier bool

	closers []func() error
}

// OnClose has Release call a function, before those that were given earlier.
func (s *State) OnClose(closer func() error) { s.closers = append(s.closers, closer) }

// Release closes all that the state holds. It is not named Close, since a part that embeds a State would
// then be an [io.Closer], and the engine would close the state with it.
func (s *State) Release() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// PartialDir returns the folder of the downloads that have begun and not ended.
func (s *State) PartialDir() string { return filepath.Join(s.Dir, "partial") }

func (s *State) stagedDir() string { return filepath.Join(s.Dir, "staged") }

// UseStore opens the output in store. The state must have its Frontier and its Dir.
func (s *State) UseStore(store files.Store) error {
	spool, err := files.NewSpool(s.stagedDir())
	if err != nil {
		return CannotWrite(filepath.Dir(s.Dir), err)
	}
	s.Output = files.Output{Store: store, Spool: spool, Placer: files.NewPlacer(store, s.Frontier)}
	s.OnClose(spool.Close)
	return nil
}

// Dir returns the folder in which a job that one process runs keeps its state.
func Dir(p *configs.Profile) string {
	if !InBucket(p.Output) {
		return filepath.Join(p.Output, Folder)
	}
	bucket, prefix := s3.Split(p.Output)
	return filepath.Join(cmp.Or(p.State, filepath.Join(bucketStates, bucket, prefix)), Folder)
}

// InBucket reports whether an output is on S3.
func InBucket(output string) bool { return strings.HasPrefix(output, s3.Scheme) }

// Address returns an output in the form that means the same from anywhere.
func Address(output string) (string, error) {
	if !InBucket(output) {
		return filepath.Abs(output)
	}
	bucket, prefix := s3.Split(output)
	return strings.TrimSuffix(s3.Scheme+bucket+"/"+prefix, "/"), nil
}

// IsInternal reports whether a name in the output is in the job's own folder.
func IsInternal(name string) bool { return strings.HasPrefix(name, Folder+"/") }

// IsReserved reports whether a name in the output is one that only the job itself may write.
func IsReserved(name string) bool {
	first, _, _ := strings.Cut(strings.ToLower(name), "/")
	return first == Folder || first == manifest.Name || first == ReportFile || first == PreviousFolder
}

// CannotWrite returns the error for a folder that refuses a write. It drops the operation and the path from err.
func CannotWrite(folder string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write to the output folder %s: %w", folder, err)
}
