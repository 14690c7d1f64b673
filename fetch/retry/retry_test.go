package retry

import (
	"testing"
	"time"
)

func TestHowOftenAStatusIsRetried(t *testing.T) {
	limits := Limits{Retries: 3, Refusals: 10}
	for _, c := range []struct {
		status     int
		retryAfter time.Duration
		want       int
	}{
		{200, 0, 0}, {404, time.Second, 0}, {501, 0, 0}, {408, 0, 3}, {500, 0, 3}, {503, 0, 3},
		{503, time.Second, 10}, {429, 0, 10}, {429, time.Minute, 10}, {429, time.Hour, 0},
	} {
		var used Counts
		for {
			wait, again := limits.Next(&used, ForStatus(c.status, c.retryAfter), c.retryAfter)
			if !again {
				break
			}
			if wait <= 0 || wait < c.retryAfter {
				t.Errorf("%+v: waits %v", c, wait)
			}
		}
		if used.Retries+used.Refusals != c.want {
			t.Errorf("%+v: used %+v", c, used)
		}
	}
}

func TestBackoff(t *testing.T) {
	for n, longest := range map[int]time.Duration{1: time.Second / 2, 3: 2 * time.Second, 1000: 30 * time.Second} {
		if got := Backoff(n); got < longest/2 || got > longest {
			t.Errorf("Backoff(%d) = %v, want half to all of %v", n, got, longest)
		}
	}
}
