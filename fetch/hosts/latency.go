package hosts

import (
	"cmp"
	"time"
)

const (
	// latencySlack is the rise that is put down to noise, however fast the host.
	latencySlack = 100 * time.Millisecond
	minRound     = 12 // answers in a round, at least
	checkAnswers = 6  // quick answers in a row that put the blame on load
)

// latencyWatch notices a host that queues requests instead of refusing them.
//
// It looks at the quickest answer of each round, which a queue lifts but slow
// pages and noise do not. Two high rounds prove nothing about the cause, so it
// then sends a few requests at half the load. Only if all are clearly quicker
// is the load to blame; otherwise the higher latency is the new normal.
type latencyWatch struct {
	normal   time.Duration // the quickest answer of a good round
	quickest time.Duration // in this round
	answers  int           // in this round or check
	high     time.Duration // the quickest of the previous round, if that was high
	checking bool

	mean time.Duration // of recent answers
}

// average takes the latency of any answer into the mean.
func (w *latencyWatch) average(latency time.Duration) {
	if latency > 0 {
		w.mean = (7*cmp.Or(w.mean, latency) + latency) / 8
	}
}

// allowed returns how many requests may be in flight under limit.
func (w *latencyWatch) allowed(limit int) int {
	if w.checking {
		return max(limit/2, 1)
	}
	return limit
}

// restart begins a round at a new pace.
func (w *latencyWatch) restart() { w.answers, w.checking = 0, false }

// overloaded takes the latency of an answer that was requested at the given
// load, and reports whether the limit has been shown to be too high.
func (w *latencyWatch) overloaded(latency time.Duration, load, limit int) bool {
	if w.checking {
		return load <= w.allowed(limit) && w.check(latency)
	}
	if w.answers == 0 || latency < w.quickest {
		w.quickest = latency
	}
	if w.answers++; w.answers < max(minRound, 2*limit) {
		return false
	}
	w.answers = 0
	if w.normal == 0 {
		w.normal = w.quickest
	}
	w.normal = min(w.normal, (w.normal+w.quickest)/2) // one lucky answer is not the norm
	switch {
	case limit == 1 || w.quickest <= 2*w.normal+latencySlack:
		w.high = 0
	case w.high == 0:
		w.high = w.quickest
	default:
		w.high, w.checking = min(w.high, w.quickest), true
	}
	return false
}

func (w *latencyWatch) check(latency time.Duration) bool {
	if latency >= w.high*3/4 {
		*w = latencyWatch{normal: w.high, mean: w.mean}
		return false
	}
	w.answers++
	return w.answers >= checkAnswers
}
