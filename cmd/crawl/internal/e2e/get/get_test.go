// Package get tests "crawl get" through the built command.
package get

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// contents returns what is in the directory. A folder reads as empty.
func contents(t *testing.T, d *e2e.Dir) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(d.Path, entry.Name()))
		found[entry.Name()] = string(content)
	}
	return found
}

func randomText(seed byte, size int) string {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(text)
	return string(text)
}

// cutAt sends the header for all of body and then only its start. after runs before the connection is broken.
func cutAt(body string, n int, after http.HandlerFunc, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e2e.Serve("", body[:n], append(header, "Content-Length", strconv.Itoa(len(body)))...)(w, r)
		_ = http.NewResponseController(w).Flush()
		if after != nil {
			after(w, r)
		}
		panic(http.ErrAbortHandler)
	}
}

func withRanges(body, etag string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", etag)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}
}

func TestOnlyTheFilesAreLeft(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{
		"/a.txt":  e2e.Serve("", "a"),
		"/latest": e2e.Redirect("/kit?id=7"),
		"/kit":    e2e.Serve("", "kit", "Content-Disposition", `attachment; filename="../kit.tgz"`),
		"/b.pdf":  e2e.Redirect("/login"),
		"/login":  e2e.Serve("text/html", "<form>"),
	}), e2e.NewDir(t)
	d.Run(0, "get", site.URL+"/a.txt", site.URL+"/latest").Says("Saved a.txt", "Saved kit.tgz")
	d.Run(0, "get", "-O", "mine", site.URL+"/a.txt")
	d.Run(3, "get", site.URL+"/lost", site.URL+"/b.pdf").Says("HTTP 404", "login")
	d.Run(2, "get", "-O", "mine", site.URL+"/a.txt", site.URL+"/latest")
	d.Run(2, "-o", "-", site.URL).Says("crawl get -O -")
	e2e.Equal(t, "standard output", d.Run(0, "get", "-O", "-", site.URL+"/a.txt", site.URL+"/latest").Stdout, "akit")
	e2e.Equal(t, "files", contents(t, d), map[string]string{"a.txt": "a", "kit.tgz": "kit", "mine": "a"})
}

func TestAFileIsNeverReplacedSilently(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{"/1/a.txt": e2e.Serve("", "new"), "/2/a.txt": e2e.Echo}), e2e.NewDir(t)
	for _, mine := range []string{"old", "longer"} {
		d.Write("a.txt", mine)
		d.Run(3, "get", site.URL+"/1/a.txt").Says("--overwrite")
		e2e.Equal(t, "files", contents(t, d), map[string]string{"a.txt": mine})
	}
	d.Run(0, "get", "--overwrite", site.URL+"/1/a.txt")
	d.Run(0, "get", site.URL+"/1/a.txt", site.URL+"/2/a.txt").Says("a.txt is already there", "Saved a~")
	e2e.Equal(t, "the first file", contents(t, d)["a.txt"], "new")
}

func TestChecksumsAndLogins(t *testing.T) {
	t.Parallel()
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("disk")))
	private := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "tide" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			_, _ = io.WriteString(w, body)
		}
	}
	site, d := e2e.NewServer(t, e2e.Routes{
		"/a.iso": private("disk"), "/b.iso": private("damaged"), "/SUMS": private(sum + "  a.iso\n" + sum + "  b.iso\n"),
	}), e2e.NewDir(t)
	get := func(code int, args ...string) *e2e.Process {
		return d.Run(code, append([]string{"get", "--user", "ann:tide"}, args...)...)
	}
	get(3, "--checksums", site.URL+"/SUMS", site.URL+"/a.iso", site.URL+"/b.iso").Says("checksum mismatch")
	get(2, "--checksums", site.URL+"/SUMS", site.URL+"/c.iso").Says("no checksum for c.iso")
	e2e.Equal(t, "files", contents(t, d), map[string]string{"a.iso": "disk"})
	e2e.Equal(t, "a good file", get(0, "-O", "-", "--checksum", "sha256="+sum, site.URL+"/a.iso").Stdout, "disk")
	e2e.Equal(t, "a bad file", get(3, "-O", "-", "--checksum", sum, site.URL+"/b.iso").Stdout, "")

	d.Run(3, "-p", "download", "--user", "ann:tide", "--checksums", site.URL+"/SUMS", site.URL+"/a.iso", site.URL+"/b.iso")
	d.Saved(site.URL+"/a.iso", "disk")
	d.Ended(site.URL+"/b.iso", "failed checksum")
}

