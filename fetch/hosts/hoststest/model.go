// Package hoststest models hosts that limit their clients, for tests and benchmarks
// of pacing. It reads no clock: times count from the host's first request.
//
// It is not for import by other modules.
package hoststest

import (
	"cmp"
	"math"
	"time"
)

// Phase is how a host behaves for a while. A limit that is zero does not apply.
type Phase struct {
	// Until is when the next phase begins. The last phase has no end.
	Until time.Duration

	// Latency is the mean time to serve a request, and Spread the standard deviation of its logarithm.
	Latency time.Duration
	Spread  float64
	// Workers is how many requests are served at once while the others queue.
	Workers int

	// Seats is how many requests are served at once while the others are refused.
	Seats int
	// Rate is how many tokens a second flow into a bucket that holds Burst of them, 1 at
	// least. If Window is set, the bucket is filled at its multiples instead.
	Rate, Burst float64
	Window      time.Duration
	// Chance is the share of requests that are refused whatever the load.
	Chance float64
	// RetryAfter is the wait that a refusal names. Under a Window, it names the window's end.
	RetryAfter time.Duration
}

// Model is a host's phases, in order.
type Model []Phase

func (m Model) at(t time.Duration) Phase {
	for _, p := range m[:len(m)-1] {
		if t < p.Until {
			return p
		}
	}
	return m[len(m)-1]
}

// Best returns the time in which a client that knows the model fetches so many files,
// with up to most requests in flight, if it honours Retry-After. It neglects rounding to
// whole requests, and where chance has a part it is a mean.
func (m Model) Best(files, most int) time.Duration {
	const step = time.Millisecond
	var tokens bucket
	t := time.Duration(0)
	for left := float64(files); left > 1e-6; t += step {
		p := m.at(t)
		served := p.throughput(most) * step.Seconds()
		if tokens.fill(p, t) {
			served = min(served, tokens.level)
			tokens.level -= served
		}
		left -= served
	}
	return t
}

// throughput is the most answers a second, tokens aside. Requests that are sent
// together share one wait, which is the best that can be done about chance.
func (p Phase) throughput(most int) float64 {
	n := float64(min(most, cmp.Or(p.Seats, most), cmp.Or(p.Workers, most)))
	if p.RetryAfter == 0 && p.Chance < 1 {
		return n / p.Latency.Seconds() // a refusal takes no time
	}
	waits := 1 - math.Pow(1-p.Chance, n)
	return n * (1 - p.Chance) / (p.Latency.Seconds() + waits*max(p.RetryAfter-p.Latency, 0).Seconds())
}

type bucket struct {
	level  float64
	filled time.Duration
	inUse  bool
}

// fill adds the tokens earned by time t, and reports whether the phase has a bucket.
func (b *bucket) fill(p Phase, t time.Duration) bool {
	size := max(p.Burst, 1)
	if !b.inUse || p.Window > 0 && t/p.Window > b.filled/p.Window {
		b.level = size
	}
	b.level = min(size, b.level+p.Rate*(t-b.filled).Seconds())
	b.filled, b.inUse = t, p.Rate > 0 || p.Window > 0
	return b.inUse
}
