package refresh

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func inOutput(d *e2e.Dir, name string) string { return filepath.Join(d.Path, e2e.Out, name) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatIsReplacedOrPrunedIsKeptOneVersionDeep(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{"/a.txt": "one\n", "/b.txt": "stays\n", "/c.txt": "goes\n"})
	args := []string{
		"-p", "download", "--max-failures", "1", "--prune", site.URL + "/a.txt", site.URL + "/b.txt", site.URL + "/c.txt",
	}
	d.Run(0, args...)
	site.Fail(http.StatusNotFound, "/c.txt")
	for _, edition := range []string{"two\n", "three\n"} {
		site.Set(e2e.Pages{"/a.txt": edition})
		d.Run(0, args...)
	}
	d.Run(0, "diff").Says("changed "+site.URL+"/a.txt", "-two\n+three\n")
	d.Run(0, "diff", site.URL+"/b.txt").Says("no change")
	d.Run(0, args...) // which changes nothing, and so keeps what is there
	e2e.Equal(t, "previous/", slices.Sorted(maps.Keys(d.Tree("previous"))), []string{"files/a.txt", "files/c.txt"})
	e2e.Equal(t, "their content", d.Read("previous/files/a.txt")+d.Read("previous/files/c.txt"), "two\ngoes\n")
	e2e.Equal(t, "files", len(d.Tree("files")), 2)

	site.Set(e2e.Pages{"/a.txt": "four\n", "/b.txt": "other\n"})
	must(t, os.RemoveAll(inOutput(d, "previous")))
	d.Run(0, append(args, "--keep-previous=false")...)
	if _, err := os.Stat(inOutput(d, "previous")); err == nil {
		t.Error("previous/ was written")
	}
}

func TestDiffShowsMarkdownAndItems(t *testing.T) {
	t.Parallel()
	withToken := func(token, heading string) string {
		return "<meta name=csrf content=" + token + ">" + page(heading, "/", "a", "b")
	}
	site, d := start(t, e2e.Pages{"/": withToken("1", "home"), "/a": withToken("1", "Kettle"), "/b": page("Cup")})
	args := []string{"-p", "p.yaml", "--markdown", "--max-failures", "1", "--refresh", site.URL}
	d.Run(0, args...)
	d.Run(2, "diff").Says("has not been refreshed")
	site.Set(e2e.Pages{"/": withToken("2", "home"), "/a": withToken("2", "Teapot")})
	site.Fail(http.StatusGone, "/b")
	d.Run(0, args...).Says("1 changed, 1 unchanged, 1 gone")

	shown := d.Run(0, "diff").Says("-# Kettle\n+# Teapot", `"text":"Kettle"}`+"\n+h ", "gone "+site.URL+"/b",
		`"text":"Cup"`)
	if strings.Contains(shown.Stdout, `"home"`) {
		t.Errorf("an unchanged page is shown:\n%s", shown.Stdout)
	}
	if !strings.Contains(d.Read("previous/items/h.jsonl"), "Kettle") {
		t.Error("the earlier items are not kept")
	}
}

func TestTheSameCommandRepairsTheFolder(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	args := []string{"-p", "p.yaml", "--files", "tree", "--markdown", "--retries", "0", site.URL}
	site.Fail(http.StatusBadGateway, "/leaf")
	site.Fail(http.StatusNotFound, "/deleted")
	d.Run(3, args...)
	site.Asked()

	site.Set(e2e.Pages{"/leaf": page("leaf"), "/deleted": page("deleted")})
	d.Run(3, args...)
	e2e.Equal(t, "requests for what had failed", site.Asked(), "/leaf")
	whole, manifest := outputs(d), d.Manifest()

	must(t, os.Remove(inOutput(d, manifest[site.URL+"/hub"].Outputs[0].Path)))
	must(t, os.Truncate(inOutput(d, manifest[site.URL+"/same"].Path), 3))
	d.Run(3, args...)
	e2e.Equal(t, "requests for damaged files", site.Asked(), "/same")
	must(t, os.Truncate(inOutput(d, "items/h.jsonl"), 10))
	d.Run(3, args...)
	e2e.Equal(t, "outputs", outputs(d), whole)
	d.Run(3, args...).Says("already complete")
	e2e.Equal(t, "further requests", site.Asked(), "")
}

func TestAChecksumIsHeldAgainstTheFileOnDisk(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{"/a.txt": "right"})
	d.Write("SUMS", fmt.Sprintf("%x  a.txt\n", sha256.Sum256([]byte("right"))))
	d.Run(0, "-p", "download", site.URL+"/a.txt")
	// When the checksum is new to the job, when it is not, and when the server sends the whole file again.
	site.Handle("/a.txt", e2e.Serve("text/plain", "right"))
	for _, flag := range []string{"--refresh=false", "--refresh=false", "--refresh"} {
		d.Write(e2e.Out+"/files/a.txt", "wrong")
		d.Run(0, "-p", "download", flag, "--checksums", "SUMS", site.URL+"/a.txt")
		d.Saved(site.URL+"/a.txt", "right")
	}
}

func TestACutPageOfAMirrorIsWrittenAgain(t *testing.T) {
	t.Parallel()
	site, d := start(t, library())
	d.Run(0, "-p", "mirror", site.URL)
	whole := d.Tree("mirror")
	must(t, os.Truncate(inOutput(d, "mirror/"+site.Host()+"/index.html"), 10))
	d.Run(0, "-p", "mirror", site.URL)
	e2e.Equal(t, "the mirror", d.Tree("mirror"), whole)
	d.Run(0, "-p", "mirror", site.URL).Says("already complete")
}

func TestANewChecksumFetchesTheNewRelease(t *testing.T) {
	t.Parallel()
	site, d := start(t, nil)
	for _, release := range []string{"one", "two"} {
		site.Set(e2e.Pages{"/a.txt": release})
		d.Write("SUMS", fmt.Sprintf("%x  a.txt\n", sha256.Sum256([]byte(release))))
		d.Run(0, "-p", "download", "--checksums", "SUMS", site.URL+"/a.txt")
		d.Saved(site.URL+"/a.txt", release)
	}
	e2e.Equal(t, "the earlier release", d.Read("previous/files/a.txt"), "one")
}
