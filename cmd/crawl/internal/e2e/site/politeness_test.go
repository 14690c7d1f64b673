package site_test

import (
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestRobotsRules(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{
		"/robots.txt": e2e.Redirect("/rules"),
		"/rules": e2e.Serve("",
			"\uFEFFUser-agent: * # caf\xe9\nDisallow: /p\nAllow: /p/ok\nDisallow: /tie\nAllow: /tie\nDisallow: /*.zip$"),
		"/": e2e.Links("p/no", "p/ok", "tie", "a.zip", "a.zip?v"),
		"*": e2e.Echo,
	})
	d := e2e.NewDir(t)
	d.Run(0, s.URL+"/")
	asked(t, s, "/rules", "/", "/p/ok", "/tie", "/a.zip?v")
	d.Ended(s.URL+"/p/no", "skipped robots", "Disallow: /p", "--ignore-robots")
	e2e.NewDir(t).Run(3, s.URL+"/p").Says("robots.txt")
	d.Run(0, "--ignore-robots", s.URL+"/")
	d.Saved(s.URL+"/p/no", "/p/no")
}

func TestOnlyTheStartOfAnEndlessRobotsFileIsRead(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{"/": e2e.Links("no"), "/robots.txt": func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, "User-agent: *\nDisallow: /no\n"); err == nil; {
			_, err = io.WriteString(w, "# more and more\n")
		}
	}})
	d := e2e.NewDir(t)
	d.Run(0, s.URL)
	d.Ended(s.URL+"/no", "skipped robots")
}

func TestRobotsStatuses(t *testing.T) {
	t.Parallel()
	site := func(robots http.HandlerFunc) *e2e.Server {
		return e2e.NewServer(t, e2e.Routes{"/robots.txt": robots, "*": e2e.Echo})
	}
	forbidden, looping := site(e2e.Status(403)), site(e2e.Redirect("/robots.txt"))
	recovering, broken := site(e2e.InTurn(e2e.Status(500), e2e.Serve("", ""))), site(e2e.Status(503))
	d := e2e.NewDir(t)
	d.Run(3, "--retries", "1", forbidden.URL, looping.URL, recovering.URL, broken.URL)
	for _, s := range []*e2e.Server{forbidden, looping, recovering} {
		d.Saved(s.URL+"/", "/")
	}
	if hits := recovering.Hits("/"); hits[1].Target != "/robots.txt" {
		t.Errorf("%s was fetched before robots.txt answered", hits[1].Target)
	}
	asked(t, broken)
	d.Ended(broken.URL+"/", "failed robots-unavailable", "503")
}

// spaced fails the test unless the server's nth request came n gaps after began, or later. A request can be late
// on its way, so the gap between two arrivals proves nothing.
func spaced(t *testing.T, s *e2e.Server, began time.Time, gap time.Duration, requests int) {
	t.Helper()
	hits := s.Hits("/")
	if len(hits) != requests {
		t.Errorf("%d requests, want %d: %v", len(hits), requests, s.Targets())
	}
	for n, hit := range hits {
		if after := hit.At.Sub(began); after < time.Duration(n)*gap {
			t.Errorf("request %d, for %s, came after only %v", n, hit.Target, after)
		}
	}
}

func TestDelaysHoldForEveryHop(t *testing.T) {
	t.Parallel()
	const gap = 200 * time.Millisecond
	hops := func(robots http.HandlerFunc) *e2e.Server {
		return e2e.NewServer(t,
			e2e.Routes{"/robots.txt": robots, "/a": e2e.Redirect("/b"), "/b": e2e.Redirect("/c"), "*": e2e.Echo})
	}
	flagged, asking, listed := hops(e2e.Redirect("/rules")), hops(e2e.Serve("",
		"User-agent: *\nCrawl-delay: 0.2")), hops(nil)
	began := time.Now()
	for _, p := range []*e2e.Process{
		e2e.NewDir(t).Start("--delay", "200ms", flagged.URL+"/a"),
		e2e.NewDir(t).Start(asking.URL+"/a", asking.URL+"/d"),
		e2e.NewDir(t).Start("-p", "download", "--delay", "200ms", listed.URL+"/a", listed.URL+"/d"),
	} {
		p.Expect(0)
	}
	spaced(t, flagged, began, gap, 5)
	spaced(t, asking, began, gap, 5)
	spaced(t, listed, began, gap, 4)
}

// crowd answers nothing until want requests are in flight, and fails the test if there are ever more.
func crowd(t *testing.T, want int64) http.HandlerFunc {
	var now atomic.Int64
	gate := e2e.NewGate()
	return func(w http.ResponseWriter, r *http.Request) {
		if n := now.Add(1); n == want {
			time.AfterFunc(100*time.Millisecond, gate.Open) // one too many has time to show
		} else if n > want {
			t.Errorf("%d requests at once, want %d", n, want)
		}
		gate.Before(func(http.ResponseWriter, *http.Request) {})(w, r)
		now.Add(-1)
		e2e.Echo(w, r)
	}
}

