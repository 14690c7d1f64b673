//go:build unix

package cluster

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// waitLimit is how long a test waits for anything. A dead worker's URLs must be taken over within it.
const waitLimit = 2 * time.Minute

// farm is many slow hosts that note who asks them, and how much at once.
type farm struct {
	t       testing.TB
	origins []string
	latency atomic.Int64 // a time.Duration

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each request
	inFlight map[string]map[*http.Request]bool
	most     int            // requests that any host had at once
	asked    map[string]int // by URL
	requests int
	arrivals []time.Time
	byWorker map[string]int
}

func newFarm(t testing.TB, hosts int, latency time.Duration, handler http.HandlerFunc) *farm {
	f := &farm{
		t: t, changed: make(chan struct{}), byWorker: map[string]int{},
		inFlight: map[string]map[*http.Request]bool{}, asked: map[string]int{},
	}
	f.latency.Store(int64(latency))
	for range hosts {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			f.arrive(r)
			time.Sleep(time.Duration(f.latency.Load()))
			f.mu.Lock()
			delete(f.inFlight[r.Host], r)
			f.mu.Unlock()
			if r.URL.Path == "/robots.txt" {
				http.NotFound(w, r)
			} else {
				handler(w, r)
			}
		}))
		t.Cleanup(server.Close)
		f.origins = append(f.origins, server.URL)
	}
	return f
}

func (f *farm) arrive(r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inFlight[r.Host] == nil {
		f.inFlight[r.Host] = map[*http.Request]bool{}
	}
	open := f.inFlight[r.Host]
	open[r] = true
	maps.DeleteFunc(open, func(other *http.Request, _ bool) bool { return other.Context().Err() != nil }) // given up
	f.most = max(f.most, len(open))
	f.asked["http://"+r.Host+r.URL.Path]++
	f.requests++
	f.arrivals = append(f.arrivals, time.Now())
	f.byWorker[r.Header.Get("From")]++
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *farm) timesAsked(url string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked[url]
}

// await returns once a request has made a condition true, which is tested with the farm locked.
func (f *farm) await(what string, condition func() bool) {
	f.t.Helper()
	for timeout := time.After(waitLimit); ; {
		f.mu.Lock()
		met, changed := condition(), f.changed
		f.mu.Unlock()
		if met {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			f.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitMore returns after n more requests.
func (f *farm) awaitMore(n int) {
	f.t.Helper()
	goal := 0
	f.await("more requests", func() bool {
		if goal == 0 {
			goal = f.requests + n
		}
		return f.requests >= goal
	})
}

// awaitWorkers returns once each of these workers has made a new request.
func (f *farm) awaitWorkers(names ...string) {
	f.t.Helper()
	f.mu.Lock()
	clear(f.byWorker)
	f.mu.Unlock()
	f.await("requests from "+strings.Join(names, ", "), func() bool {
		return !slices.ContainsFunc(names, func(name string) bool { return f.byWorker[name] == 0 })
	})
}

// list returns n URLs on the first host, and the text of a file that lists them.
func (f *farm) list(n int) (urls []string, text string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf("%s/%d.png", f.origins[0], i))
	}
	return urls, strings.Join(urls, "\n")
}

// chains is a site that does not end until it is told to. Each page leads to the next of
// its chain, and to the first page of another host.
type chains struct {
	*farm
	pages  sync.Mutex
	ending bool
	next   map[string]string // by URL; a page stays as it was first served
}

func newChains(t testing.TB, hosts int) *chains {
	c := &chains{next: map[string]string{}}
	c.farm = newFarm(t, hosts, 100*time.Millisecond, c.serve)
	return c
}

func (c *chains) serve(w http.ResponseWriter, r *http.Request) {
	origin := "http://" + r.Host
	var chain, place int
	if _, err := fmt.Sscanf(r.URL.Path, "/%d-%d", &chain, &place); err != nil {
		http.NotFound(w, r)
		return
	}
	c.pages.Lock()
	defer c.pages.Unlock()
	url := origin + r.URL.Path
	if _, served := c.next[url]; !served {
		c.next[url] = fmt.Sprintf("/%d-%d", chain, place+1)
		if c.ending {
			c.next[url] = r.URL.Path
		}
	}
	neighbour := c.origins[(slices.Index(c.origins, origin)+1)%len(c.origins)]
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintf(w, `<h1>%s</h1><a href="%s">next</a><img src="%s/0-0">`, url, c.next[url], neighbour)
}

// seeds lists the first pages of n chains on each host.
func (c *chains) seeds(n int) string {
	var list strings.Builder
	for _, origin := range c.origins {
		for chain := range n {
			fmt.Fprintf(&list, "%s/%d-0\n", origin, chain)
		}
	}
	return list.String()
}

func (c *chains) end() {
	c.pages.Lock()
	defer c.pages.Unlock()
	c.ending = true
}

// urls returns every page that was served or linked to.
func (c *chains) urls() []string {
	c.pages.Lock()
	defer c.pages.Unlock()
	all := map[string]bool{}
	for url, next := range c.next {
		all[url], all[url[:strings.LastIndexByte(url, '/')]+next] = true, true
	}
	return slices.Collect(maps.Keys(all))
}
