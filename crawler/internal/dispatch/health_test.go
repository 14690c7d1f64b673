package dispatch

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

func failed(fault Fault) Outcome {
	outcome := Outcome{Outcome: hosts.Outcome{Kind: hosts.Failed}, Fault: fault, Failure: cause.Fail("down", "")}
	if fault == RateLimited {
		outcome.Kind = hosts.Refused
	}
	return outcome
}

// eachFault runs a test on one host of so many URLs, for each way in which a request can fail.
func eachFault(t *testing.T, urls int, test func(r *rig, fault Fault)) {
	for name, fault := range map[string]Fault{
		"no connection": NoConnection, "silence": Silence, "hang-up": HangUp,
		"cut": CutShort, "502": Unavailable, "500": ServerError, "429": RateLimited,
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, Config{Concurrency: 32, Retries: 3, Lookahead: 16}, 6, 0, func(r *rig) {
				r.latency = 50 * time.Millisecond
				r.add(0, numbered("a/%d", urls)...)
				test(r, fault)
			})
		})
	}
}

func number(t *Ticket) int {
	n, _ := strconv.Atoi(t.To.Path()[1:])
	return n
}

func TestAnOutageOfAMinuteLosesNothing(t *testing.T) {
	const urls, from, outage = 40, 200 * time.Millisecond, time.Minute
	eachFault(t, urls, func(r *rig, fault Fault) {
		r.run(func(*Ticket) Outcome {
			if at := time.Since(r.began); at > from && at < from+outage {
				return failed(fault)
			}
			return Outcome{}
		})
		// The requests in flight and their successors, and then one for every two seconds.
		if wasted := len(r.log) - urls; r.done != urls || wasted > 2*6+int(outage.Seconds())/2 {
			r.Errorf("%d URLs are done, and %d requests were wasted", r.done, wasted)
		}
	})
}

func TestAnOutageThatMeetsOnlyTheLastURLLosesNothing(t *testing.T) {
	for _, fault := range []Fault{NoConnection, HangUp, Unavailable, CutShort, ServerError} {
		simulate(t, Config{Concurrency: 1, Retries: 3}, 6, 0, func(r *rig) {
			r.add(0, "a/0", "a/1")
			r.run(func(*Ticket) Outcome {
				if at := time.Since(r.began); at > 0 && at < time.Minute {
					return failed(fault)
				}
				return Outcome{}
			})
			if r.done != 2 {
				r.Errorf("fault %d: the requests are %v", fault, r.log)
			}
		})
	}
}

func TestAnswersThatWereOnTheirWayDoNotCostTheLastURLItsRetries(t *testing.T) {
	simulate(t, Config{Concurrency: 6, Retries: 3}, 6, 0, func(r *rig) {
		r.latency = 50 * time.Millisecond
		r.add(0, numbered("a/%d", 12)...)
		r.run(func(t *Ticket) Outcome {
			at := time.Since(r.began)
			if at < time.Minute && (number(t) == 11 || at > r.latency) {
				return failed(HangUp)
			}
			return Outcome{}
		})
		if r.done != 12 {
			r.Errorf("the requests are %v", r.log)
		}
	})
}

func TestAnOutageAtTheStartLosesNothing(t *testing.T) {
	for _, c := range []struct {
		fault  Fault
		urls   int
		outage time.Duration
	}{
		{NoConnection, 30, 14 * time.Second}, {HangUp, 30, 14 * time.Second},
		{Unavailable, 3, time.Minute}, {CutShort, 30, time.Minute},
	} {
		simulate(t, Config{Concurrency: 6, Retries: 3}, 6, 0, func(r *rig) {
			r.add(0, numbered("a/%d", c.urls)...)
			r.must(r.Frontier.Add(r.Context(), frontier.Additions{Named: []string{"a"}}))
			r.run(func(*Ticket) Outcome {
				if time.Since(r.began) < c.outage {
					return failed(c.fault)
				}
				return Outcome{}
			})
			if r.done != c.urls {
				r.Errorf("%+v: the requests are %v", c, r.log)
			}
		})
	}
}

func TestURLsThatAlwaysRefuseDoNotSlowTheirHost(t *testing.T) {
	const urls, bad = 70, 12
	for _, first := range []int{0, 21} {
		simulate(t, Config{Concurrency: 6, Retries: 3, Lookahead: 32}, 6, 0, func(r *rig) {
			r.latency = 50 * time.Millisecond
			r.add(0, numbered("a/%d", urls)...)
			r.run(func(t *Ticket) Outcome {
				if n := number(t); n >= first && n < first+bad {
					return failed(RateLimited)
				}
				return Outcome{}
			})
			if r.done != urls-bad || r.lastDone > bad*time.Second {
				r.Errorf("from %d: %d URLs were done after %v: %v", first, r.done, r.lastDone, r.log)
			}
		})
	}
}

