package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/crawl/storage/frontier/postgrestest"
)

const (
	// databaseFile, in the work folder, holds the URL of a run's database.
	databaseFile = "database"
	// killAfter is when a job that loses a worker does so.
	killAfter = 3 * time.Second
)

// clusterJobs run separate worker processes on a PostgreSQL server of their own, without fsync.
func clusterJobs() []job {
	const latency = 250 * time.Millisecond
	workers := func(n int, target float64, more string) side {
		return side{
			name: fmt.Sprintf("crawl, workers: %d", n), target: target,
			command: fmt.Sprintf("$BENCH child cluster $WORK $CRAWL %d 0 -q -o $OUT -p download -i $LIST %s", n, more),
		}
	}
	killed := workers(2, 0, "-j 32") // slow enough for the kill to come halfway
	killed.command = strings.Replace(killed.command, " 2 0 ", " 2 1 ", 1)
	const oneHost = "--per-host 24 -j 6"
	return []job{
		{
			name: "cluster-host", title: "2,400 URLs on one host that answers in 250 ms, " + oneHost,
			input: clusterWeb{hosts: 1, urls: 2400, latency: latency}.serve,
			sides: []side{workers(4, 0, oneHost), workers(1, 3, oneHost)},
			goals: func(ours, _ measure) []goal {
				return []goal{atMost("requests at once at the host", "%.0f", float64(ours.mostAtHost), 24)}
			},
		}, {
			name: "cluster-hosts", title: "16,000 URLs on 200 hosts that answer in 250 ms, -j 32",
			input: clusterWeb{hosts: 200, urls: 16_000, latency: latency}.serve,
			sides: []side{workers(4, 0, "-j 32"), workers(1, 3.5, "-j 32")},
		}, {
			name: "cluster-far", title: "The same, with 5 ms each way between the workers and the database",
			input: clusterWeb{hosts: 200, urls: 16_000, latency: latency, distance: 5 * time.Millisecond}.serve,
			sides: []side{workers(8, 0, "-j 32"), workers(1, 6, "-j 32")},
		}, {
			name: "cluster-kill", title: "2,000 URLs on 200 hosts, and one of two workers is killed",
			input: clusterWeb{hosts: 200, urls: 2000, latency: latency}.serve,
			sides: []side{killed},
			goals: func(ours, _ measure) []goal {
				return []goal{atMost("from the kill to the job's end", "%.0f s", (ours.wall - killAfter).Seconds(), 90)}
			},
		}, {
			name: "cluster-database", title: "200,000 URLs on 200 hosts that answer at once",
			input: clusterWeb{hosts: 200, urls: 200_000}.serve,
			sides: []side{workers(2, 0, "-j 32")},
			goals: func(ours, _ measure) []goal {
				perURL := float64(ours.databaseCPU.Microseconds()) / float64(ours.count)
				return []goal{atMost("database processor time for a URL", "%.0f µs", perURL, 93)}
			},
		},
	}
}

// clusterWeb is a database and some hosts.
type clusterWeb struct {
	hosts, urls int
	latency     time.Duration // of each answer
	distance    time.Duration // to the database, each way
}

func (w clusterWeb) serve(_ context.Context, l *lab) (workload, error) {
	database, err := postgrestest.Launch()
	if err != nil {
		return workload{}, err
	}
	relay, err := newRelay(database.Address, w.distance)
	if err != nil {
		return workload{}, errors.Join(err, database.Close())
	}
	url := database.URL()
	if w.distance > 0 {
		url = strings.Replace(url, database.Address, relay.Addr().String(), 1)
	}
	counter := &requestCounter{latency: w.latency, open: map[string]int{}}
	servers := make([]*httptest.Server, w.hosts)
	for i := range servers {
		servers[i] = httptest.NewServer(counter)
	}
	load := workload{close: func() {
		for _, server := range servers {
			server.Close()
		}
		_ = errors.Join(relay.Close(), database.Close()) // the run's result stands
	}}
	want := contents{}
	for i := range w.urls {
		path := fmt.Sprintf("/collection/%d/item-%d.bin", i/1000, i)
		load.urls = append(load.urls, servers[i%w.hosts].URL+path)
		want[fingerprintText(path)]++
	}
	load.check = func(ctx context.Context, out string, m *measure) error {
		m.mostAtHost, m.databaseCPU = counter.mostAtOnce(), database.Stop()
		return want.checkSaved(ctx, out, m)
	}
	return load, os.WriteFile(filepath.Join(l.work, databaseFile), []byte(url), 0o644)
}

// requestCounter answers each request with its path, and notes the most that any host had at once.
type requestCounter struct {
	latency time.Duration

	mu   sync.Mutex
	open map[string]int
	most int
}

func (c *requestCounter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.add(r.Host, 1)
	time.Sleep(c.latency)
	c.add(r.Host, -1)
	w.Header().Set("Content-Type", "application/octet-stream")
	fmt.Fprint(w, r.URL.Path)
}

func (c *requestCounter) add(host string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[host] += n
	c.most = max(c.most, c.open[host])
}

func (c *requestCounter) mostAtOnce() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.most
}

// runCluster runs a job from its submission to its manifest. Its arguments are the work folder, the crawl binary, the
// number of workers, how many of them to kill, and the job's own arguments.
func runCluster(args []string) error {
	url, errURL := os.ReadFile(filepath.Join(args[0], databaseFile))
	count, errCount := strconv.Atoi(args[2])
	kills, errKills := strconv.Atoi(args[3])
	if err := errors.Join(errURL, errCount, errKills); err != nil {
		return err
	}
	ctx, stopWorkers := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stopWorkers()
	for i := range count {
		worker := exec.CommandContext(ctx, args[1], "worker", "-q", "--cluster", string(url))
		worker.Stderr = os.Stderr
		if err := worker.Start(); err != nil {
			return err
		}
		if i < kills {
			time.AfterFunc(killAfter, func() { _ = worker.Process.Kill() })
		}
		workers.Go(func() { _ = worker.Wait() }) // the job's output is what is checked
	}
	submitter := exec.Command(args[1], append(args[4:], "--cluster", string(url))...)
	submitter.Stderr = os.Stderr
	return submitter.Run()
}
