//go:build unix

package cluster

import (
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestWorkersShareOneHostWithinItsLimit(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newChains(t, 1)
	r.Write("seeds.txt", site.seeds(40))
	job := r.Start(r.on("--per-host", "5", "-j", "2", "-H", "From: ${WORKER}", "seeds.txt")...)
	for _, name := range []string{"a", "b", "c", "d"} {
		r.worker(name)
	}
	site.awaitWorkers("a", "b", "c", "d")
	site.await("the host's limit to be reached", func() bool { return site.most >= 5 })
	site.awaitMore(100)
	site.end()
	job.Expect(0)
	allDone(t, r.Manifest(), site.urls())
	if site.most != 5 {
		t.Errorf("the host had %d requests at once, want 5", site.most)
	}
}

// Workers are stopped during their first request, so that every delay must pass from one worker to the next.
func TestDelayHoldsFromWorkerToWorker(t *testing.T) {
	t.Parallel()
	const delay = 2 * time.Second
	workers := map[string]*e2e.Process{}
	var mu sync.Mutex
	r, site := newRig(t), newFarm(t, 1, 0, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		// Four URLs need three handovers. The other workers stay, also if a request is repeated.
		if name := r.Header.Get("From"); workers[name] != nil && len(workers) > 2 {
			_ = workers[name].Cmd.Process.Signal(os.Interrupt) // it runs, since it waits for this answer
			delete(workers, name)
		}
		picture(w, r)
	})
	urls, list := site.list(4)
	r.Write("list.txt", list)
	job := r.Start(r.on("-p", "download", "--delay", delay.String(), "--per-host", "1",
		"-H", "From: ${WORKER}", "list.txt")...)
	mu.Lock()
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		workers[name] = r.worker(name)
	}
	mu.Unlock()
	job.Expect(0)
	allDone(t, r.Manifest(), urls)
	// A request that is late on its way comes close to the next, but not to the one after that: the next starts only
	// once it has been answered.
	for i := 2; i < len(site.arrivals); i++ {
		if gap := site.arrivals[i].Sub(site.arrivals[i-2]); gap < delay {
			t.Errorf("three requests came within %s", gap)
		}
	}
}

func TestRetryAfterHoldsForAllWorkers(t *testing.T) {
	t.Parallel()
	const wait, notice = 5 * time.Second, 3 * time.Second // the notice allows for a loaded machine
	refuse, refused := make(chan struct{}, 1), make(chan time.Time, 1)
	r, site := newRig(t), newFarm(t, 1, 500*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-refuse:
			refused <- time.Now()
			w.Header().Set("Retry-After", "5")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			picture(w, r)
		}
	})
	urls, list := site.list(200)
	r.Write("list.txt", list)
	job := r.Start(r.on("-p", "download", "-j", "2", "-H", "From: ${WORKER}", "list.txt")...)
	r.worker("a")
	r.worker("b")
	site.awaitWorkers("a", "b")
	refuse <- struct{}{}
	began := <-refused
	time.AfterFunc(wait, func() { site.latency.Store(0) })
	job.Expect(0)
	allDone(t, r.Manifest(), urls)
	for _, arrival := range site.arrivals {
		if after := arrival.Sub(began); after > notice && after < wait {
			t.Errorf("a request came %s into a wait of %s", after, wait)
		}
	}
}
