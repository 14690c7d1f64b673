package get

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/files"
)

// place is where the files go: a folder, one name in a folder, or a writer.
type place struct {
	folder string
	name   string    // empty unless the user chose it
	writer io.Writer // nil unless nothing is saved
	device *os.File  // the writer, if it was opened here

	// partials is a hidden folder beside the files, so that a whole file only needs a rename. It is named after the
	// URLs: the same command finds it again, and other commands can run beside this one. It is empty for a writer.
	partials string
	lock     *flock.Flock
	// keepPartials is set once something has failed, so that the next run may have a download to continue.
	keepPartials atomic.Bool

	mu     sync.Mutex
	owners map[string]*download // by name, in lower case
}

func openPlace(options Options, downloads []*download) (*place, error) {
	p := &place{folder: ".", writer: options.Writer, owners: map[string]*download{}}
	info, err := os.Stat(options.Path)
	switch {
	case p.writer != nil:
		return p, nil
	case options.Path == "":
	case err == nil && info.IsDir(), os.IsPathSeparator(options.Path[len(options.Path)-1]):
		p.folder = options.Path
	case err == nil && !info.Mode().IsRegular(): // such as /dev/null or a named pipe
		p.device, err = os.OpenFile(options.Path, os.O_WRONLY, 0)
		p.writer = p.device
		return p, err
	case len(downloads) > 1:
		return nil, cause.Usagef("%d URLs cannot all be saved as %s: name a folder, with a final slash",
			len(downloads), options.Path)
	default:
		p.folder, p.name = filepath.Dir(options.Path), options.Path
	}

	command := sha256.New()
	fmt.Fprintln(command, p.name)
	for _, d := range downloads {
		fmt.Fprintln(command, d.url)
	}
	p.partials = filepath.Join(p.folder, fmt.Sprintf(".crawl-get-%.6x", command.Sum(nil)))
	if err := os.MkdirAll(p.partials, 0o777); err != nil {
		return nil, fmt.Errorf("cannot write to the folder %s: %w", p.folder, errors.Unwrap(err))
	}
	p.lock = flock.New(filepath.Join(p.partials, "lock"))
	locked, err := p.lock.TryLock()
	if err == nil && !locked {
		err = errors.New("another process is fetching the same URLs into this folder")
	}
	return p, err
}

// close removes the folder of partial downloads, unless it holds one that can be continued.
func (p *place) close() {
	if p.device != nil {
		p.device.Close()
	}
	if p.lock == nil {
		return
	}
	p.lock.Close()
	if !p.keepPartials.Load() {
		os.RemoveAll(p.partials)
		return
	}
	os.Remove(p.lock.Path())
	os.Remove(p.partials) // which fails if there is something to continue
}

// reserve returns the path for a download that would like the given name. Of two that want one name, the first to ask
// gets it, and the other a suffix.
func (p *place) reserve(d *download, name string) string {
	if p.name != "" {
		return p.name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if owner := p.owners[strings.ToLower(name)]; owner != nil && owner != d {
		ext := files.Extension(name)
		suffix := fmt.Sprintf("~%.4x", sha256.Sum256([]byte(d.url.String())))
		name = files.WithExtension(name, suffix+ext, strings.ToLower(ext))
	}
	p.owners[strings.ToLower(name)] = d
	return filepath.Join(p.folder, name)
}
