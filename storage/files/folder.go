package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"example.com/crawl/fetch/inuse"
)

// Folder is a Store in a local folder. Files must be staged on the same file system.
type Folder struct{ root string }

// NewFolder returns the store at root, creating the folder if need be.
func NewFolder(root string) (*Folder, error) {
	return &Folder{root: filepath.Clean(root)}, os.MkdirAll(root, 0o777)
}

// Path returns where a name is on disk.
func (f *Folder) Path(name string) string {
	return f.root + string(filepath.Separator) + filepath.FromSlash(name)
}

// Stat implements [Store]. It follows links, so a linked folder counts as a folder.
func (f *Folder) Stat(_ context.Context, name string) (fs.FileInfo, error) {
	info, err := os.Lstat(f.Path(name))
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(f.Path(name)); err == nil {
			return target, nil
		}
	}
	return info, err
}

// Local implements [Store].
func (f *Folder) Local(_ context.Context, name string) (string, func(), error) {
	return f.Path(name), func() {}, nil
}

// Publish implements [Store]. Content is flushed before any name points at it, so
// that a power cut cannot replace a good file with an empty one.
func (f *Folder) Publish(_ context.Context, moves []Move) error {
	paths := make([]string, len(moves))
	for i, move := range moves {
		paths[i] = move.File.Path
	}
	if err := Flush(f.root, paths); err != nil {
		return err
	}
	folders := paths[:0]
	var m mover
	defer m.close()
	for _, move := range moves {
		to := f.Path(move.Name)
		err := m.rename(move.File.Path, to)
		// Remove may take away an empty folder just after it is made.
		for try := 0; try < 3 && errors.Is(err, fs.ErrNotExist); try++ {
			err = os.MkdirAll(filepath.Dir(to), 0o777)
			if err == nil {
				err = m.rename(move.File.Path, to)
			}
		}
		if err != nil {
			return err
		}
		if folder, _ := filepath.Split(to); len(folders) == 0 || folders[len(folders)-1] != folder {
			folders = append(folders, folder)
		}
	}
	return Flush(f.root, folders)
}

// Remove implements [Store]. It also removes the folders that it leaves empty.
func (f *Folder) Remove(_ context.Context, name string) error {
	if err := inuse.Remove(f.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name = path.Dir(name); name != "." && syscall.Rmdir(f.Path(name)) == nil; {
		name = path.Dir(name)
	}
	return nil
}
