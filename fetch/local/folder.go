// Package local reads files of this machine as if a server had sent them. It is not for import by other programs.
//
// Everything is read through a [Folder] that the user named, and nothing outside that folder can be reached, by ".."
// or by a symbolic link. Files are only ever read.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ErrOutside is the error for a path or a symbolic link that leads out of its folder.
var ErrOutside = errors.New("it is a link that leads out of the folder")

// Folder is an open folder. It is safe for concurrent use.
type Folder struct {
	root     *os.Root
	resolved string // the absolute path, with no symbolic link in it
}

// Open opens a folder, which the caller closes.
func Open(dir string) (*Folder, error) {
	resolved, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(resolved)
	if err != nil {
		return nil, err
	}
	return &Folder{root: root, resolved: resolved}, nil
}

// Resolve returns the absolute path of a file or a folder, with no symbolic link in it.
func Resolve(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Close releases the folder.
func (f *Folder) Close() error { return f.root.Close() }

// Path returns the absolute path of a file in the folder. Like every name in this package, name has slashes and is
// relative to the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.resolved, filepath.FromSlash(name)) }

// Stat describes a file or a folder. It follows the symbolic links that stay inside.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	_, info, err := f.find(name)
	return info, err
}

// find is Stat that also returns a name under which the root can open the file.
func (f *Folder) find(name string) (string, fs.FileInfo, error) {
	info, err := f.root.Stat(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return name, info, err
	}
	// The root refuses every link with an absolute target, even one that stays inside.
	resolved, linkErr := filepath.EvalSymlinks(f.Path(name))
	if linkErr != nil {
		return "", nil, err
	}
	inside, ok := relativeTo(f.resolved, resolved)
	if !ok {
		return "", nil, ErrOutside
	}
	info, err = f.root.Stat(inside)
	return inside, info, err
}

func relativeTo(dir, file string) (name string, inside bool) {
	name, err := filepath.Rel(dir, file)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// File is what [Folder.Walk] found.
type File struct {
	Name string
	// Info is nil if Err is not.
	Info fs.FileInfo
	// Err says why the file, or the subfolder of this name, cannot be read.
	Err error
}

// Walk yields the regular files in the folder and below it, sorted by name. It leaves out the names that start with
// a dot, and the folders in except. A link to a folder is not entered, so no file is found twice and the walk ends.
func (f *Folder) Walk(except ...string) iter.Seq[File] {
	var excluded []string
	for _, dir := range except {
		if resolved, err := Resolve(dir); err == nil {
			excluded = append(excluded, resolved)
		}
	}
	return func(yield func(File) bool) { f.walk(".", excluded, yield) }
}

func (f *Folder) walk(dir string, excluded []string, yield func(File) bool) (more bool) {
	entries, err := f.list(dir)
	if err != nil {
		return yield(File{Name: dir, Err: err})
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		more = true
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			more = slices.Contains(excluded, f.Path(name)) || f.walk(name, excluded, yield)
		default:
			info, err := f.Stat(name)
			if err != nil || info.Mode().IsRegular() {
				more = yield(File{Name: name, Info: info, Err: err})
			}
		}
		if !more {
			return false
		}
	}
	return true
}

// list does not use the root's fs.FS, which refuses names that are not UTF-8.
func (f *Folder) list(dir string) ([]fs.DirEntry, error) {
	file, err := f.root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// ETag returns a value that changes when a file does.
func ETag(info fs.FileInfo) string {
	return fmt.Sprintf(`"%x-%x"`, info.Size(), info.ModTime().UnixNano())
}
