package hosts

import "time"

const (
	// A load is no longer new once more than triedAfter requests have started at it.
	triedAfter = 3
	keptStarts = 256
)

// run is the requests that were sent since the throttle last slowed down. Its first refusal ends it, so the host has
// accepted all that started before that one.
type run struct {
	began        time.Time // when the refused request that ended the previous run started, or else its own first
	sent         int
	peak, atPeak int         // the highest load, and how many requests started at it
	starts       []time.Time // of the latest requests
}

// add counts a request. It returns how many came before it, and whether its load is new.
func (r *run) add(load int) (position int, newLoad bool) {
	r.sent++
	if load > r.peak {
		r.peak, r.atPeak = load, 0
	}
	if load == r.peak {
		r.atPeak++
	}
	return r.sent - 1, load == r.peak && r.atPeak <= triedAfter
}

func (r *run) remember(start time.Time) {
	if len(r.starts) == keptStarts {
		r.starts = r.starts[1:]
	}
	r.starts = append(r.starts, start)
}

// meanGap returns the mean spacing of the requests that the host accepted between two refusals.
func (r *run) meanGap(refused Permit) time.Duration {
	return refused.started.Sub(r.began) / time.Duration(refused.position)
}

// provenGap returns the narrowest spacing that the host has shown it can keep up with. A rate limit is taken to be a
// token bucket: of the requests accepted in any period, all but a burst were paid for by tokens from that period.
func (r *run) provenGap(refused Permit, burst int) time.Duration {
	accepted := r.starts
	for len(accepted) > 0 && !accepted[len(accepted)-1].Before(refused.started) {
		accepted = accepted[:len(accepted)-1]
	}
	gap := r.meanGap(refused)
	for i := 0; len(accepted)-i > burst; i++ {
		period := accepted[len(accepted)-1].Sub(accepted[i])
		gap = min(gap, period/time.Duration(len(accepted)-i-burst))
	}
	return gap + gap/time.Duration(12*burst) // without a burst to absorb it, jitter counts
}
