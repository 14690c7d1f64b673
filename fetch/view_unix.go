//go:build unix

package fetch

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// viewFile maps a file for the length of a call. If the file shrinks or its disk fails meanwhile, use panics.
func viewFile(path string, use func([]byte)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil { // as for an empty file, and on some network file systems
		return viewCopy(path, use)
	}
	defer unix.Munmap(data) //nolint:errcheck // it fails only for what was never mapped
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	use(data)
	return nil
}
