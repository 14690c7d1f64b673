package warc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
)

// DefaultMaxSize is the file size that the WARC standard recommends.
const DefaultMaxSize = 1_000_000_000

const namePattern = "crawl-%05d.warc.gz"

// FileName returns the name of an archive's file number n, counted from 0.
func FileName(n int) string { return fmt.Sprintf(namePattern, n) }

func fileNumber(name string) (n int, ok bool) {
	_, err := fmt.Sscanf(name, namePattern, &n)
	return n, err == nil && n >= 0 && FileName(n) == name
}

// Archive is a folder of WARC files that grow by whole exchanges. It is not
// safe for concurrent use.
type Archive struct {
	dir     string
	maxSize int64
	lengths map[string]int64
	number  int      // of the file being written, or the next one to try
	file    *os.File // nil until there is something to write
}

// Open continues the archive in dir from committed, an earlier result of
// [Archive.Lengths]: it cuts each file back to its length and removes the files
// that were begun later. A file is full at maxSize bytes; 0 means DefaultMaxSize.
func Open(dir string, maxSize int64, committed map[string]int64) (*Archive, error) {
	if maxSize <= 0 {
		maxSize = DefaultMaxSize
	}
	a := &Archive{dir: dir, maxSize: maxSize, lengths: map[string]int64{}}
	for name, length := range committed {
		if n, ok := fileNumber(name); ok && length > 0 {
			a.lengths[name], a.number = length, max(a.number, n)
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if _, ok := fileNumber(entry.Name()); ok && entry.Type().IsRegular() {
			if err := a.rollBack(entry); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

func (a *Archive) rollBack(entry fs.DirEntry) error {
	path := filepath.Join(a.dir, entry.Name())
	info, err := entry.Info()
	if err != nil {
		return err
	}
	length, committed := a.lengths[entry.Name()]
	switch {
	case !committed && (info.Size() == 0 || startsAsOurs(path)):
		return os.Remove(path)
	case info.Size() < length:
		return fmt.Errorf("%s has %d bytes, but the job wrote %d: restore the file or move it away",
			path, info.Size(), length)
	case committed && info.Size() > length:
		return os.Truncate(path, length)
	}
	return nil
}

// startsAsOurs reports whether a file opens with the warcinfo record that an
// Archive gives a file of that name.
func startsAsOurs(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	zr, err := gzip.NewReader(f)
	if err != nil {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(zr, 1024)) // A torn end does not matter.
	return bytes.Contains(start, []byte("WARC-Filename: "+filepath.Base(path))) &&
		bytes.Contains(start, []byte(softwareField))
}

// Append adds what [Encoder.Encode] wrote, all to one file. After an error the archive
// is as it was.
func (a *Archive) Append(records io.Reader) error {
	for a.file == nil || a.lengths[FileName(a.number)] >= a.maxSize {
		if err := a.advance(); err != nil {
			return err
		}
	}
	name := FileName(a.number)
	length := a.lengths[name]
	var start bytes.Buffer
	if length == 0 {
		if err := EncodeInfo(&start, name, time.Now()); err != nil {
			return err
		}
	}
	n, err := io.Copy(io.NewOffsetWriter(a.file, length), io.MultiReader(&start, records))
	if err != nil {
		return errors.Join(fmt.Errorf("append to %s: %w", name, err), a.file.Truncate(length))
	}
	a.lengths[name] = length + n
	return nil
}

// Add appends exchanges and makes them durable. It returns the lengths to commit.
func (a *Archive) Add(_ context.Context, exchanges iter.Seq2[io.Reader, error]) (lengths map[string]int64, err error) {
	for exchange, err := range exchanges {
		if err == nil {
			err = a.Append(exchange)
		}
		if err != nil {
			return nil, err
		}
	}
	return a.Lengths(), a.Sync()
}

// advance takes one step towards an open file with room. It passes over a name
// that another program's file holds, and over a file of ours that was moved away.
func (a *Archive) advance() error {
	name := FileName(a.number)
	if a.lengths[name] >= a.maxSize {
		a.number++
		return a.Close()
	}
	if err := os.MkdirAll(a.dir, 0o777); err != nil {
		return err
	}
	flags, unavailable := os.O_WRONLY, fs.ErrNotExist
	if a.lengths[name] == 0 {
		flags, unavailable = os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.ErrExist
	}
	file, err := os.OpenFile(filepath.Join(a.dir, name), flags, 0o666)
	if errors.Is(err, unavailable) {
		a.number++
		return nil
	}
	a.file = file
	return err
}

// Lengths returns the length of each file by name. Commit it once the files
// are durable, by [Archive.Sync] or a sync of their file system.
func (a *Archive) Lengths() map[string]int64 { return maps.Clone(a.lengths) }

// Sync makes all appended records durable.
func (a *Archive) Sync() error {
	if a.file == nil {
		return nil
	}
	return a.file.Sync()
}

// Close syncs and closes the file being written.
func (a *Archive) Close() error {
	if a.file == nil {
		return nil
	}
	file := a.file
	a.file = nil
	return errors.Join(file.Sync(), file.Close())
}
