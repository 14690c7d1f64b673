package refresh

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// A folder and its index.html share a file while they are the same, whichever is served first.
func TestTwinsInARefresh(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		holder, sharer string // "" fails
		files          int
	}{
		"both change":                  {"new", "new", 1},
		"they part":                    {"new", "other", 2},
		"the holder changes":           {"new", "old", 2},
		"the sharer changes":           {"old", "new", 2},
		"the holder changes, it fails": {"new", "", 2},
	} {
		for _, first := range []string{"*/", "*/index.html"} {
			t.Run(name+" "+first, func(t *testing.T) {
				t.Parallel()
				site, d := start(t, e2e.Pages{"/": "old", "/index.html": "old"})
				d.Write("first.yaml", "extends: mirror\nrules: [{match: '"+first+"', priority: 1}]")
				run := func(args ...string) {
					d.Start(append(args, "--retries", "0", site.URL+"/", site.URL+"/index.html")...).Wait()
					files := d.Tree("")
					for url, line := range d.Manifest() {
						e2e.Equal(t, "the SHA-256 of "+url, files[line.Path], line.SHA256)
					}
				}
				run("-p", "mirror", "--max-pages", "1")
				run("-p", "mirror")
				site.Set(e2e.Pages{"/": c.holder, "/index.html": c.sharer})
				if c.sharer == "" {
					site.Fail(http.StatusForbidden, "/index.html")
				}
				run("-p", "first.yaml", "--refresh", "--max-pages", "1")
				run("-p", "first.yaml", "--refresh")
				e2e.Equal(t, "files", []int{len(d.Tree("files")), len(d.Tree("mirror/" + site.Host()))}, []int{c.files, c.files})
				d.Saved(site.URL+"/", c.holder)
				if names := slices.Collect(maps.Keys(d.Tree(".crawl"))); strings.Contains(strings.Join(names, " "), "twins") {
					t.Errorf("the job's folder holds %v", names)
				}
			})
		}
	}
}
