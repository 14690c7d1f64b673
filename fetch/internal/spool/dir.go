// Package spool keeps downloads in files that a later attempt, or a later process, can continue.
//
// A file is a row of equal pieces, each filled from its start by one writer at a time. A record beside it holds
// every piece's length and checksum. Nothing is synced on the way: the checksums tell which bytes outlived a power cut.
package spool

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crawl/fetch/inuse"
)

const (
	dataSuffix   = ".part"
	recordSuffix = ".resume"
)

// Dir is a folder of downloads. It is safe for concurrent use.
type Dir struct {
	path    string
	minFree int64
	credit  atomic.Int64 // bytes that may arrive before the next look at the free space

	mu       sync.Mutex
	recorded map[string]bool // names with a record, so that other URLs cost no system call
	held     map[string]bool // names that a File is using
}

// Open creates the folder if need be and finds the downloads in it.
func Open(path string, minFree int64) (*Dir, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, minFree: minFree, recorded: map[string]bool{}, held: map[string]bool{}}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok {
			d.recorded[name] = true
		}
	}
	return d, nil
}

func nameOf(url string) string {
	sum := sha256.Sum256([]byte(url))
	return hex.EncodeToString(sum[:16])
}

// holdRecorded takes the URL's name if it has a record and is not in use.
func (d *Dir) holdRecorded(url string) *File {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.recorded) == 0 {
		return nil
	}
	name := nameOf(url)
	if !d.recorded[name] || d.held[name] {
		return nil
	}
	d.held[name] = true
	return &File{dir: d, name: name, recorded: true}
}

// Find returns what earlier attempts left of the URL, checked against its record, or nil. The caller ends its use of
// the File with Keep or Remove.
func (d *Dir) Find(ctx context.Context, url string) (*File, error) {
	f := d.holdRecorded(url)
	if f == nil {
		return nil, nil
	}
	if err := f.load(ctx); err != nil {
		defer f.release()
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// New returns a File for the URL, which Start makes ready for writing.
func (d *Dir) New(url string) *File {
	f := &File{dir: d, name: nameOf(url)}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.held[f.name] {
		f.name, f.spare = rand.Text(), true
	}
	d.held[f.name] = true
	f.recorded = d.recorded[f.name]
	f.reset(Source{Total: -1})
	return f
}

// Forget removes what is left of the URL, unless it is in use.
func (d *Dir) Forget(url string) error {
	if f := d.holdRecorded(url); f != nil {
		return f.Remove()
	}
	return nil
}

func (d *Dir) join(name, suffix string) string { return filepath.Join(d.path, name+suffix) }

func removeIfThere(path string) error {
	if err := inuse.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
