package hosts

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/crawl/fetch/retry"
)

func TestWaiting(t *testing.T) {
	now := time.Unix(1e9, 0)
	p := NewPace(Limits{Max: 2, Delay: sec})
	check := func(why Wait, wait time.Duration, free bool) {
		t.Helper()
		if at, ok := p.ReadyAt(now); p.Waiting(now) != why || at.Sub(now) != wait || ok != free {
			t.Errorf("got %q, %v, %v; want %q, %v, %v", p.Waiting(now), at.Sub(now), ok, why, wait, free)
		}
	}
	check(NotWaiting, 0, true)
	first := p.Start(Page, now)
	check(WaitDelay, sec, true)
	now = now.Add(sec)
	second := p.Start(Page, now)
	check(WaitBusy, sec, false)
	p.Finish(first, refuse(24*time.Hour), now)
	p.Finish(second, refuse(sec), now)
	check(WaitRetryAfter, retry.MaxRetryAfter, true)
}

func TestSetLimitsKeepsWhatWasLearnt(t *testing.T) {
	now := time.Unix(1e9, 0)
	p := NewPace(Limits{Max: 1})
	p.SetLimits(Limits{Max: 6})
	if p.Limit() != 6 {
		t.Errorf("limit %d after raising the bound", p.Limit())
	}
	p.Finish(p.Start(Page, now), refuse(0), now)
	p.SetLimits(Limits{Max: 8})
	if p.Limit() != 1 {
		t.Errorf("limit %d after the only request was refused, want 1", p.Limit())
	}
}

func TestPaceStaysInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.IntRange(1, 40).Draw(t, "most")
		p, now := NewPace(Limits{Max: most}), time.Unix(1e9, 0)
		var out []Permit
		for range 200 {
			at, ok := p.ReadyAt(now)
			stuck := !ok && len(out) == 0
			if p.Limit() < 1 || p.Limit() > most || p.InFlight() != len(out) || stuck || at.Sub(now) > retry.MaxRetryAfter {
				t.Fatalf("limit %d, %d in flight, ready %v in %v", p.Limit(), p.InFlight(), ok, at.Sub(now))
			}
			if len(out) == 0 || ok && rapid.Bool().Draw(t, "start") {
				now, out = at, append(out, p.Start(Page, at))
				continue
			}
			if rapid.IntRange(0, 40).Draw(t, "change") == 40 {
				most = rapid.IntRange(1, 40).Draw(t, "most")
				p.SetLimits(Limits{Max: most})
			}
			span := time.Duration(rapid.Int64Range(-1, int64(time.Hour)).Draw(t, "span"))
			kind := Kind(rapid.IntRange(0, 3).Draw(t, "kind"))
			p.Finish(out[0], Outcome{Kind: kind, RetryAfter: span, Latency: span}, now)
			out = out[1:]
		}
	})
}

func TestPagesMadeOnDemandStayAtSixBesideFiles(t *testing.T) {
	now, p := time.Unix(1e9, 0), NewPace(Limits{})
	sources := map[Class]Source{ClassOf("/shop/v1.2"): OnDemand, ClassOf("/a/B.JPG"): Static}
	var counts map[Class]int
	for range 10 {
		counts = map[Class]int{}
		var out []Permit
		for _, class := range []Class{Page, File} {
			for _, ok := p.ReadyAt(now); ok && p.Admits(class) && (class == File || counts[Page] < p.Limit()/2); {
				out = append(out, p.Start(class, now))
				counts[class]++
				_, ok = p.ReadyAt(now)
			}
		}
		for _, permit := range out {
			p.Finish(permit, Outcome{Latency: sec, Source: sources[permit.class], Streams: 50}, now)
		}
	}
	if counts[Page] != 6 || counts[File] != 44 {
		t.Errorf("%d pages and %d files at once", counts[Page], counts[File])
	}
}
