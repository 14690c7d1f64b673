package inputs

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
	"example.com/crawl/fetch/local"
)

func (j *job) photo(name string, width int) {
	j.t.Helper()
	if err := os.MkdirAll(filepath.Dir(filepath.Join(j.Path, name)), 0o777); err != nil {
		j.t.Fatal(err)
	}
	j.Write(name, gallery.JPEG(width, 10, width))
}

func (j *job) stat(name string) os.FileInfo {
	j.t.Helper()
	info, err := os.Stat(filepath.Join(j.Path, name))
	if err != nil {
		j.t.Fatal(err)
	}
	return info
}

func TestOnlyChangedFilesOfAFolderAreRedone(t *testing.T) {
	j := start(t)
	j.photo("in/june/a #1.jpeg", 11)
	j.photo("in/b.jpg", 12)
	j.photo("in/c.jpg", 13)
	j.Write("in/broken.jpg", "no picture")
	j.Write("in/notes.txt", "")
	j.Run(3, "-p", "images", "in").Says("broken.jpg", `".txt" files: 1`)
	j.expect("images/1600", "in/b.jpg:12 in/c.jpg:13 in/june/a #1.jpg:11")
	j.Run(0, "why", "in/broken.jpg").Says("not-an-image")
	const unchanged = e2e.Out + "/images/1600/in/june/a #1.jpg"
	before := j.stat(unchanged)

	j.photo("in/b.jpg", 32)
	j.photo("in/broken.jpg", 14)
	if err := os.Remove(filepath.Join(j.Path, "in/c.jpg")); err != nil {
		t.Fatal(err)
	}
	j.Run(0, "-p", "images", "in")
	j.expect("images/1600", "in/b.jpg:32 in/broken.jpg:14 in/c.jpg:13 in/june/a #1.jpg:11")
	if !os.SameFile(before, j.stat(unchanged)) {
		t.Error("the output of an unchanged file was made again")
	}

	j.Run(0, "-p", "images", "--prune", "in")
	j.expect("previous/images/1600", "in/b.jpg:12 in/c.jpg:13")
}

func TestOnlyTheUserCanNameALocalFile(t *testing.T) {
	j := start(t)
	j.photo("in/a.jpg", 11)
	j.photo("secret.jpg", 12)
	secret := local.URL(filepath.Join(j.Path, "secret.jpg")).String()
	if err := os.Symlink("../secret.jpg", filepath.Join(j.Path, "in/link.jpg")); err != nil {
		t.Skip("this system has no symbolic links:", err)
	}
	j.server.Handle("/page", e2e.Serve("text/html", `<img src="`+secret+`">`))
	j.server.Handle("/moved.jpg", e2e.Redirect(secret))
	j.input("l.txt", "@/page\n@/moved.jpg\nsecret.jpg\n"+secret+"\n")
	j.Run(3, "-p", "images", "--retries", "0", "in", "l.txt").Says("links out of the folder: 1")
	j.expect("images/1600", "in/a.jpg:11")
}

func TestAFolderMayHoldTheOutput(t *testing.T) {
	j := start(t)
	j.photo("a.jpg", 11)
	for range 2 {
		j.Run(0, "-p", "images", "--keep-originals", ".")
		e2e.Equal(t, "URLs", len(j.Manifest()), 1)
	}
	j.Run(2, "-p", "images", "-o", ".", ".").Says("both read and written")
}
