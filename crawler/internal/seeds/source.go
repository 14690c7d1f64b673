package seeds

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/local"
	"example.com/crawl/fetch/weburl"
)

// Kind says where a [Source]'s seeds come from.
type Kind int

// The kinds of source.
const (
	KindURL     Kind = iota + 1 // the argument itself, or the URLs that its ranges stand for
	KindFile                    // a list or a table
	KindStdin                   // a list or a table on standard input
	KindPicture                 // a local picture
	KindFolder                  // a folder of local pictures
)

// Source is a classified argument.
type Source struct {
	Kind Kind
	Path string // of a file or a folder
	// Except lists the folders that are left out of a KindFolder.
	Except []string

	urls  iter.Seq[string] // of a KindURL
	first weburl.URL
}

// String names the source for messages. It holds no password.
func (s Source) String() string {
	switch s.Kind {
	case KindURL:
		return s.first.String()
	case KindStdin:
		return "standard input"
	default:
		return s.Path
	}
}

// IsLocal reports whether the source's seeds are files of this machine.
func (s Source) IsLocal() bool { return s.Kind == KindPicture || s.Kind == KindFolder }

// Classify decides whether an argument is a URL, a file or "-". A URL may lack
// its scheme if it starts with a host and no file has that name.
func Classify(arg string) (Source, error) {
	urls, err := ExpandRanges(trim(arg))
	if err != nil {
		return Source{}, err
	}
	var address string
	for address = range urls {
		break
	}
	if !hasScheme(address) {
		source, err := File(arg)
		if err == nil || !isAddress(address) {
			return source, err
		}
	}
	var first Seed
	first.setURL(address)
	if first.Problem != nil {
		return Source{}, first.Problem
	}
	return Source{Kind: KindURL, urls: urls, first: first.URL}, nil
}

// File is [Classify] for an argument that cannot be a URL, such as that of -i.
func File(path string) (Source, error) {
	switch path {
	case "":
		return Source{}, errors.New("a seed is empty: give a URL, a file of URLs, or - for standard input")
	case "-":
		return Source{Kind: KindStdin}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Source{}, fileError(path, err)
	case info.IsDir():
		return Source{}, fmt.Errorf("%s is a folder: name the files in it, as in %s", path, filepath.Join(path, "*"))
	}
	return Source{Kind: KindFile, Path: path}, nil
}

// missingFile is fs.ErrNotExist in words that are the same on every system.
type missingFile struct{ hint string }

func (e missingFile) Error() string { return "no such file" + e.hint }
func (missingFile) Unwrap() error   { return fs.ErrNotExist }

// fileError explains the failure to open path, which may be a mistyped URL with a
// password in it.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		dir, name := filepath.Split(path)
		entries, _ := os.ReadDir(filepath.Clean(dir)) // With no folder there is no hint.
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		missing := missingFile{}
		if meant := fixScheme(path); meant != "" {
			missing.hint = fmt.Sprintf(" (did you mean %s?)", weburl.Redact(meant))
		} else if near := configs.Nearest(name, names); near != "" {
			missing.hint = fmt.Sprintf(" (did you mean %s?)", dir+near)
		}
		err = missing
	}
	if strings.Contains(path, "@") {
		path = weburl.Redact(path)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Fingerprint returns the SHA-256 of a file's bytes, by which a job can tell
// that its input changed. It is "" for a URL and for a stream, which can be
// read only once.
func (s Source) Fingerprint() (string, error) {
	if !s.isRegularFile() {
		return s.QuickStamp()
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return "", fileError(s.Path, err)
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// QuickStamp is a [Source.Fingerprint] made of sizes and times, for which no file is read.
func (s Source) QuickStamp() (string, error) {
	if s.Kind == KindFolder {
		return s.folderStamp()
	}
	if !s.isRegularFile() {
		return "", nil
	}
	info, err := os.Stat(s.Path)
	if err != nil {
		return "", fileError(s.Path, err)
	}
	return local.ETag(info), nil
}

func (s Source) isRegularFile() bool {
	info, err := os.Stat(s.Path)
	return err == nil && info.Mode().IsRegular()
}
