package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

//go:embed assets
var assets embed.FS

// lab is the folders and the server that all jobs share.
type lab struct {
	options
	self  string // this program
	cache string // inputs and sharp, kept for next time
	work  string // assets, lists and the server's files
	out   string // holds the output folder of the run in progress

	origins    [transports]string // of nginx
	transport  transport          // of the job in progress
	stopServer func()
}

func openLab(ctx context.Context, opts options) (*lab, error) {
	l := &lab{options: opts, stopServer: func() {}}
	if err := l.open(ctx); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) open(ctx context.Context) (err error) {
	l.self, err = os.Executable()
	if err != nil {
		return err
	}
	l.cache, err = os.UserCacheDir()
	if err != nil {
		return err
	}
	l.cache = filepath.Join(l.cache, "crawl-bench")
	l.work, err = os.MkdirTemp("", "crawl-bench-")
	if err != nil {
		return err
	}
	build := l.crawl == ""
	if build {
		l.crawl = filepath.Join(l.work, "crawl")
	}
	// The sides run in another folder.
	for _, path := range []*string{&l.crawl, &l.dir, &l.scripts} {
		*path, err = filepath.Abs(*path)
		if err != nil {
			return err
		}
	}
	l.out, err = os.MkdirTemp(l.dir, "crawl-bench-")
	if err != nil {
		return fmt.Errorf("-dir: %w", err)
	}
	files, err := fs.Sub(assets, "assets")
	if err != nil {
		return err
	}
	if err := os.CopyFS(l.work, files); err != nil {
		return err
	}
	if build {
		_, err = output(ctx, "env", "CGO_ENABLED=0", "go", "build", "-tags", "nodynamic", "-o", l.crawl, "./cmd/crawl")
	}
	return err
}

func (l *lab) close() {
	l.stopServer()
	if err := errors.Join(os.RemoveAll(l.work), os.RemoveAll(l.out)); err != nil {
		log.Print(err)
	}
}

// cached returns a folder in the cache, which build fills if it is not there yet.
func (l *lab) cached(name string, build func(dir string) error) (string, error) {
	dir := filepath.Join(l.cache, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	log.Printf("preparing %s", dir)
	partial := dir + ".partial"
	if err := emptyFolder(partial); err != nil {
		return "", err
	}
	if err := build(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

// describe names the hardware and the kind of file system that takes the output.
func (l *lab) describe(ctx context.Context) string {
	model, filesystem := runtime.GOARCH, "an unknown file system"
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	if mounts, err := output(ctx, "findmnt", "--noheadings", "--output=FSTYPE", "--target", l.out); err == nil {
		filesystem = mounts[strings.LastIndex(mounts, "\n")+1:]
	}
	return fmt.Sprintf("%d cores (%s), shared with the server on loopback; output on %s", runtime.NumCPU(), model,
		filesystem)
}

// output runs a program to its end and returns what it printed.
func output(ctx context.Context, argv ...string) (string, error) {
	printed, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return "", commandError(argv, err, printed)
	}
	return string(bytes.TrimSpace(printed)), nil
}

func commandError(argv []string, err error, printed []byte) error {
	const tail = 2000
	return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, printed[max(len(printed)-tail, 0):])
}

func emptyFolder(dir string) error {
	return errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755))
}
