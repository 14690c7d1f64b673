package hosts

import "time"

// These bound the pause of a host that accepts nothing and names no Retry-After.
const (
	firstPause = 50 * time.Millisecond
	maxPause   = 2 * time.Second
)

// cuts is what is known from the refusals that slowed the pace.
type cuts struct {
	// The previous window's late refusals each lower the limit, if deepens is set, and
	// taken, if that counts what the host took after a rest.
	deepens bool
	taken   int

	trial   bool // the limit was cut, and that has yet to prove right
	crowded int  // the latest limit at which the host refused unspaced requests

	closed bool          // the host has accepted nothing between two refusals, or since
	pause  time.Duration // the latest of a closed host
	wait   time.Duration // the pause or Retry-After with which the window began
}

// refused slows the pace once for each window. A host refuses because it has too many
// requests at once, or too many a second, or whatever we do. These are tried in that
// order, as far as the refusal fits them.
func (p *Pace) refused(permit Permit, retryAfter time.Duration, now time.Time) {
	if retryAfter > 0 {
		p.pause(now.Add(retryAfter), WaitRetryAfter)
	}
	switch {
	case permit.window == p.window.number-1:
		p.refusedLate()
	case permit.window != p.window.number:
	case p.chance.excuse(retryAfter, permit.untried):
		p.window.sent--
	default:
		p.cut(permit, retryAfter, now)
		if p.chance.shown() {
			p.stopSlowing(now)
		}
	}
}

func (p *Pace) refusedLate() {
	c := &p.cuts
	if c.deepens {
		p.limit = max(p.limit-1, 1)
	}
	if c.taken > 0 {
		c.taken--
		p.allowance.took(c.taken)
	}
}

// cut ends a window at its first refusal.
func (p *Pace) cut(refused Permit, retryAfter time.Duration, now time.Time) {
	c := &p.cuts
	c.deepens, c.taken = false, 0
	if p.allowance.burst == 0 || retryAfter > 0 && refused.before > 0 && !refused.untried {
		c.taken = p.window.sent - 1
		p.allowance.took(c.taken)
	}
	if p.gap == 0 {
		c.crowded = p.limit
	}
	spent, guess := refused.previous, false
	if spent.IsZero() {
		spent = now
	}
	switch accepted := max(refused.load, p.inFlight) - 1; {
	case refused.before == 0 && !p.window.spent.IsZero():
		spent, guess = p.window.spent, p.recovery.searching
		p.close(retryAfter, now)
	case refused.before == 0 || refused.untried && p.limit > 1 && p.gap == 0 && !c.trial:
		p.cutLimit(accepted)
		c.deepens = true
	default:
		guess = p.space(refused, retryAfter)
	}
	p.slowed(retryAfter, now)
	p.window.spent, p.recovery.searching, c.wait = spent, guess, max(retryAfter, c.pause)
}

// close deals with a host that has accepted nothing since it last refused. That says
// nothing of the pace that it will take once it does.
func (p *Pace) close(retryAfter time.Duration, now time.Time) {
	c := &p.cuts
	c.closed = true
	if retryAfter <= 0 {
		c.pause = min(max(2*c.pause, firstPause), maxPause)
		p.pause(now.Add(c.pause), WaitBackoff)
	}
}

// cutLimit lowers the limit, to seats at most, in place of any spacing.
func (p *Pace) cutLimit(seats int) {
	p.limit, p.gap, p.cuts.trial = max(min(p.limit-1, seats), 1), 0, true
}

// stopSlowing gives up on slowing down, which has not helped. A troubled host is measured
// afresh from one request at a time, or its spacing would widen without end.
func (p *Pace) stopSlowing(now time.Time) {
	if p.chance.tolerate() {
		p.gap, p.limit, p.recovery.searching = min(p.gap, p.allowance.enough), p.most, true
		return
	}
	p.gap, p.limit, p.window.spent = 0, 1, now
	p.cuts, p.allowance, p.recovery = cuts{}, allowance{}, recovery{slowed: true}
}
