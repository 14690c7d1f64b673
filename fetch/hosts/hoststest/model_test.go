package hoststest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const ms, sec = time.Millisecond, time.Second

func TestBest(t *testing.T) {
	for name, c := range map[string]struct {
		model Model
		want  time.Duration // for 600 files, 6 at once
	}{
		"unlimited":      {Model{{Latency: 100 * ms}}, 10 * sec},
		"seats":          {Model{{Latency: 100 * ms, Seats: 4, RetryAfter: sec}}, 15 * sec},
		"workers":        {Model{{Latency: 100 * ms, Workers: 2}}, 30 * sec},
		"a bucket":       {Model{{Latency: ms, Rate: 10, Burst: 100}}, 50 * sec},
		"a window":       {Model{{Latency: 10 * ms, Window: 10 * sec, Burst: 300}}, 10*sec + 500*ms},
		"down at first":  {Model{{Latency: ms, Chance: 1, Until: 5 * sec}, {Latency: 100 * ms}}, 15 * sec},
		"chance, a wait": {Model{{Latency: 100 * ms, Seats: 1, Chance: 0.5, RetryAfter: 300 * ms}}, 240 * sec},
	} {
		if got := c.model.Best(600, 6); (got - c.want).Abs() > 2*ms {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestHost(t *testing.T) {
	h := Model{{Latency: 100 * ms, Workers: 1, Rate: 1, Burst: 2, RetryAfter: sec}}.Start(1)
	var got []Reply
	for _, at := range []time.Duration{0, 0, 0, 500 * ms, sec} {
		got = append(got, h.Ask(at))
	}
	refusal := Reply{Refused: true, RetryAfter: sec}
	diff := cmp.Diff([]Reply{{Latency: 100 * ms}, {Latency: 200 * ms}, refusal, refusal, {Latency: 100 * ms}}, got)
	if diff != "" {
		t.Error(diff)
	}
	if h.Counts != (Counts{Answered: 3, Refused: 2, Early: 1}) {
		t.Errorf("%+v", h.Counts)
	}
}
