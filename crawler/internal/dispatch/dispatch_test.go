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
	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// timeout is how long a request waits for a silent host.
const timeout = 30 * time.Second

// rig plays the rest of the pipeline, on a real frontier and a fake clock.
type rig struct {
	*testing.T
	*Dispatcher
	began time.Time
	// robotsText is every host's robots.txt, which takes a second to fetch.
	robotsText string
	// latency is how long each request takes. Default 1s.
	latency time.Duration

	mu       sync.Mutex
	log      []string // "TIME HOST/PATH" for each request; a refusal has its cause too
	done     int
	lastDone time.Duration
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
		cfg.Limits = func(weburl.URL) hosts.Limits { return hosts.Limits{Max: perHost, Delay: delay} }
		cfg.Resize = func(int) {}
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
	var batch frontier.Additions
	for _, text := range urls {
		u := weburl.Trusted("http://" + text)
		batch.Links = append(batch.Links, frontier.Link{
			URL: u.String(), Host: u.Host(), State: frontier.Pending, Reach: frontier.Reach{Priority: priority},
		})
	}
	r.must(r.Frontier.Add(r.Context(), batch))
}

func numbered(format string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

// run runs the job to its end. Each request ends as answer says, and is retried as in a crawl.
func (r *rig) run(answer func(*Ticket) Outcome) {
	var group sync.WaitGroup
	defer group.Wait()
	r.Seeded()
	group.Go(func() { r.must(r.Feed(r.Context())) })
	synctest.Wait()
	for t := range r.Tickets(r.Context()) {
		r.mu.Lock()
		line := fmt.Sprintf("%v %s%s %s", time.Since(r.began), t.To.Host(), t.To.Path(), t.Failure.Cause)
		r.log = append(r.log, strings.TrimSpace(line))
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
	if t.Kind == Probe {
		r.request(t, answer)
		return
	}
	var due time.Time
	ended := *t.Entry
	ended.State = t.Failure.State()
	if t.Kind == Request {
		ended.Fetch.Attempts++
		outcome, excused := r.request(t, answer)
		switch {
		case outcome.Kind == hosts.Answered:
			ended.State = frontier.Done
		case excused:
			ended.State = frontier.Pending
		default:
			used := retry.Counts{Retries: ended.Fetch.Retries, Refusals: ended.Fetch.Waits}
			kind := retry.Temporary
			if outcome.Kind == hosts.Refused {
				kind = retry.Refusal
			}
			wait, again := retry.Limits{Retries: r.Retries, Refusals: retry.DefaultRefusals}.Next(&used, kind, 0)
			ended.Fetch.Retries, ended.Fetch.Waits = used.Retries, used.Refusals
			if again {
				ended.State, due = frontier.Waiting, time.Now().Add(wait)
			}
		}
	}
	r.must(r.Frontier.Commit(r.Context(), []frontier.Completion{{Entry: &ended, Due: due}}, nil))
	r.mu.Lock()
	if ended.State == frontier.Done {
		r.done, r.lastDone = r.done+1, time.Since(r.began)
	}
	r.mu.Unlock()
	r.Committed(1)
}

func (r *rig) request(t *Ticket, answer func(*Ticket) Outcome) (outcome Outcome, excused bool) {
	outcome, wait := answer(t), cmp.Or(r.latency, time.Second)
	switch outcome.Fault {
	case Silence:
		wait = timeout
	case NoConnection, HangUp:
		wait = time.Millisecond
	}
	ctx, release := r.Preemptible(r.Context(), t)
	defer release()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		r.Finish(t, Abandoned())
		return Abandoned(), true
	}
	if outcome.Fault == NoFault {
		r.Responding(t)
		outcome.Repeatable = true
	}
	return outcome, r.Finish(t, outcome)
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
			r.run(answered)
			if r.log[2] != "2s "+urgent || r.count(urgent) != 1 {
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
		r.run(answered)
		if len(r.log) != 300 || !strings.HasPrefix(r.log[299], "49s ") || !strings.HasPrefix(r.log[6], "1s ") {
			r.Errorf("the requests are %v", r.log)
		}
	})
}

func TestAHostThatAsksForAWaitHoldsNoWorker(t *testing.T) {
	simulate(t, Config{Concurrency: 1}, 6, 0, func(r *rig) {
		r.add(1, "a/0")
		r.add(0, "b/0", "b/1")
		r.run(func(*Ticket) Outcome {
			if time.Since(r.began) == 0 {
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
		r.latency = minOverdue / 2 // so that no request gives way and is sent again
		r.add(0, numbered("h%d/", n)...)
		r.run(func(*Ticket) Outcome {
			if taken := r.Taken(); taken > minHosts+256 {
				r.Errorf("%d entries are taken", taken)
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
