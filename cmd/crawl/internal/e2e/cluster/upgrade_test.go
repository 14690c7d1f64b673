//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// The fixture is a job of the release with state version 1, dumped after all its processes were killed. It crawls two
// chains of six pages through a proxy. Three pages of each are done, and the fourth was being fetched.
func TestJobOfVersion1GoesOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	proxy := newFarm(t, 1, 0, func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(path.Base(r.URL.Path))
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<h1>%s</h1><a href="/%d">next</a>`, r.URL, min(n+1, 6))
	})
	dump, err := os.ReadFile("testdata/version1/dump.sql")
	must(t, err)
	_, schema, _ := strings.Cut(r.url, "search_path=")
	_, err = r.connect().Exec(t.Context(), strings.ReplaceAll(string(dump), "job1", schema))
	must(t, err)
	output := filepath.Join(r.Path, "moved")
	must(t, os.CopyFS(output, os.DirFS("testdata/version1/output")))
	r.Write("job.yaml", titleRule)

	worker := r.worker("a", "-o", output, "--proxy", proxy.origins[0])
	r.Run(0, r.on("-p", "job.yaml", "-o", output, "--warc", "--proxy", proxy.origins[0],
		"http://127.0.0.2/1", "http://127.0.0.3/1")...)
	worker.Expect(0)

	must(t, os.Rename(output, filepath.Join(r.Path, e2e.Out)))
	var urls []string
	for _, host := range []string{"127.0.0.2", "127.0.0.3"} {
		for n := 1; n <= 6; n++ {
			url := fmt.Sprintf("http://%s/%d", host, n)
			urls = append(urls, url)
			e2e.Equal(t, "requests for "+url, proxy.timesAsked(url), n/4)
		}
	}
	allDone(t, r.Manifest(), urls)
	once(t, "items", titles(t, r.Read("items/page.jsonl")), urls)
	once(t, "WARC responses", archived(t, r.Read("warc/crawl-00000.warc.gz")), urls)
}