func TestBadURLsFailAlone(t *testing.T) {
	const urls, bad = 48, 20 // more than are in memory
	for _, first := range []int{0, 10} {
		eachFault(t, urls, func(r *rig, fault Fault) {
			if fault == NoConnection {
				return // no URL can cause that
			}
			r.run(func(t *Ticket) Outcome {
				if n := number(t); n >= first && n < first+bad {
					return failed(fault)
				}
				return Outcome{}
			})
			if r.done != urls-bad || r.count("down") > 0 {
				r.Errorf("from %d: %d URLs are done, and %d failed without a request", first, r.done, r.count("down"))
			}
		})
	}
}

func TestProbesAreSpreadOverTheWholeQueue(t *testing.T) {
	const urls, firstGood, good = 120, 15, 25 // all of which are in memory
	simulate(t, Config{Concurrency: 32, Retries: 3, Lookahead: 64}, 6, 0, func(r *rig) {
		r.add(0, numbered("a/%d", urls)...)
		r.run(func(t *Ticket) Outcome {
			if n := number(t); n >= firstGood && n < firstGood+good {
				return Outcome{}
			}
			return failed(Silence)
		})
		if r.done != good {
			r.Errorf("%d URLs are done: %v", r.done, r.log)
		}
	})
}

func TestADeadHostCostsAFewRequests(t *testing.T) {
	const urls = 100
	for _, served := range []int{0, 10} {
		eachFault(t, urls, func(r *rig, fault Fault) {
			r.run(func(*Ticket) Outcome {
				if time.Since(r.began) < r.latency*time.Duration(served)/6 {
					return Outcome{}
				}
				return failed(fault)
			})
			wasted := len(r.log) - r.count("down") - r.done
			if took := time.Since(r.began); wasted > urls/2 || took > 6*timeout {
				r.Errorf("after %d answers, it took %v and %d requests", r.done, took, wasted)
			}
		})
	}
}

func TestALongRetryAfterIsNotShortenedByRequestsInFlight(t *testing.T) {
	began := time.Unix(1e9, 0)
	told, ticket := failed(RateLimited), &Ticket{started: began}
	told.RetryAfter = time.Hour
	shorter := told
	shorter.RetryAfter = time.Hour / 2

	var h health
	h.noteFailure(ticket, told, waitFactors{queued: 100, retries: 3}, began)
	h.noteAnswer(ticket, Outcome{})
	h.noteFailure(ticket, shorter, waitFactors{queued: 100, retries: 3}, began)
	h.noteFailure(ticket, failed(NoConnection), waitFactors{queued: 100, retries: 3}, began)
	if h.stateAt(began.Add(time.Hour-time.Second)) != down || h.stateAt(began.Add(time.Hour)) == down {
		t.Errorf("the host is left alone for %v", h.downUntil.Sub(began))
	}
}

func TestSilentHostsKeepNoOtherWaiting(t *testing.T) {
	const slots, healthyURLs, latency = 8, 400, 100 * time.Millisecond
	simulate(t, Config{Concurrency: slots, Spare: 3 * slots}, 6, 0, func(r *rig) {
		r.latency = latency
		for _, path := range []string{"/0", "/1"} {
			r.add(0, numbered("silent%d"+path, slots+2)...)
			r.add(0, numbered("good%d"+path, healthyURLs/2)...)
		}
		r.run(func(t *Ticket) Outcome {
			if strings.HasPrefix(t.To.Host(), "silent") {
				return failed(Silence)
			}
			return Outcome{}
		})
		if alone := healthyURLs * latency / slots; r.done != healthyURLs || r.lastDone > alone*13/10 {
			r.Errorf("%d URLs were done after %v, against %v alone", r.done, r.lastDone, alone)
		}
	})
}

func TestSilentHostsGiveWayUnderAFixedConcurrency(t *testing.T) {
	const slots, silentHosts, healthyURLs = 6, 10, 30
	simulate(t, Config{Concurrency: slots}, 6, 0, func(r *rig) {
		r.latency = 100 * time.Millisecond
		r.add(0, numbered("silent%d/0", silentHosts)...)
		r.add(0, numbered("good%d/0", healthyURLs)...)
		r.run(func(t *Ticket) Outcome {
			if strings.HasPrefix(t.To.Host(), "silent") {
				return failed(Silence)
			}
			return Outcome{}
		})
		if r.done != healthyURLs || r.lastDone > timeout/5 {
			r.Errorf("%d URLs were done after %v", r.done, r.lastDone)
		}
	})
}