func TestConcurrencyIsReachedAndNeverPassed(t *testing.T) {
	t.Parallel()
	shared := crowd(t, 6)
	a, b, d := e2e.NewServer(t, e2e.Routes{"/p": shared}), e2e.NewServer(t, e2e.Routes{"/p": shared}), e2e.NewDir(t)
	d.Write("seed.txt", a.List("/p?%d", 100)+b.List("/p?%d", 100))
	d.Run(0, "--concurrency", "6", "seed.txt")
	if n := len(a.Targets()) + len(b.Targets()); n != 200 || len(d.Tree("files")) != 200 {
		t.Errorf("%d requests gave %d files", n, len(d.Tree("files")))
	}
}

func TestRedirectsKeepToTheirTargetsLimit(t *testing.T) {
	t.Parallel()
	target, list := e2e.NewServer(t, e2e.Routes{"*": crowd(t, 2)}), ""
	for i := range 4 {
		list += e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
			e2e.Redirect(target.URL+r.RequestURI)(w, r)
		}}).List("/"+strconv.Itoa(i)+"-%d", 10)
	}
	d := e2e.NewDir(t)
	d.Write("urls.txt", list)
	d.Run(0, "-p", "download", "--allow-private", "--per-host", "2", "urls.txt")
	if n := len(d.Tree("files")); n != 40 {
		t.Errorf("%d files", n)
	}
}

func TestAHostThatSaysWaitHoldsNoWorkerAndUsesNoRetry(t *testing.T) {
	t.Parallel()
	date := func(w http.ResponseWriter, r *http.Request) {
		e2e.Status(503, "Retry-After", time.Now().Add(2*time.Second).UTC().Format(http.TimeFormat))(w, r)
	}
	for name, refuse := range map[string]http.HandlerFunc{"seconds": e2e.Status(429, "Retry-After", "1"), "date": date} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The busy host refuses until the other has been through its whole list, with the one worker.
			other := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
			busy := e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
				if len(other.Targets()) < 5 {
					refuse(w, r)
				} else {
					e2e.Echo(w, r)
				}
			}})
			d := e2e.NewDir(t)
			d.Write("urls.txt", busy.List("/b%d", 9)+other.List("/o%d", 5))
			d.Run(0, "-p", "download", "-j", "1", "--retries", "0", "urls.txt")
			if hits := busy.Hits("/"); len(hits) < 10 || hits[1].At.Sub(hits[0].At) < time.Second {
				t.Errorf("the host got %d requests, the second after %v", len(hits), hits[1].At.Sub(hits[0].At))
			}
		})
	}
}

func TestWaitsAreCapped(t *testing.T) {
	t.Parallel()
	day := e2e.NewServer(t, e2e.Routes{"*": e2e.Status(429, "Retry-After", "86400")})
	always, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Status(429, "Retry-After", "0.01")}), e2e.NewDir(t)
	d.Write("urls.txt", day.List("/%d", 50)+always.List("/%d", 1))
	d.Run(3, "-p", "download", "--retries", "0", "urls.txt")
	d.Ended(day.URL+"/49", "failed rate-limited", "24h")
	d.Ended(always.URL+"/0", "failed rate-limited")
	if len(day.Targets()) > 6 || len(always.Targets()) != 11 {
		t.Errorf("the hosts got %d and %d requests", len(day.Targets()), len(always.Targets()))
	}
}

func TestAHangingURLDelaysNoOther(t *testing.T) {
	t.Parallel()
	// It hangs until all the others have been asked for, so the job ends only if they go past it.
	var others sync.WaitGroup
	others.Add(200)
	s := e2e.NewServer(t, e2e.Routes{
		"/held": func(w http.ResponseWriter, r *http.Request) { others.Wait(); e2e.Echo(w, r) },
		"/hang": e2e.Hang,
		"/p":    func(w http.ResponseWriter, r *http.Request) { others.Done(); e2e.Echo(w, r) },
	})
	d := e2e.NewDir(t)
	d.Write("job.yaml", `rules: [{match: "*/hang", timeout: 300ms, retries: 0}]`)
	d.Write("seed.txt", s.URL+"/hang\n"+s.URL+"/held\n"+s.List("/p?%d", 200))
	d.Run(3, "-p", "job.yaml", "-j", "3", "seed.txt")
	d.Ended(s.URL+"/hang", "failed timeout", "300ms")
	if held := d.Manifest()[s.URL+"/held"]; held.Attempts != 1 || len(d.Tree("files")) != 201 {
		t.Errorf("%d files, and the held URL is %+v", len(d.Tree("files")), held)
	}
}
