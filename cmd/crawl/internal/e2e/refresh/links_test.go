package refresh

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// web holds the pages that each page links to. Page 0 is the seed.
type web [][]int

func randomWeb(random *rand.Rand) web {
	w := make(web, 24)
	for from := range w {
		w[from] = []int{random.IntN(len(w)), random.IntN(len(w))}
	}
	w[0] = []int{1, 2, 3}
	return w
}

func (w web) pages() e2e.Pages {
	pages := e2e.Pages{}
	for from, targets := range w {
		var refs []string
		for _, to := range targets {
			refs = append(refs, fmt.Sprint("/", to))
		}
		pages[fmt.Sprint("/", from)] = page(fmt.Sprint("page ", from), refs...)
	}
	return pages
}

// depths returns the depth of each page that is at most limit links from the seed.
func (w web) depths(limit int) map[int]int {
	depths := map[int]int{0: 0}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, to := range w[queue[0]] {
			if _, known := depths[to]; !known && depths[queue[0]] < limit {
				depths[to] = depths[queue[0]] + 1
				queue = append(queue, to)
			}
		}
	}
	return depths
}

// A refresh takes over the links of unchanged pages without reading them, which must not show in its result.
func TestRefreshReachesWhatTheLinksLeadTo(t *testing.T) {
	t.Parallel()
	const limit = 4
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			w := randomWeb(random)
			site, d := start(t, w.pages())
			for round := range 6 {
				if round > 1 { // one link below the seed now leads elsewhere
					w[w[1+random.IntN(3)][0]][random.IntN(2)] = random.IntN(len(w))
					site.Set(w.pages())
				}
				asked := len(site.Hits("/"))
				d.Run(0, "--refresh", "--ignore-robots", "--depth", fmt.Sprint(limit), site.URL+"/0")

				want, got := map[string]int{}, map[string]int{}
				for number, depth := range w.depths(limit) {
					want[fmt.Sprint(site.URL, "/", number)] = depth
				}
				for url, line := range d.Manifest() {
					if line.Status == "done" {
						got[url] = line.Depth
					}
				}
				e2e.Equal(t, fmt.Sprint("depths in round ", round), got, want)
				var targets []string
				for _, hit := range site.Hits("/")[asked:] {
					targets = append(targets, hit.Target)
				}
				slices.Sort(targets)
				if len(slices.Compact(slices.Clone(targets))) != len(targets) {
					t.Errorf("round %d asked twice for one of %v", round, targets)
				}
			}
		})
	}
}

func TestAPageLosesTheRoleThatOnlyADroppedLinkGaveIt(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{
		"/": page("home", "hub") + `<object data=shown></object>`, "/hub": page("hub", "shown"),
		"/shown": page("shown", "beyond"), "/beyond": page("beyond"),
	})
	d.Run(0, site.URL)
	site.Set(e2e.Pages{"/hub": page("hub", "/")})
	d.Run(0, "--refresh", site.URL)
	e2e.Equal(t, "changes", site.Lines(d.Read("changes.tsv")), []string{"changed\t/hub", "gone\t/beyond"})
}

func TestARefreshAsksOnceForASitemapAndHoldsItToTheNewSeeds(t *testing.T) {
	t.Parallel()
	site, d := start(t, e2e.Pages{
		"/a/": page("a"), "/b/": page("b"), "/b/listed": page("listed"),
		"/sitemap.xml": `<urlset><url><loc>{site}/b/listed</loc></url></urlset>`,
	})
	d.Run(0, "-p", "markdown", "--sitemap", site.URL+"/a/")
	d.Run(0, "-p", "markdown", "--sitemap", "--refresh", site.URL+"/a/", site.URL+"/b/")
	d.Ended(site.URL+"/b/listed", "done")
	e2e.Equal(t, "requests for the sitemap", len(site.Hits("/sitemap.xml")), 2)
}
