package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// Scheme is the scheme of a local file's URL.
const Scheme = "file"

// origin names the host, as RFC 8089 allows, since every URL of a job has one.
const origin = Scheme + "://localhost"

// URL returns the URL of the file at an absolute path. No link, redirect or row can lead to such a URL, because
// [weburl.Parse] refuses its scheme.
func URL(absolute string) weburl.URL {
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")
	return weburl.Trusted(origin + weburl.Escape(slashed, func(c byte) bool {
		return c <= ' ' || c > '~' || strings.IndexByte("\"#%<>?\\^`{|}", c) >= 0
	}))
}

// PathOf returns the path that a file: URL names, with or without "localhost". ok is false for all other text.
func PathOf(fileURL string) (path string, ok bool) {
	path, ok = strings.CutPrefix(fileURL, Scheme+"://")
	path = strings.TrimPrefix(path, "localhost")
	if !ok || !strings.HasPrefix(path, "/") {
		return "", false
	}
	path = filepath.FromSlash(weburl.Unescape(path))
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.Clean(path), true
}

// Fetcher answers requests for the files that the user named, and for those in the folders that the user named.
// Add them all before the first Fetch. The zero value is ready to use.
type Fetcher struct {
	folders []string
	files   map[string]bool
}

// Add makes a file or a folder readable.
func (f *Fetcher) Add(name string) error {
	resolved, err := Resolve(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		f.folders = append(f.folders, resolved)
	case f.files == nil:
		f.files = map[string]bool{resolved: true}
	default:
		f.files[resolved] = true
	}
	return nil
}

// Fetch is [Folder.Read] for the file that req.URL names.
func (f *Fetcher) Fetch(_ context.Context, req fetch.Request) (*fetch.Response, error) {
	dir, name, ok := f.locate(req.URL)
	if !ok {
		return nil, &fetch.Error{Cause: CauseFile, Err: errors.New("the file is not among this run's seeds")}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, unreadable(err)
	}
	defer root.Close()
	folder := Folder{root: root, resolved: dir}
	return folder.Read(name, req)
}

func (f *Fetcher) locate(u weburl.URL) (dir, name string, ok bool) {
	file, ok := PathOf(u.String())
	if !ok {
		return "", "", false
	}
	if f.files[file] {
		return filepath.Dir(file), filepath.Base(file), true
	}
	for _, dir := range f.folders {
		if name, inside := relativeTo(dir, file); inside {
			return dir, name, true
		}
	}
	return "", "", false
}
