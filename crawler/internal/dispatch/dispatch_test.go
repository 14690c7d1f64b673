package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// rig plays the rest of the pipeline, on a real frontier and a fake clock.
type rig struct {
	*testing.T
	*Dispatcher
	began time.Time
	// robotsText is every host's robots.txt, which takes a second to fetch.
	robotsText string
	// wait, if set, is how long each request takes. One that waits in vain then fails, unless it was a probe.
	wait func(*Ticket) time.Duration

	mu  sync.Mutex
	log []string // "TIME HOST/PATH" for each request; a refusal has its cause too
}

func simulate(t *testing.T, cfg Config, perHost int, delay time.Duration, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, began: time.Now()}
		db, err := frontier.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "state.db"))
		r.must(err)
		cfg.Frontier, err = frontier.Open(t.Context(), db)
		r.must(err)
		defer cfg.Frontier.Close()
		cfg.Lookahead = cmp.Or(cfg.Lookahead, 4)
		cfg.Limits = func(weburl.URL) (int, time.Duration) { return perHost, delay }
		cfg.Local = func(context.Context, *frontier.Entry) bool { return false }
		r.Dispatcher = New(cfg)
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Error(err)
	}
}

// add queues URLs, which are written without their scheme.
func (r *rig) add(priority int, urls ...string) {
	var batch frontier.Batch
	for _, text := range urls {
		u := weburl.Trusted("http://" + text)
		batch.Links = append(batch.Links, frontier.Link{URL: u.String(), Host: u.Host(), State: frontier.Pending, Reach: frontier.Reach{Priority: priority}})
	}
	r.must(r.Frontier.Add(r.Context(), batch))
}

func numbered(format string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

// run runs the job to its end. Each request takes a second and ends as answer says;
// one that is not answered is queued again.
func (r *rig) run(answer func(*Ticket) Outcome) {
	var group sync.WaitGroup
	defer group.Wait()
	r.Seeded()
	group.Go(func() { r.must(r.Feed(r.Context())) })
	synctest.Wait()
	for t := range r.Tickets(r.Context()) {
		r.mu.Lock()
		r.log = append(r.log, strings.TrimSpace(fmt.Sprint(time.Since(r.began), " ", t.To.Host(), t.To.Path(), " ", t.Refusal.Cause)))
		r.mu.Unlock()
		group.Go(func() { r.handle(t, answer) })
	}
}

func (r *rig) handle(t *Ticket, answer func(*Ticket) Outcome) {
	if t.Kind == Robots {
		time.Sleep(time.Second)
		r.FinishRobots(t, Outcome{}, robots.Parse([]byte(r.robotsText), "crawl"))
		return
	}
	state := t.Refusal.State
	if t.Kind == Request {
		state = r.request(t, answer)
	}
	ended := *t.Entry
	ended.State = state
	r.must(r.Frontier.Commit(r.Context(), []frontier.Completion{{Entry: &ended}}, nil))
	r.Committed(1)
}

func (r *rig) request(t *Ticket, answer func(*Ticket) Outcome) frontier.State {
	wait := time.Second
	if r.wait != nil {
		wait = r.wait(t)
	}
	time.Sleep(wait)
	outcome := answer(t)
	r.Finish(t, outcome)
	switch {
	case outcome.Kind == hosts.Answered:
		return frontier.Done
	case r.wait != nil && t.Patience == 0:
		return frontier.Failed
	}
	return frontier.Pending
}

func answered(*Ticket) Outcome { return Outcome{} }

func (r *rig) logged(want string) {
	r.Helper()
	if got := strings.Join(r.log, ", "); got != want {
		r.Errorf("the requests are\n%s, want\n%s", got, want)
	}
}

func (r *rig) count(text string) int {
	return len(slices.DeleteFunc(slices.Clone(r.log), func(line string) bool { return !strings.Contains(line, text) }))
}

func TestTheOrderIsPriorityThenBacklogThenArrival(t *testing.T) {
	simulate(t, Config{Concurrency: 1}, 6, 0, func(r *rig) {
		r.add(-1, "c/last")
		r.add(0, "a/0", "b/0", "b/1", "b/2")
		r.add(1, "c/first")
		r.run(answered)
		r.logged("0s c/first, 1s b/0, 2s b/1, 3s a/0, 4s b/2, 5s c/last")
	})
}

func TestAnUrgentURLOvertakesThoseAlreadyInMemory(t *testing.T) {
	for _, urgent := range []string{"a/new", "b/new", "a/3", "a/29"} {
		simulate(t, Config{Concurrency: 1}, 6, 0, func(r *rig) {
			r.add(0, numbered("a/%d", 30)...)
			time.AfterFunc(1500*time.Millisecond, func() { r.add(1, urgent) })
			if r.run(answered); r.log[2] != "2s "+urgent || r.count(urgent) != 1 {
				r.Errorf("the requests are %v", r.log)
			}
		})
	}
}

func TestAListSortedByHostKeepsEveryHostBusy(t *testing.T) {
	simulate(t, Config{Concurrency: 32}, 2, 0, func(r *rig) {
		for _, host := range []string{"a", "b", "c"} {
			r.add(0, numbered(host+"/%d", 100)...)
		}
		if r.run(answered); len(r.log) != 300 || !strings.HasPrefix(r.log[299], "49s ") || !strings.HasPrefix(r.log[6], "1s ") {
			r.Errorf("the requests are %v", r.log)
		}
	})
}

func TestAHostThatAsksForAWaitHoldsNoWorker(t *testing.T) {
	simulate(t, Config{Concurrency: 1}, 6, 0, func(r *rig) {
		r.add(1, "a/0")
		r.add(0, "b/0", "b/1")
		r.run(func(*Ticket) Outcome {
			if time.Since(r.began) == time.Second {
				return Outcome{Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: time.Minute}}
			}
			return Outcome{}
		})
		r.logged("0s a/0, 1s b/0, 2s b/1, 1m1s a/0")
	})
}

