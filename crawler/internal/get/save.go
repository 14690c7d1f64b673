package get

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// ErrExists is the error for a URL whose name is taken by a different file.
var ErrExists = errors.New("a different file has that name, and was left as it is")

// save fetches a URL into a file, and notes where in result.
func (g *Getter) save(ctx context.Context, d *download, result *Result) error {
	var target string
	response, err := g.fetchWhole(ctx, d, func(final weburl.URL, answer *fetch.Response) (bool, error) {
		served := policy.Served{MediaType: answer.MediaType, Filename: answer.Filename, Final: final}
		target = g.place.reserve(d, g.nameOf(d.url, served))
		return g.needsBody(d, target, answer)
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Declined {
		d.report(response.Length, response.Length)
	}
	result.Unchanged = response.Declined || holds(target, response.Body)
	if !result.Unchanged {
		err = g.publish(response, target)
	}
	if err == nil {
		result.Path = target
	}
	return err
}

// needsBody decides from an answer's header whether the file at target makes its body needless, or useless.
func (g *Getter) needsBody(d *download, target string, answer *fetch.Response) (bool, error) {
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist) || g.options.Overwrite:
		return true, nil
	case err != nil:
		return false, err
	case info.IsDir() || answer.Length >= 0 && info.Size() != answer.Length:
		return false, fmt.Errorf("%s: %w", target, ErrExists)
	}
	// A small file is quickly fetched and compared, and its date may be too coarse to show a change.
	const large = 1 << 20
	sameVersion := answer.Length >= large && info.ModTime().Equal(answer.Modified)
	return !sameVersion || !matchesChecksum(target, d), nil
}

func matchesChecksum(path string, d *download) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return d.checksum.Verify(file) == nil
}

// holds reports whether the file at path has the same content as body.
func holds(path string, body *fetch.Body) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != body.Size {
		return false
	}
	existing, err := fetch.BodyFromFile(path)
	return err == nil && existing.SHA256 == body.SHA256
}

// publish gives a whole body its name, in one step.
func (g *Getter) publish(response *fetch.Response, target string) error {
	whole, err := g.fileOf(response.Body)
	if err != nil {
		return err
	}
	defer os.Remove(whole)
	if err := os.Chtimes(whole, time.Time{}, response.Modified); err != nil {
		return err
	}
	if !g.options.Overwrite {
		// A link fails if the name is taken, even by a file that has only just appeared. Not every disk has links.
		if os.Link(whole, target) == nil {
			return nil
		}
		if _, err := os.Lstat(target); err == nil {
			return fmt.Errorf("%s: %w", target, ErrExists)
		}
	}
	if replaced, err := os.Stat(target); err == nil { // a private file stays private, and a program stays runnable
		if err := os.Chmod(whole, replaced.Mode().Perm()); err != nil {
			return err
		}
	}
	return os.Rename(whole, target)
}

// fileOf returns the path of a file among the partial downloads that holds the body.
func (g *Getter) fileOf(body *fetch.Body) (string, error) {
	if body.Path() == "" {
		data, _ := body.Bytes() // a body in memory cannot fail
		path := filepath.Join(g.place.partials, rand.Text())
		return path, os.WriteFile(path, data, 0o666)
	}
	// A large file is costly to fetch again, so it must outlast a power cut once its partial download is gone.
	file, err := os.OpenFile(body.Path(), os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	return body.Path(), errors.Join(file.Sync(), file.Close())
}
