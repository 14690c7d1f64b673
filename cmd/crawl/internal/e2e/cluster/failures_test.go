//go:build unix

package cluster

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/frontier/postgrestest"
	"example.com/crawl/storage/manifest"
)

func allDone(t *testing.T, lines map[string]manifest.Line, want []string) {
	t.Helper()
	once(t, "the manifest", slices.Collect(maps.Keys(lines)), want)
	for url, line := range lines {
		if line.Status != manifest.Done {
			t.Fatalf("%s is %s: %s", url, line.Status, line.Reason)
		}
	}
}

func TestCrawlOutlivesKillFreezeAndRestart(t *testing.T) {
	t.Parallel()
	const perHost = 2
	r, site := newRigOn(t, postgrestest.New(t)), newChains(t, 12)
	r.Write("seeds.txt", site.seeds(2*perHost))
	r.Write("job.yaml", titleRule)
	job := r.Start(r.on("-p", "job.yaml", "--warc", "--per-host", fmt.Sprint(perHost),
		"-H", "From: ${WORKER}", "seeds.txt")...)
	a := r.worker("a")
	site.awaitWorkers("a")
	b, c := r.worker("b"), r.worker("c")
	site.awaitWorkers("a", "b", "c")

	a.Kill()
	signal(t, b, syscall.SIGSTOP)
	r.electAfter(stuckAfter)
	usual := site.latency.Swap(int64(3 * time.Second)) // so that the site stays small during the wait
	r.awaitSessions(1)
	site.latency.Store(usual)
	site.awaitMore(100)
	if folders, _ := filepath.Glob(filepath.Join(r.Path, e2e.Out, ".crawl", "worker-*")); len(folders) > 1 {
		t.Errorf("a worker that was evicted could still publish what it has staged in %v", folders)
	}
	signal(t, b, syscall.SIGCONT)
	site.awaitWorkers("b", "c")

	r.server.Stop()
	must(t, r.server.Start())
	site.awaitMore(200)
	site.end()
	job.Expect(0)
	b.Expect(0).Says("joining again")
	c.Expect(0)

	urls, lines := site.urls(), r.Manifest()
	allDone(t, lines, urls)
	once(t, "items", titles(t, r.Read("items/page.jsonl")), urls)
	once(t, "WARC responses", archived(t, r.Read("warc/crawl-00000.warc.gz")), urls)
	saved := r.Tree("files")
	for url, line := range lines {
		if saved[strings.TrimPrefix(line.Path, "files/")] != line.SHA256 || len(saved) != len(lines) {
			t.Fatalf("%s is not in %s, or is among %d files for %d URLs", url, line.Path, len(saved), len(lines))
		}
	}
	if site.most != perHost {
		t.Errorf("a host had %d requests at once, want %d", site.most, perHost)
	}
}

func TestDatasetOnS3OutlivesKillFreezeAndRestart(t *testing.T) {
	t.Parallel()
	const rows, shardSize = 300, 50
	r := newRigOn(t, postgrestest.New(t))
	bucket := newBucket(t, r.Dir)
	// Each answer takes a ticket, so that the job cannot end before the test has done its worst.
	tickets := make(chan struct{}, rows)
	allow := func(n int) {
		for range n {
			tickets <- struct{}{}
		}
	}
	site := newFarm(t, 12, 0, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-tickets:
			picture(w, r)
		case <-r.Context().Done():
		}
	})
	table, urls, want := "url,caption\n", []string{}, []string{}
	for i := range rows {
		urls = append(urls, fmt.Sprintf("%s/%d.png", site.origins[i%len(site.origins)], i))
		want = append(want, fmt.Sprint("row ", i))
		table += urls[i] + "," + want[i] + "\n"
	}
	r.Write("rows.csv", table)
	r.Write("job.yaml", fmt.Sprintf("extends: dataset\ndataset: {shard_size: %d}\n", shardSize))
	a, b, c := r.worker("a"), r.worker("b"), r.worker("c")
	job := r.Start(r.on("-p", "job.yaml", "-o", bucket.address, "--allow-private",
		"--timeout", "5m", "--stall-timeout", "5m", "--caption-column", "caption", "rows.csv")...)
	r.awaitStatus("three workers", func(s crawler.Status) bool { return len(s.Workers) == 3 })
	allow(rows / 3)
	r.awaitStatus("some rows", func(s crawler.Status) bool { return s.Counts.Done > 0 })
	allow(rows / 3)
	a.Kill()
	signal(t, b, syscall.SIGSTOP)
	r.electAfter(stuckAfter)
	r.awaitSessions(1)
	signal(t, b, syscall.SIGCONT)
	r.server.Stop()
	must(t, r.server.Start())
	close(tickets)
	job.Expect(0)
	b.Expect(0)
	c.Expect(0)

	bucket.download()
	allDone(t, r.Manifest(), urls)
	var got []string
	for shard := range rows / shardSize {
		got = append(got, captions(t, r.Read(fmt.Sprintf("dataset/%05d.tar", shard)))...)
	}
	once(t, "samples", got, want)
}

func TestWorkersPackShardsWithoutTheSubmitter(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newFarm(t, 1, 0, picture)
	r.Write("rows.csv", "url,caption\n"+site.origins[0]+"/a.png,first\n")
	args := r.on("-p", "dataset", "--allow-private", "--caption-column", "caption", "rows.csv")
	r.Run(0, append(args, "--max-time", "300ms")...).Says("max-time")
	r.worker("a").Expect(0).Says("has been stopped")

	job := r.Start(args...)
	r.awaitSeeded()
	signal(t, job, os.Interrupt)
	job.Expect(130).Says("the workers go on with the job")
	r.worker("a").Expect(0)
	once(t, "samples", captions(t, r.Read("dataset/00000.tar")), []string{"first"})
	r.Run(0, args...)
	allDone(t, r.Manifest(), []string{site.origins[0] + "/a.png"})
}

func TestLongTransferIsNotTakenOver(t *testing.T) {
	t.Parallel()
	r, release := newRig(t), make(chan struct{})
	site := newFarm(t, 6, 0, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			picture(w, r)
		case <-r.Context().Done():
		}
	})
	var urls []string
	for _, origin := range site.origins {
		urls = append(urls, origin+"/slow.png")
	}
	job := r.Start(r.on(append(urls, "-p", "download", "--timeout", "5m", "--stall-timeout", "5m")...)...)
	a := r.worker("a")
	site.await("all transfers", func() bool { return site.requests >= len(urls) })
	b := r.worker("b")
	r.awaitSessions(2)
	e2e.Equal(t, "batches taken for stuck", r.awaitRescue(), 0)
	close(release)
	job.Expect(0)
	b.Expect(0)
	allDone(t, r.Manifest(), urls)
	a.Expect(0)
	if site.requests != len(urls) {
		t.Errorf("%d files took %d requests", len(urls), site.requests)
	}
}