func TestRobotsComesFirstAndSetsThePace(t *testing.T) {
	for delay, want := range map[string]string{
		"5":     "0s a/robots.txt, 1s a/no robots, 5s a/0, 10s a/1",
		"1":     "0s a/robots.txt, 1s a/no robots, 2s a/0, 4s a/1",
		"86400": "0s a/robots.txt, 1s a/no robots, 10m0s a/0, 20m0s a/1",
	} {
		simulate(t, Config{Concurrency: 8, Robots: true}, 6, 2*time.Second, func(r *rig) {
			r.robotsText = "User-agent: *\nDisallow: /no\nCrawl-delay: " + delay
			r.add(0, "a/no", "a/0", "a/1")
			r.run(answered)
			r.logged(want)
		})
	}
}

func TestADeadHostCostsAFewRequests(t *testing.T) {
	for name, c := range map[string]struct {
		outcome Outcome
		most    int
	}{
		"refusing":     {Outcome{Outcome: hosts.Outcome{Kind: hosts.Unreachable}}, 6 + 3},
		"no such name": {Outcome{Outcome: hosts.Outcome{Kind: hosts.Unreachable}, Final: true}, 6},
		"overloaded":   {Outcome{Outcome: hosts.Outcome{Kind: hosts.Refused}}, mostRefusals + 12},
	} {
		simulate(t, Config{Concurrency: 32, Retries: 3}, 6, 0, func(r *rig) {
			c.outcome.Refusal = Refusal{State: frontier.Failed, Cause: "down"}
			r.add(0, numbered("a/%d", 100)...)
			r.run(func(*Ticket) Outcome { return c.outcome })
			if failed := r.count("down"); failed != 100 || len(r.log)-failed > c.most {
				r.Errorf("%s: %d URLs failed after %d requests", name, failed, len(r.log)-failed)
			}
		})
	}
}

