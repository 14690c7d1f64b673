package hosts

import (
	"cmp"
	"time"
)

const (
	// A load has been tried once the host has taken triedAfter requests at it.
	triedAfter = 3
	keptMarks  = 32
)

// window is the requests sent since the pace last slowed. Only its first refusal slows
// the pace again, so all that were sent before that one count as accepted.
type window struct {
	number     int
	sent       int
	top, atTop int // the highest load, and how many requests went at it

	// spent is when the host's allowance was last used up; zero if it never was.
	spent time.Time
	marks []mark // of recent requests, while they are spaced
}

// mark is when a request started, and how many of its window started before it.
type mark struct {
	at     time.Time
	before int
}

// add counts a request and reports whether its load is untried.
func (w *window) add(load int) (untried bool) {
	w.sent++
	if load > w.top {
		w.top, w.atTop = load, 0
	}
	if load == w.top {
		w.atTop++
	}
	return load == w.top && w.atTop <= triedAfter
}

// mark notes the time of the latest request, often enough for the marks to span several bursts.
func (w *window) mark(burst int, now time.Time) {
	if w.sent%(1+burst/4) == 0 {
		w.marks = append(w.marks[max(len(w.marks)-keptMarks+1, 0):], mark{now, w.sent - 1})
	}
}

// gapSinceSpent returns the mean spacing of the requests that were accepted between two
// refusals, or 0 if this is the first. All but one were earned in that time, so that
// with two or more it is proven that a token bucket can keep up with the spacing.
func (w *window) gapSinceSpent(refused Permit) (gap time.Duration, proven bool) {
	if w.spent.IsZero() {
		return 0, false
	}
	return refused.previous.Sub(w.spent) / time.Duration(max(refused.before-1, 1)), refused.before > 1
}

// gapSinceMarks returns the least spacing that the run-up to a refusal proves, or 0. Of
// the requests accepted in any stretch, all but a burst were earned in that time.
func (w *window) gapSinceMarks(refused Permit, burst int) (least time.Duration) {
	for _, m := range w.marks {
		if earned := refused.before - m.before - burst; earned > 0 {
			gap := refused.previous.Sub(m.at) / time.Duration(earned)
			least = min(cmp.Or(least, gap), gap)
		}
	}
	return least
}
