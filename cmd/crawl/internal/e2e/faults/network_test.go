package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

func list(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

// await returns once the running job's progress is as wanted.
func await(t *testing.T, job *crawler.Job, wanted func(crawler.Progress) bool) {
	for range time.Tick(5 * time.Millisecond) {
		if p := job.Progress(); p.Stages != nil && wanted(p) || t.Context().Err() != nil {
			return
		}
	}
}

func TestALostNetworkIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		format string
		after  int64 // answers
		err    error
	}{
		"one host, no route":       {"http://a.test/%d", 20, syscall.ENETUNREACH},
		"many hosts, all refusing": {"http://h%d.test/%[1]d", 20, syscall.ECONNREFUSED},
		"two hosts, both refusing": {"http://a.test/%d\nhttp://b.test/%[1]d", 20, syscall.ECONNREFUSED},
		"from the start":           {"http://h%d.test/%[1]d", 0, syscall.ENETUNREACH},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var answers atomic.Int64
			var back atomic.Bool
			w := newWorld(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
				answers.Add(1)
				e2e.Serve("", "body", "Connection", "close")(w, r)
			}})
			w.fault = func(context.Context, string) error {
				if answers.Load() >= c.after && !back.Load() {
					return c.err
				}
				return nil
			}
			job, _ := w.job(t, "extends: download\nstages: {fetch: {retries: 0, concurrency: 4}}",
				list(c.format, 300/strings.Count(c.format, "http")))
			go func() {
				await(t, job, func(p crawler.Progress) bool { return p.Offline })
				back.Store(true)
			}()
			if counts := run(t, job); counts != (crawler.Counts{Done: 300}) {
				t.Errorf("the job ended with %+v", counts)
			}
		})
	}
}

func TestOneHostWithoutARouteIsNoLostNetwork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, e2e.Routes{"*": e2e.Echo})
	w.names = map[string]string{"six.test": "2001:db8::1"}
	w.fault = func(_ context.Context, address string) error {
		if strings.HasPrefix(address, "[") {
			return syscall.ENETUNREACH
		}
		return nil
	}
	job, _ := w.job(t, "extends: download\nstages: {fetch: {retries: 0, concurrency: 1}}",
		list("http://six.test/%d", 30)+list("http://four.test/%d", 5))
	if counts := run(t, job); counts != (crawler.Counts{Done: 5, Failed: 30}) {
		t.Errorf("the job ended with %+v", counts)
	}
}

func TestEachHostIsLookedUpOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, e2e.Routes{"*": e2e.Serve("", "", "Connection", "close")})
	job, _ := w.job(t, "extends: check\nstages: {fetch: {concurrency: 128}}",
		list("http://h%d.test/a\nhttp://h%[1]d.test/b", 500))
	if counts := run(t, job); counts.Done != 1000 || w.lookups.Load() != 500 {
		t.Errorf("%d look-ups for %+v", w.lookups.Load(), counts)
	}
}

func TestADeadHostCostsAFewRequests(t *testing.T) {
	t.Parallel()
	silent, live := e2e.NewServer(t, e2e.Routes{"*": e2e.Hang}), e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
	d := e2e.NewDir(t)
	d.Write("job.yaml", fmt.Sprintf("extends: download\nrules: [{match: '%s/*', timeout: 200ms}]", silent.URL))
	d.Write("urls.txt", list(e2e.RefusingURL(t)+"/r%d", 50_000)+silent.List("/s%d", 50_000)+live.List("/%d", 10))
	d.Run(3, "-q", "-p", "job.yaml", "--retries", "1", "urls.txt").Says("50,000 connect", "50,000 timeout")
	if n := len(silent.Targets()); n > 60 || len(d.Tree("files")) != 10 {
		t.Errorf("the silent host got %d requests, and there are %d files", n, len(d.Tree("files")))
	}
}
