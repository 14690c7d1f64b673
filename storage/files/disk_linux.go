package files

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Flush makes the given files and folders, all on root's file system, outlast a
// power cut. One syncfs costs about as much as one fsync, however many they are.
func Flush(root string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	folder, err := os.Open(root)
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}

// rename is os.Rename without its look at the target, which the Placer has taken.
func rename(from, to string) error {
	if err := unix.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// writeFile is os.WriteFile and SetTime on a bare descriptor. An os.File takes more
// calls to set up than a small file takes to write, and a path is looked up again.
func writeFile(path string, data []byte, modified time.Time) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_CLOEXEC, 0o666)
	if errors.Is(err, unix.EINTR) {
		return writeFile(path, data, modified)
	} else if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	if err := cmp.Or(writeAll(fd, data), setTime(fd, modified), unix.Close(fd)); err != nil {
		return &os.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		switch n, err := unix.Write(fd, data); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return io.ErrShortWrite
		default:
			data = data[n:]
		}
	}
	return nil
}

// setTime is futimens, which Linux spells as utimensat without a path.
func setTime(fd int, modified time.Time) error {
	stamp, err := unix.TimeToTimespec(modified)
	if modified.IsZero() || err != nil {
		return nil //nolint:nilerr // a date that the system cannot hold is as good as none
	}
	times := [2]unix.Timespec{{Nsec: unix.UTIME_OMIT}, stamp}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
