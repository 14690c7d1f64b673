package hosts

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestWaiting(t *testing.T) {
	now := time.Unix(1e9, 0)
	p := NewPace(2, sec)
	check := func(why Wait, wait time.Duration, free bool) {
		t.Helper()
		if at, ok := p.ReadyAt(now); p.Waiting(now) != why || at.Sub(now) != wait || ok != free {
			t.Errorf("got %q, %v, %v; want %q, %v, %v", p.Waiting(now), at.Sub(now), ok, why, wait, free)
		}
	}
	check(NotWaiting, 0, true)
	first := p.Start(now)
	check(WaitDelay, sec, true)
	now = now.Add(sec)
	second := p.Start(now)
	check(WaitBusy, sec, false)
	p.Finish(first, refuse(24*time.Hour), now)
	p.Finish(second, refuse(sec), now)
	check(WaitRetryAfter, MaxRetryAfter, true)
}

func TestSetLimitsKeepsWhatWasLearnt(t *testing.T) {
	now := time.Unix(1e9, 0)
	p := NewPace(1, 0)
	if p.SetLimits(6, 0); p.Limit() != 6 {
		t.Errorf("limit %d after raising the bound", p.Limit())
	}
	p.Finish(p.Start(now), refuse(0), now)
	if p.SetLimits(8, 0); p.Limit() != 1 {
		t.Errorf("limit %d after the only request was refused, want 1", p.Limit())
	}
}

func TestPaceStaysInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.IntRange(1, 40).Draw(t, "most")
		p, now := NewPace(most, 0), time.Unix(1e9, 0)
		var out []Permit
		for range 200 {
			at, ok := p.ReadyAt(now)
			if p.Limit() < 1 || p.Limit() > most || p.InFlight() != len(out) || !ok && len(out) == 0 || at.Sub(now) > MaxRetryAfter {
				t.Fatalf("limit %d, %d in flight, ready %v in %v", p.Limit(), p.InFlight(), ok, at.Sub(now))
			}
			if len(out) == 0 || ok && rapid.Bool().Draw(t, "start") {
				now, out = at, append(out, p.Start(at))
				continue
			}
			if rapid.IntRange(0, 40).Draw(t, "change") == 40 {
				most = rapid.IntRange(1, 40).Draw(t, "most")
				p.SetLimits(most, 0)
			}
			span := time.Duration(rapid.Int64Range(-1, int64(time.Hour)).Draw(t, "span"))
			p.Finish(out[0], Outcome{Kind(rapid.IntRange(0, 3).Draw(t, "kind")), span, span}, now)
			out = out[1:]
		}
	})
}

func TestBackoff(t *testing.T) {
	for attempt, longest := range map[int]time.Duration{0: 500 * ms, 1: 500 * ms, 3: 2 * sec, 1000: 30 * sec} {
		if got := Backoff(attempt); got < longest/2 || got > longest {
			t.Errorf("Backoff(%d) = %v, want half to all of %v", attempt, got, longest)
		}
	}
}
