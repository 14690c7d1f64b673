// Package inuse waits for files that another program holds open. On Windows such a file cannot be renamed, replaced,
// removed or written, and virus scanners and search indexers open each new file for a moment.
// It is not for import by other programs.
package inuse

import (
	"fmt"
	"os"
	"time"
)

const (
	// maxWait is long enough for a scanner to read a large shard.
	maxWait  = 30 * time.Second
	maxPause = 500 * time.Millisecond
)

// Rename is [os.Rename] under [Retry].
func Rename(from, to string) error { return Retry(func() error { return os.Rename(from, to) }) }

// Remove is [os.Remove] under [Retry].
func Remove(name string) error { return Retry(func() error { return os.Remove(name) }) }

// Retry repeats an operation for as long as it fails because a file is in use, up to 30 seconds.
// On other systems than Windows it calls the operation once.
func Retry(operation func() error) error { return retry(operation, isInUse) }

func retry(operation func() error, isInUse func(error) bool) error {
	var waited time.Duration
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		err := operation()
		if err == nil || !isInUse(err) {
			return err
		}
		if waited >= maxWait {
			return fmt.Errorf("%w (close the program that has the file open, and try again)", err)
		}
		time.Sleep(pause)
		waited += pause
	}
}
