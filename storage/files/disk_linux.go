package files

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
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

// mover renames files. Looking a path up takes much of a rename's time, so it keeps
// open the folder that a run of files comes from, and the one that they go to.
type mover struct{ from, to cursor }

// rename moves a file. Unlike os.Rename it does not examine the target first: the Placer has done that.
func (m *mover) rename(from, to string) error {
	fromFolder, fromRest := m.from.locate(from)
	toFolder, toRest := m.to.locate(to)
	if err := unix.Renameat(fromFolder, fromRest, toFolder, toRest); err != nil {
		m.close() // a folder may have been removed since it was opened
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

func (m *mover) close() {
	m.from.close()
	m.to.close()
}

// absent says for each path whether it is known that nothing is there.
func absent(n int, path func(i int) string) []bool {
	var at cursor
	defer at.close()
	missing := make([]bool, n)
	for i := range missing {
		var info unix.Stat_t
		folder, rest := at.locate(path(i))
		missing[i] = errors.Is(unix.Fstatat(folder, rest, &info, unix.AT_SYMLINK_NOFOLLOW), unix.ENOENT)
	}
	return missing
}

// cursor follows a series of paths, and opens a folder once two in a row are in it.
type cursor struct {
	folder string
	fd     int
	isOpen bool
}

// locate returns a path as the system's calls that end in "at" take it.
func (c *cursor) locate(path string) (folder int, rest string) {
	parent, leaf := filepath.Split(path)
	if parent != c.folder {
		c.close()
		c.folder = parent
	} else if !c.isOpen {
		var err error
		c.fd, err = unix.Open(parent, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		c.isOpen = err == nil
	}
	if c.isOpen {
		return c.fd, leaf
	}
	return unix.AT_FDCWD, path
}

func (c *cursor) close() {
	if c.isOpen {
		unix.Close(c.fd)
	}
	*c = cursor{}
}

// writeFile is os.WriteFile and SetTime on a bare descriptor, for a path in an open folder. An
// os.File takes more calls to set up than a small file takes to write, and paths are slow to look up.
func writeFile(folder *os.File, path string, data []byte, modified time.Time) error {
	fd, err := create(folder, filepath.Base(path))
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	if err := cmp.Or(writeAll(fd, data), setTime(fd, modified), unix.Close(fd)); err != nil {
		return &os.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// create opens a new file in folder. It keeps folder from being closed during the call, because a task that
// has timed out may still be writing when the spool is closed.
func create(folder *os.File, name string) (fd int, err error) {
	raw, err := folder.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(at uintptr) {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			fd, err = unix.Openat(int(at), name, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_CLOEXEC, 0o666)
		}
	})
	return fd, cmp.Or(closed, err)
}

func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(fd, data)
		switch {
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
		return nil //nolint:nilerr // a date that the system cannot store is left out
	}
	times := [2]unix.Timespec{{Nsec: unix.UTIME_OMIT}, stamp}
	_, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
