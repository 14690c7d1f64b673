package hosts

import (
	"math"
	"time"
)

const (
	// The window doubles while a round's mean latency is under quickRatio times the usual one. Until its first cut, it
	// triples if even the slowest response was that quick. After a slower round it moves to the size at which the ratio
	// would be targetRatio, if all the extra time is spent in the host's queue. A host that works on n requests at once
	// is then sent 1.4 n, which keeps it busy.
	quickRatio  = 1.2
	targetRatio = 1.4
	// latencyNoise is added to both sides of the ratio, so that a millisecond means nothing at a nearby host.
	latencyNoise = 10 * time.Millisecond
	// One response counts as at most outlierRatio times the usual latency.
	outlierRatio = 6
	// minRound is the fewest responses that are judged together, after the first six.
	minRound = 12
	// A check comes after firstCheck slow rounds. The interval then grows fourfold each time, up to lastCheck.
	firstCheck, lastCheck = 4, 64
	// clearGain is how much quicker every response of a check must be to take the window below six.
	clearGain = 30 * time.Millisecond
)

// window finds how many requests a host can work on at once, from its latency. It judges the responses in rounds of
// one window each, and has two states:
//
//	           several slow rounds
//	adjusting ────────────────────▶ checking
//	    ▲                               │
//	    └─────────── one round ─────────┘
//
// While adjusting, each round resizes the window. A check is a round at half the load, which measures the usual
// latency again: the host may have become slower whatever the load, or the first measure may have included a queue.
type window struct {
	limit int
	floor int           // six, unless a check has shown that the host queues even these
	usual time.Duration // the mean latency without a queue; 0 until the first round ends
	cuts  int
	round round

	checking     bool
	beforeCheck  round
	lastResponse time.Time
	slowRounds   int // since the last check
	checkAfter   int
}

// round sums up some responses.
type round struct {
	count, load       int // load is the highest among them
	total, capped     time.Duration
	quickest, slowest time.Duration
	refused           bool
}

func newWindow() window {
	return window{limit: InitialLimit, floor: InitialLimit, checkAfter: firstCheck}
}

// restrict lowers a limit for the time of a check.
func (w *window) restrict(limit int) int {
	if w.checking {
		return min(limit, max(w.beforeCheck.load/2, 1))
	}
	return limit
}

// checkDeadline returns when a check is given up if no response comes. Long downloads can use all the load that it
// allows, and other requests must not wait for them.
func (w *window) checkDeadline() time.Time { return w.lastResponse.Add(2 * w.beforeCheck.slowest) }

// start gives up a check if a request has started in spite of it.
func (w *window) start(load int) {
	if w.checking && load > w.restrict(load) {
		w.checking, w.round = false, round{}
	}
}

func (w *window) answered(permit Permit, latency time.Duration, ceiling int, now time.Time) {
	w.lastResponse = now
	if latency <= 0 || permit.windowCuts != w.cuts {
		return
	}
	r := &w.round
	if r.count == 0 || latency < r.quickest {
		r.quickest = latency
	}
	r.count++
	r.load, r.slowest = max(r.load, permit.load), max(r.slowest, latency)
	r.total += latency
	r.capped += min(latency, outlierRatio*(w.usual+latencyNoise))

	size := max(w.restrict(w.limit), minRound)
	switch {
	case w.usual == 0:
		if r.count == InitialLimit {
			w.usual = r.total / InitialLimit
			r.capped = r.total
			w.adjust(ceiling)
		}
	case w.checking:
		if r.count >= size {
			w.endCheck()
		}
	case r.count >= size || w.ratio(r.capped/time.Duration(size)) > 2*targetRatio: // the rest cannot save the round
		w.adjust(ceiling)
	}
}

// ratio compares a latency with the usual one.
func (w *window) ratio(latency time.Duration) float64 {
	return float64(latency+latencyNoise) / float64(w.usual+latencyNoise)
}

// adjust ends a round and resizes the window. It starts from the load that the round really had, so a window that is
// not being used does not grow.
func (w *window) adjust(ceiling int) {
	r := w.round
	w.round = round{}
	mean := r.capped / time.Duration(r.count)
	ratio := w.ratio(mean)
	size := int(math.Round(float64(r.load) * targetRatio / ratio))
	if ratio < quickRatio {
		size = 2 * r.load
		if w.cuts == 0 && w.ratio(r.slowest) < quickRatio {
			size = 3 * r.load
		}
		w.floor = min(max(w.floor, r.load), InitialLimit)
	} else {
		w.slowRounds++
	}
	if ratio > targetRatio {
		w.cut(size)
	} else if !r.refused {
		w.limit = max(w.limit, min(size, ceiling))
	}
	if mean < w.usual {
		w.usual -= (w.usual - mean) / 4 // one lucky round is not the norm
	}
	if w.slowRounds >= w.checkAfter {
		w.checking, w.beforeCheck = true, r
		w.slowRounds, w.checkAfter = 0, min(4*w.checkAfter, lastCheck)
		w.cuts++
	}
}

func (w *window) endCheck() {
	check, before := w.round, w.beforeCheck
	w.checking, w.round = false, round{}
	w.usual = check.total / time.Duration(check.count)
	if check.slowest+clearGain < before.quickest {
		w.floor, w.checkAfter = min(w.floor, check.load), firstCheck
	}
	if ratio := w.ratio(before.total / time.Duration(before.count)); ratio > targetRatio {
		w.cut(int(math.Round(float64(before.load) * targetRatio / ratio)))
	}
}

// cut lowers the window towards size.
func (w *window) cut(size int) {
	size = max(size, w.floor)
	if size < w.limit {
		w.limit, w.round = size, round{}
		w.cuts++
	}
}

// refused keeps the window from growing in this round.
func (w *window) refused() { w.round.refused = true }

// failed halves a window that has grown, since an overloaded host may fail where another would queue.
func (w *window) failed(permit Permit) {
	if permit.windowCuts == w.cuts {
		w.cut(max(w.limit/2, InitialLimit))
	}
}
