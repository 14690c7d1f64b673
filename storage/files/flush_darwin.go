package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// flushFile sends a file's data to the drive. File.Sync would also empty the drive's cache, which takes milliseconds
// and is needed only once for all files.
func flushFile(file *os.File) error {
	for {
		err := unix.Fsync(int(file.Fd()))
		if !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fsync", err)
		}
	}
}

// flushDrive empties the cache of the drive that holds root.
func flushDrive(root string) error {
	folder, err := os.Open(root)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
