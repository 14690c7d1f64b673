package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/fetch"
)

// newTree makes a folder with a secret beside it, and opens it.
func newTree(t *testing.T) *Folder {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range []string{"secret", "in/b.html", "in/a/50% #1?.png", "in/a/._b.png", "in/.git/x", "in/out/y"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(name), 0o666)); err != nil {
			t.Skip("this system refuses the name:", err)
		}
	}
	folder, err := Open("in")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	links := map[string]string{"leak": "../secret", "up": "..", "loop": ".", "same": folder.Path("b.html")}
	for name, target := range links {
		if err := os.Symlink(target, folder.Path(name)); err != nil {
			t.Skip("this system has no symbolic links:", err)
		}
	}
	return folder
}

func TestWalk(t *testing.T) {
	var got []string
	for file := range newTree(t).Walk("in/out") {
		got = append(got, fmt.Sprint(file.Name, " ", errors.Is(file.Err, ErrOutside)))
	}
	want := []string{"a/50% #1?.png false", "b.html false", "leak true", "same false", "up true"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFetchReadsOnlyWhatWasNamed(t *testing.T) {
	folder := newTree(t)
	var fetcher Fetcher
	if err := fetcher.Add("in"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"a/50% #1?.png": "200 image/png in/a/50% #1?.png",
		"same":          "200 text/html in/b.html",
		"a":             "404  ",
		"b.html/c":      "404  ",
		"leak":          "cannot read the file: " + ErrOutside.Error(),
		"up/secret":     "cannot read the file: " + ErrOutside.Error(),
		"../secret":     "the file is not among this run's seeds",
	} {
		resp, err := fetcher.Fetch(t.Context(), fetch.Request{URL: URL(folder.Path(name))})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d %s %s", resp.Status, resp.MediaType, resp.Body.Head())
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestReadObeysTheRequest(t *testing.T) {
	folder := newTree(t)
	first, err := folder.Read("b.html", fetch.Request{})
	if err != nil {
		t.Fatal(err)
	}
	if resp, _ := folder.Read("b.html", fetch.Request{ETag: first.Header.Get("Etag")}); resp.Status != 304 {
		t.Errorf("an unchanged file gave %d", resp.Status)
	}
	decline := func(*fetch.Response) (int64, bool) { return 0, false }
	if resp, _ := folder.Read("b.html", fetch.Request{Want: decline}); !resp.Declined || resp.Body.Size != 0 {
		t.Errorf("a declined file gave %+v", resp)
	}
	_, err = folder.Read("b.html", fetch.Request{MaxBytes: 3})
	if failure, ok := errors.AsType[*fetch.Error](err); !ok || failure.Cause != fetch.CauseTooLarge {
		t.Errorf("a file over the limit gave %v", err)
	}
}

// A step may move a body's file into the output folder, so it must never be the user's own.
func TestLargeFileIsNotGivenAway(t *testing.T) {
	folder := newTree(t)
	if err := os.Truncate(folder.Path("b.html"), memoryLimit); err != nil {
		t.Fatal(err)
	}
	resp, err := folder.Read("b.html", fetch.Request{})
	if err != nil {
		t.Fatal(err)
	}
	data, err := resp.Body.Bytes()
	if err != nil || len(data) != memoryLimit || resp.Body.Path() != "" {
		t.Errorf("got %d bytes at %q, %v", len(data), resp.Body.Path(), err)
	}
	resp.Body.Close()
	if _, err := folder.Stat("b.html"); err != nil {
		t.Error(err)
	}
}
