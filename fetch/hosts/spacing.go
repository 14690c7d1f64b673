package hosts

import (
	"cmp"
	"time"
)

const (
	minGap   = time.Millisecond / 4
	maxGap   = 30 * time.Second
	maxBurst = 1 << 16
)

// allowance is what is known of a host's rate limit, which is taken for a token bucket.
type allowance struct {
	// burst is the fewest requests that the host has taken after a rest; 0 if unknown.
	burst int
	// enough is the least spacing that it has shown it can keep up with, and latest the
	// one that the latest window showed beyond doubt. They are 0 if unknown.
	enough, latest time.Duration
	// searched is set once spaced requests have met the limit.
	searched bool
}

// took notes that the host took so many requests after a rest.
func (a *allowance) took(n int) { a.burst = max(min(cmp.Or(a.burst, n), n), 1) }

// space widens the spacing to what the host has shown that it accepts, unless the
// refusal is as well explained by a lower limit that leaves it faster. It reports
// whether the new spacing is a cautious guess.
func (p *Pace) space(refused Permit, retryAfter time.Duration) (guess bool) {
	a, c := &p.allowance, &p.cuts
	surprised := a.enough > 0 && p.gap >= a.enough
	failed := max(p.gap, p.delay, p.latency.mean/time.Duration(p.limit), minGap)
	gap := p.nextGap(refused, failed, max(c.wait, retryAfter), surprised)

	spaced := len(p.window.marks) > 0 || p.gap > 0
	a.searched = a.searched || spaced
	seats := refused.load - 1
	keepsUp := seats > 0 && p.latency.mean < gap*time.Duration(seats)*5/4
	switch {
	case keepsUp && a.searched && !surprised && seats < c.crowded && (spaced || refused.untried):
		p.cutLimit(seats)
		return false
	case !spaced:
		p.limit = p.most
	case keepsUp && (refused.untried || surprised):
		p.limit = min(p.limit, seats)
	}
	p.gap, c.trial = gap, false
	return !a.searched && retryAfter > 0 || spaced && p.recovery.steps == 0 && gap > 2*failed
}

// nextGap chooses a spacing wider than the one that failed. The host has paused us for
// the given wait, and surprised says that it should have accepted the spacing.
func (p *Pace) nextGap(refused Permit, failed, wait time.Duration, surprised bool) time.Duration {
	a, w := &p.allowance, &p.window
	rested := wait / time.Duration(refused.before)
	// A host that was left idle seems far slower than it is.
	least, widest := failed+failed/32, max(2*failed+rested, a.enough)
	gap, proven := w.gapSinceSpent(refused)
	if gap <= 0 {
		gap = failed + rested
	}
	if surprised {
		earlier := p.chance.surprise(refused.before, p.gap >= a.latest)
		a.latest, a.burst = gap, min(2*a.burst, maxBurst) // a larger burst would explain it
		return min(max(gap, failed+failed<<min(earlier, 2)/8), 2*failed, maxGap)
	}
	if a.latest = gap; proven {
		a.enough = min(cmp.Or(a.enough, gap), gap)
	}
	if gap := w.gapSinceMarks(refused, a.burst); gap > 0 {
		gap += gap / time.Duration(8*a.burst) // with no burst to absorb it, jitter counts
		a.enough = min(cmp.Or(a.enough, gap), gap)
	}
	return min(max(min(cmp.Or(a.enough, gap), widest), least), maxGap)
}
