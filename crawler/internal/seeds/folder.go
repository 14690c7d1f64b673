package seeds

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/fetch/local"
	"example.com/crawl/pipeline/images"
)

// LocalFile describes a seed that is a file of this machine.
type LocalFile struct {
	// Name has slashes. It is the file's own name, or its path from the name of the folder that the user gave.
	Name string
	// ETag changes when the file does.
	ETag string
}

// Pictures is [Classify] for a job that takes local pictures: an argument may also be a picture or a folder of
// them. A folder that is named like a host is that host, unless it is written as ./example.com.
func Pictures(arg string) (Source, error) {
	if file, isURL := local.PathOf(arg); isURL {
		arg = file
	}
	info, err := os.Stat(arg)
	switch {
	case err != nil:
	case info.IsDir() && !isAddress(arg):
		return Source{Kind: KindFolder, Path: arg}, nil
	case info.Mode().IsRegular() && (images.HasExtension(arg) || startsAsPicture(arg)):
		return Source{Kind: KindPicture, Path: arg}, nil
	}
	return Classify(arg)
}

func startsAsPicture(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 1024)
	n, _ := io.ReadFull(file, head) // A short file has a short head.
	_, isPicture := images.Sniff(head[:n])
	return isPicture
}

// readPicture emits a file that the user named, which may be a symbolic link to anywhere.
func (r *reader) readPicture(name string) error {
	resolved, err := local.Resolve(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return err
	}
	return r.emit(localSeed(resolved, LocalFile{Name: filepath.Base(name), ETag: local.ETag(info)}))
}

func localSeed(absolute string, file LocalFile) Seed {
	u := local.URL(absolute)
	return Seed{URL: u, Raw: u.String(), Local: &file}
}

// readFolder emits the pictures in a folder and below it. A camera's raw files start as TIFFs do, so only a file
// without an extension is judged by its content.
func (r *reader) readFolder(dir string) error {
	folder, err := local.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	top := strings.Trim(filepath.Base(folder.Path(".")), `/\`)
	leftOut := map[string]int{}
	for file := range folder.Walk(r.source.Except...) {
		absolute, ext := folder.Path(file.Name), strings.ToLower(path.Ext(file.Name))
		seed := localSeed(absolute, LocalFile{Name: path.Join(top, file.Name)})
		switch {
		case errors.Is(file.Err, local.ErrOutside):
			leftOut["links out of the folder"]++
			continue
		case errors.Is(file.Err, os.ErrNotExist):
			leftOut["broken links"]++
			continue
		case file.Err != nil:
			seed.fail(file.Err)
		case images.HasExtension(file.Name), ext == "" && startsAsPicture(absolute):
			seed.Local.ETag = local.ETag(file.Info)
		default:
			leftOut[fmt.Sprintf("%q files", ext)]++
			continue
		}
		if err := r.emit(seed); err != nil {
			return err
		}
	}
	r.warnOfLeftOut(leftOut)
	return nil
}

func (s Source) folderStamp() (string, error) {
	folder, err := local.Open(s.Path)
	if err != nil {
		return "", fileError(s.Path, err)
	}
	defer folder.Close()
	sum := sha256.New()
	fmt.Fprintln(sum, folder.Path("."))
	for file := range folder.Walk(s.Except...) {
		if file.Err == nil && (images.HasExtension(file.Name) || path.Ext(file.Name) == "") {
			fmt.Fprintln(sum, file.Name, local.ETag(file.Info))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func (r *reader) warnOfLeftOut(counts map[string]int) {
	const shown = 8
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, fmt.Sprintf("%s: %d", kind, counts[kind]))
	}
	if len(kinds) > shown {
		kinds = append(kinds[:shown], "…")
	}
	if len(kinds) > 0 {
		r.warn("only its own pictures are read, which leaves out " + strings.Join(kinds, ", "))
	}
}
