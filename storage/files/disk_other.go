//go:build !linux

package files

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/crawl/fetch/inuse"
)

// Flush makes the given files and folders outlast a power cut.
func Flush(root string, paths []string) error {
	var group errgroup.Group
	group.SetLimit(16) // flushes that overlap share the disk's waits
	for _, path := range paths {
		group.Go(func() error {
			return inuse.Retry(func() error { return flushOne(path) })
		})
	}
	if err := group.Wait(); err != nil || len(paths) == 0 {
		return err
	}
	return flushDrive(root)
}

func flushOne(path string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		// Windows flushes only what is open for writing, which a folder cannot be.
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return err
		}
		mode = os.O_RDWR
	}
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(flushFile(file), file.Close())
}

// mover renames files.
type mover struct{}

func (*mover) rename(from, to string) error { return inuse.Rename(from, to) }
func (*mover) close()                       {}

func absent(n int, _ func(i int) string) []bool { return make([]bool, n) }

func writeFile(_ *os.File, path string, data []byte, modified time.Time) error {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return err
	}
	return Staged{Path: path}.SetTime(modified)
}
