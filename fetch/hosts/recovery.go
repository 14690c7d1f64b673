package hosts

import "time"

const (
	// A probe that fails costs a Retry-After, so the next one waits up to ten times as
	// long. The wait doubles with each failure, up to maxPatience.
	patienceFactor = 10
	maxPatience    = 2 * time.Minute
	maxStrikes     = 6
	// holdAnswers show that a spacing holds.
	holdAnswers = 16
	// A probe's steps reach their full size after fullStep of them.
	fullStep = 32
)

// recovery decides when a slowed host is tried at a faster pace. A probe then speeds up
// with every answer, until the host pushes back or the pace is the fastest allowed.
type recovery struct {
	slowed bool
	since  time.Time
	cost   time.Duration // of the push-back then
	// searching is set for a probe that starts at once, since the pace is a cautious guess.
	searching bool
	calm      int // answers since the pace slowed, the probe began or the limit rose
	steps     int // of the probe
	strikes   int // probes that failed in a row

	// queued is set if latency slowed the pace. A probe that lifts the mean latency by
	// half is then taken back at once, to the limit that it began from.
	queued      bool
	fromLimit   int
	fromLatency time.Duration
}

// slowed opens a new window and puts off the next probe.
func (p *Pace) slowed(cost time.Duration, now time.Time) {
	strikes := p.recovery.strikes / 2
	if p.recovery.steps > 0 && !p.recovery.searching {
		strikes = min(p.recovery.strikes+1, maxStrikes)
	}
	p.recovery = recovery{slowed: true, since: now, cost: max(cost, 0), strikes: strikes}
	p.window = window{number: p.window.number + 1}
	p.latency.restart()
}

func (p *Pace) answered(permit Permit, latency time.Duration, now time.Time) {
	p.cuts.closed, p.cuts.pause = false, 0
	p.chance.answered()
	p.latency.average(latency)
	if permit.window != p.window.number {
		return
	}
	switch r := &p.recovery; {
	case latency > 0 && p.latency.overloaded(latency, permit.load, p.limit):
		p.unqueue(max(p.limit/2, 1), now)
	case r.queued && r.steps > 0 && p.latency.mean > r.fromLatency*3/2:
		p.gap = 0
		p.unqueue(min(p.limit, r.fromLimit), now)
	case p.latency.high == 0:
		r.calm++
		p.speedUp(now)
	}
}

// unqueue lowers the limit of a host that queues requests.
func (p *Pace) unqueue(limit int, now time.Time) {
	p.limit, p.cuts.deepens, p.cuts.taken = limit, false, 0
	p.slowed(p.latency.mean, now)
	p.recovery.queued = true
}

func (p *Pace) speedUp(now time.Time) {
	r := &p.recovery
	switch {
	case !r.slowed:
		p.limit = min(p.limit+1, p.most) // doubles with every round of requests
	case p.gap == 0 && p.limit == p.most:
		if r.calm >= max(settledAfter, 2*p.limit) {
			*r, p.cuts, p.allowance, p.window.marks = recovery{}, cuts{}, allowance{}, nil
		}
	case r.searching || r.steps > 0:
		p.step()
	case p.held(now):
		r.fromLimit, r.fromLatency = p.limit, p.latency.mean
		if p.gap == 0 {
			// The probe is spaced, or it could not tell a rate limit without burst from a single seat.
			p.gap = min(max(p.latency.mean/time.Duration(p.limit), minGap), maxGap)
			p.limit++
		}
		p.allowance.enough, p.cuts.trial, r.calm = p.gap, false, 0
		p.step()
	}
}

// held reports whether the pace has gone well for long enough to probe a faster one.
func (p *Pace) held(now time.Time) bool {
	r := &p.recovery
	answers, patience := holdAnswers, patienceFactor*r.cost
	if p.gap == 0 {
		// Wait until the unused seats may have cost three times what a failure would.
		answers, patience = 2*p.limit, min(patience, 3*r.cost*time.Duration(p.most)/time.Duration(p.most-p.limit))
	}
	waited := now.Sub(r.since)
	if waited >= maxPatience { // at a wide spacing, the longer runs of answers below would take hours
		return r.calm >= answers
	}
	return p.chance.surprises == 0 && r.calm >= answers<<r.strikes && waited >= patience<<r.strikes
}

// step narrows the spacing by up to a sixth. Steps start small if the last known bound is
// near, and stay small if a large burst would hide for long that the rate is too high.
func (p *Pace) step() {
	r := &p.recovery
	r.steps++
	size := fullStep
	if !r.searching {
		size = min(r.steps+2, fullStep)
	}
	share := float64(size) / float64(fullStep*min(max(p.allowance.burst, 6), 32))
	if r.searching && r.cost > 0 {
		share = max(share, min(p.gap.Seconds()/r.cost.Seconds(), 0.5)) // here fine steps cost more than a failure
	}
	p.gap -= time.Duration(share * float64(p.gap))
	if p.gap <= max(p.latency.mean/time.Duration(4*p.most), p.delay, minGap) {
		p.gap = 0 // it no longer holds anything back
	}
	if p.limit < p.most && r.calm >= p.limit {
		p.limit, r.calm = min(p.limit+1+r.steps/fullStep, p.most), 0
	}
}