func TestALargeFileIsSplit(t *testing.T) {
	t.Parallel()
	body, ranged := randomText(1, 9<<20), e2e.NewGate()
	ranged.Open()
	site, d := e2e.NewServer(t, nil), e2e.NewDir(t)
	// The first answer stalls until a second connection has asked for a part.
	untilSplit := func(http.ResponseWriter, *http.Request) { <-ranged.Arrived }
	site.Handle("/a.iso", e2e.InTurn(
		cutAt(body, 1<<10, untilSplit, "Etag", `"1"`, "Accept-Ranges", "bytes"), ranged.Before(withRanges(body, `"1"`))))
	d.Run(0, "get", site.URL+"/a.iso")
	e2e.Equal(t, "the file is whole", contents(t, d)["a.iso"] == body, true)
}

func TestStandardOutputGetsEachByteOnce(t *testing.T) {
	t.Parallel()
	body, other := randomText(1, 100_000), randomText(2, 100_000)
	site, d := e2e.NewServer(t, e2e.Routes{
		"/ranges":  e2e.InTurn(cutAt(body, 30_000, nil, "Etag", `"1"`), withRanges(body, `"1"`)),
		"/whole":   e2e.InTurn(cutAt(body, 30_000, nil), cutAt(body, 60_000, nil), e2e.Serve("", body)),
		"/changed": e2e.InTurn(cutAt(body, 30_000, nil, "Etag", `"1"`), withRanges(other, `"2"`)),
	}), e2e.NewDir(t)
	for _, path := range []string{"/ranges", "/whole"} {
		e2e.Equal(t, path+" is whole", d.Run(0, "get", "-O", "-", site.URL+path).Stdout == body, true)
	}
	e2e.Equal(t, "the range", site.Hits("/ranges")[1].Header.Get("Range"), "bytes=30000-")
	changed := d.Run(3, "get", "-O", "-", site.URL+"/changed").Says("changed")
	e2e.Equal(t, "only the old start is written", changed.Stdout == body[:30_000], true)
}

func TestAKilledDownloadContinues(t *testing.T) {
	t.Parallel()
	body := randomText(1, 4<<20)
	site, d := e2e.NewServer(t, e2e.Routes{
		"/a.iso": e2e.InTurn(cutAt(body, 2<<20, e2e.Hang, "Etag", `"1"`), withRanges(body, `"1"`)),
	}), e2e.NewDir(t)
	first := d.Start("get", site.URL+"/a.iso")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		records, _ := filepath.Glob(filepath.Join(d.Path, ".crawl-get-*", "*.resume"))
		if len(records) == 0 {
			continue
		}
		if info, err := os.Stat(records[0]); err == nil && info.Size() > 0 {
			break
		}
	}
	d.Run(1, "get", site.URL+"/a.iso").Says("another process")
	first.Kill()
	d.Run(0, "get", site.URL+"/a.iso")
	found := contents(t, d)
	e2e.Equal(t, "only the whole file is there", len(found) == 1 && found["a.iso"] == body, true)
	e2e.Equal(t, "the rest was asked for", site.Hits("/a.iso")[1].Header.Get("Range") != "", true)
}

func TestAServerCannotChooseAHiddenName(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{
		"/kit":     e2e.Serve("", "kit", "Content-Disposition", `attachment; filename=".bashrc"`),
		"/latest":  e2e.Redirect("/.ci.yml"),
		"/.ci.yml": e2e.Serve("application/octet-stream", "a"),
	}), e2e.NewDir(t)
	d.Run(0, "get", site.URL+"/kit", site.URL+"/latest").Says("Saved _bashrc", "Saved _ci.yml")
	d.Run(0, "get", site.URL+"/.ci.yml").Says("Saved .ci.yml")
}

func TestOverwriteKeepsTheMode(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{"/key.txt": e2e.Serve("", "new")}), e2e.NewDir(t)
	key := filepath.Join(d.Path, "key.txt")
	if err := os.WriteFile(key, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.Run(0, "get", "--overwrite", site.URL+"/key.txt")
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