func TestSilence(t *testing.T) {
	const timeout = 30 * time.Second
	hangs := func(n int64, rest time.Duration) func(*Ticket) time.Duration {
		return func(t *Ticket) time.Duration {
			if t.ID <= n {
				return time.Hour
			}
			return rest
		}
	}
	// After six answers, the next n URLs hang.
	hangsLater := func(first time.Duration, n int64, rest time.Duration) func(*Ticket) time.Duration {
		return func(t *Ticket) time.Duration {
			if t.ID <= 6 {
				return first
			}
			return hangs(6+n, rest)(t)
		}
	}
	for name, c := range map[string]struct {
		perHost int
		latency func(*Ticket) time.Duration
		// condemned is when the host is found to be down, or zero.
		condemned time.Duration
	}{
		"a silent host":                               {6, hangs(100, 0), timeout + timeout/10},
		"a slow host":                                 {6, hangs(0, timeout-time.Second), 0},
		"a quick host whose first URLs hang":          {6, hangs(11, time.Second), 0},
		"a slow host whose first URLs hang":           {6, hangs(5, timeout-time.Second), 0},
		"one at a time, and the first URL hangs":      {1, hangs(1, timeout-time.Second), 0},
		"a host that falls silent":                    {6, hangsLater(time.Second/2, 100, 0), time.Second/2 + 2*timeout + 2*timeout/10},
		"a quick host with a run of URLs that hang":   {6, hangsLater(time.Second/2, 23, time.Second), 0},
		"a host that turns slow after some URLs hang": {6, hangsLater(time.Second/2, 11, timeout-time.Second), 0},
		"a slow host with a run of URLs that hang":    {6, hangsLater(5*time.Second, 23, 15*time.Second), 0},
	} {
		simulate(t, Config{Concurrency: 32}, c.perHost, 0, func(r *rig) {
			r.add(0, numbered("a/%d", 100)...)
			r.wait = func(t *Ticket) time.Duration { return min(c.latency(t), cmp.Or(t.Patience, timeout)) }
			r.run(func(t *Ticket) Outcome {
				if c.latency(t) == r.wait(t) {
					return Outcome{Outcome: hosts.Outcome{Latency: c.latency(t)}}
				}
				return Outcome{Outcome: hosts.Outcome{Kind: hosts.Unreachable}, Silent: true, Refusal: Refusal{State: frontier.Failed, Cause: "down"}}
			})
			last := r.log[len(r.log)-1]
			if down := r.count("down") > 0; down != (c.condemned > 0) || down && !strings.HasPrefix(last, c.condemned.String()) {
				r.Errorf("%s: %d URLs failed unasked, and the last line is %s", name, r.count("down"), last)
			}
		})
	}
}

func TestAHostThatRestartsLosesNoURL(t *testing.T) {
	simulate(t, Config{Concurrency: 32, Retries: 3}, 6, 0, func(r *rig) {
		r.add(0, numbered("a/%d", 50)...)
		r.run(func(*Ticket) Outcome {
			if at := time.Since(r.began); at > time.Second && at < 20*time.Second {
				return Outcome{Outcome: hosts.Outcome{Kind: hosts.Unreachable}, Refusal: Refusal{State: frontier.Failed, Cause: "down"}}
			}
			return Outcome{}
		})
		if n := r.count("down"); n > 0 {
			r.Errorf("%d URLs failed", n)
		}
	})
}

func TestNothingStartsWhileOffline(t *testing.T) {
	simulate(t, Config{Concurrency: 1}, 6, 0, func(r *rig) {
		r.add(0, "a/0")
		r.SetOffline(true)
		time.AfterFunc(time.Minute, func() { r.SetOffline(false) })
		r.run(answered)
		r.logged("1m0s a/0")
	})
}

func TestMoreHostsThanFitInMemoryAreAllServed(t *testing.T) {
	simulate(t, Config{Concurrency: 256}, 6, 0, func(r *rig) {
		const n = minHosts + 300
		r.add(0, numbered("h%d/", n)...)
		r.run(func(*Ticket) Outcome {
			if held := r.Held(); held > minHosts+256 {
				r.Errorf("%d entries are held", held)
			}
			return Outcome{}
		})
		if len(r.log) != n {
			r.Errorf("%d requests", len(r.log))
		}
	})
}

func TestAcquireGoesBeforeTheQueueAndKeepsTheDelay(t *testing.T) {
	simulate(t, Config{Concurrency: 8}, 6, 5*time.Second, func(r *rig) {
		r.add(0, numbered("a/%d", 3)...)
		time.AfterFunc(2*time.Second, func() {
			impatient, cancel := context.WithTimeout(r.Context(), time.Second)
			defer cancel()
			if _, err := r.Acquire(impatient, weburl.Trusted("http://a/script")); err == nil {
				r.Error("a permit came before the delay had passed")
			}
			for _, url := range []string{"http://a/script", "http://other/script"} {
				ticket, err := r.Acquire(r.Context(), weburl.Trusted(url))
				if err != nil || time.Since(r.began) != 5*time.Second {
					r.Errorf("%s: %v after %v", url, err, time.Since(r.began))
				}
				r.Finish(ticket, Outcome{})
			}
		})
		r.run(answered)
		r.logged("0s a/0, 10s a/1, 15s a/2")
	})
}
