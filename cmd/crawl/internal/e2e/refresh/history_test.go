package refresh

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/storage/manifest"
)

// Whatever was done to a site and its job before, pruning leaves what a fresh crawl gives.
// CRAWL_TEST_HISTORIES asks for more of them.
func TestAnyHistoryEndsAsAFreshCrawl(t *testing.T) {
	t.Parallel()
	histories, _ := strconv.Atoi(os.Getenv("CRAWL_TEST_HISTORIES"))
	for seed := range max(histories, 15) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := &history{
				t: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), site: e2e.NewSite(t, nil), answers: map[string]answer{},
			}
			profiles := []string{"site", "mirror", "markdown", "p.yaml", "mirror.yaml"}
			job := []string{"-p", profiles[seed%len(profiles)], "--retries", "0", h.site.URL + "/"}
			old, fresh := newDir(t), newDir(t)
			for _, d := range []*e2e.Dir{old, fresh} {
				d.Write("mirror.yaml", strings.Replace(scraper, "scrape", "mirror", 1))
			}

			h.edit(false)
			h.run(old, job)
			for range 4 {
				if h.chance(60) {
					h.edit(true)
				}
				if h.chance(15) {
					h.run(old, []string{"retry"})
					continue
				}
				h.run(old, job, h.oneOf("", "--refresh", "--refresh", "--prune"),
					h.oneOf("", "", "--max-pages 2"), h.oneOf("", "", "", "--depth 1", "--exclude */b"))
			}
			h.edit(false)
			h.run(old, job) // ends the pass that was left unfinished
			h.run(old, job, "--prune-most")
			h.run(fresh, job)
			e2e.Equal(t, "the outcome", outcomeOf(old), outcomeOf(fresh))
		})
	}
}

// answer is what a target serves: a page, or else a status.
type answer struct {
	page, location string
	status         int
}

// history is a small site that is edited and crawled at random. A test that fails shows its steps.
type history struct {
	*rand.Rand
	t       *testing.T
	site    *e2e.Server
	answers map[string]answer
}

func targets() []string {
	return []string{"/", "/index.html", "/a", "/b", "/c", "/d/", "/d/index.html", "/e", "/f", "/s.css"}
}

func (h *history) chance(percent int) bool { return h.IntN(100) < percent }

func (h *history) oneOf(choices ...string) string { return choices[h.IntN(len(choices))] }

// invent returns an answer for the target at a place. Redirects lead to earlier ones, and so never in a circle.
func (h *history) invent(place int, mayForbid bool) answer {
	all := targets()
	pages := all[:len(all)-1]
	switch luck := h.IntN(100); {
	case place == len(pages):
		return answer{page: fmt.Sprintf("a{top:%d}", h.IntN(3))}
	case place > 0 && luck < 12:
		return answer{status: http.StatusFound, location: h.oneOf(pages[:place]...)}
	case place > 0 && luck < 20:
		return answer{status: http.StatusNotFound}
	case mayForbid && luck < 35:
		return answer{status: http.StatusForbidden}
	}
	text := page(fmt.Sprint(all[place], " ", h.IntN(3)), h.oneOf(pages...), h.oneOf(pages...),
		h.oneOf(pages...)) + "<p>text</p>"
	if h.chance(30) {
		text += "<link rel=stylesheet href=/s.css>"
	}
	return answer{page: text}
}

// edit changes some answers. A forbidden page keeps its old copy, so a site that is to be compared has none.
func (h *history) edit(mayForbid bool) {
	for place, target := range targets() {
		if old, known := h.answers[target]; !known || h.chance(30) || !mayForbid && old.status == http.StatusForbidden {
			h.answers[target] = h.invent(place, mayForbid)
		}
	}
	for _, folder := range []string{"/", "/d/"} {
		if h.chance(60) && h.answers[folder].page != "" {
			h.answers[folder+"index.html"] = h.answers[folder]
		}
	}
	for _, target := range targets() {
		a := h.answers[target]
		h.site.Handle(target, h.site.Page(a.page))
		if a.page == "" {
			h.site.Handle(target, e2e.Status(a.status, "Location", a.location))
		}
		h.t.Logf("%s serves %#v", target, a)
	}
}

// run runs the command, and checks that each file in the manifest holds what its line says.
func (h *history) run(d *e2e.Dir, args []string, more ...string) {
	h.t.Helper()
	args = slices.Concat(args, strings.Fields(strings.Join(more, " ")))
	h.t.Log("crawl", args)
	if p := d.Start(args...).Wait(); p.Code != 0 && p.Code != 3 {
		h.t.Fatalf("exit code %d\n%s", p.Code, p.Stderr)
	}
	files := d.Tree("")
	for url, line := range d.Manifest() {
		if line.Path != "" {
			e2e.Equal(h.t, "the SHA-256 of "+url, files[line.Path], line.SHA256)
		}
	}
}

// outcome leaves out the names of files, since a name once given stays, and the outputs that refer to them.
type outcome struct {
	Done     map[string]string // each URL's SHA-256
	Contents []string          // that of each saved file, and of the items
	Counts   map[string]int    // of the files in each folder
}

func outcomeOf(d *e2e.Dir) outcome {
	o := outcome{Done: map[string]string{}, Counts: map[string]int{}}
	for url, line := range d.Manifest() {
		if line.Status == manifest.Done {
			o.Done[url] = line.SHA256
		}
	}
	made := outputs(d)
	maps.DeleteFunc(made, func(name, _ string) bool {
		folder, _, _ := strings.Cut(name, "/")
		o.Counts[folder]++
		return folder != "files" && folder != "items"
	})
	o.Contents = slices.Sorted(maps.Values(made))
	return o
}
