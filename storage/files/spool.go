package files

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/crawl/fetch/inuse"
)

// Staged is a whole file that has no name in the output yet.
type Staged struct {
	Path string
	Size int64
}

// Discard deletes the file, unless it has been published.
func (s Staged) Discard() { _ = os.Remove(s.Path) }

// SetTime gives the file the time at which its content last changed, if that is known.
func (s Staged) SetTime(modified time.Time) error {
	if modified.IsZero() {
		return nil
	}
	return inuse.Retry(func() error { return os.Chtimes(s.Path, time.Time{}, modified) })
}

// Spool is a folder of staged files. It is safe for concurrent use.
type Spool struct {
	dir  string
	open *os.File // dir
	last atomic.Int64
}

// NewSpool makes dir an empty folder, dropping whatever an earlier run staged there.
func NewSpool(dir string) (*Spool, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	open, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Spool{dir: dir, open: open}, nil
}

// Close deletes the folder and the files that were not published.
func (s *Spool) Close() error { return errors.Join(s.open.Close(), os.RemoveAll(s.dir)) }

func (s *Spool) next() string {
	return s.dir + string(filepath.Separator) + strconv.FormatInt(s.last.Add(1), 36)
}

// Bytes stages a file that holds data.
func (s *Spool) Bytes(data []byte) (Staged, error) { return s.Dated(data, time.Time{}) }

// Dated is Bytes and [Staged.SetTime] in one, which is quicker.
func (s *Spool) Dated(data []byte, modified time.Time) (Staged, error) {
	staged := Staged{Path: s.next(), Size: int64(len(data))}
	err := writeFile(s.open, staged.Path, data, modified)
	if err != nil {
		staged.Discard()
	}
	return staged, err
}

// Write stages a file that holds what write writes.
func (s *Spool) Write(write func(io.Writer) error) (Staged, error) {
	staged := Staged{Path: s.next()}
	file, err := os.Create(staged.Path)
	if err != nil {
		return staged, err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	err = write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		staged.Size, err = file.Seek(0, io.SeekCurrent)
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		staged.Discard()
	}
	return staged, err
}

// Copy stages a copy of the file at path.
func (s *Spool) Copy(path string) (Staged, error) {
	return s.Write(func(w io.Writer) error { return copyFile(w, path) })
}

// Adopt moves the file at path, which is on the same file system, into the spool.
func (s *Spool) Adopt(path string, size int64) (Staged, error) {
	staged := Staged{Path: s.next(), Size: size}
	return staged, inuse.Rename(path, staged.Path)
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func digest(path string) (string, error) {
	hash := sha256.New()
	err := copyFile(hash, path)
	return string(hash.Sum(nil)), err
}

// Link gives a staged file a second name in the spool, which stays when the first is
// published. Not every file system can.
func (s *Spool) Link(file Staged) (Staged, error) {
	link := Staged{Path: s.next(), Size: file.Size}
	return link, os.Link(file.Path, link.Path)
}
