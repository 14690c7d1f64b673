package hosts

import (
	"cmp"
	"time"
)

// throttleState is one of:
//
//	       a refusal             calm for a while
//	open ────────────▶ holding ───────────────────▶ probing ──▶ open, once nothing holds it back
//	                    │   ▲        a refusal         │
//	      more refusals │   └──────────────────────────┘
//	  that slowing down ▼
//	  did not prevent   tolerating ──▶ open, when refusals become more frequent, or after many
type throttleState uint8

const (
	open       throttleState = iota // no restriction
	holding                         // keeps to a load and a spacing that the host has accepted
	probing                         // speeds up a little with each response
	tolerating                      // no restriction, since the host refuses some requests at any pace
)

const (
	minGap = time.Millisecond / 4
	maxGap = 30 * time.Second
	// A host that refuses everything, and names no wait, is left alone for a time that doubles between these.
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// A hold lasts for holdResponses, and for holdFactor times the last Retry-After, which a failed probe would cost
	// again. Both double with each of the first failed probes, but no hold lasts longer than maxHold.
	holdResponses = 16
	holdFactor    = 10
	maxDoublings  = 3
	maxHold       = 2 * time.Minute
	// calmResponses in a row show that the host takes the present pace.
	calmResponses = 32
	// timerSlack is how late a timer may be expected to fire.
	timerSlack = time.Millisecond
	// A host that took largeBurst requests at once does not mind if those that are up to burstSlack late catch up.
	largeBurst, burstSlack = 16, 10 * time.Millisecond
)

// throttle slows down for a host that refuses requests. There are three reasons to refuse: too many requests at once,
// too many a second, or none that the client can change. The throttle assumes them in that order.
type throttle struct {
	state   throttleState
	maxLoad int           // the most requests in flight; 0 for no restriction
	gap     time.Duration // between the starts of two requests; 0 for none
	// backoff is set while the host has accepted nothing between two refusals, or since.
	backoff  time.Duration
	lastSlot time.Time // when the last request was due

	cuts       int
	cutAt      time.Time
	cutWait    time.Duration // the Retry-After that came with the last cut
	cutForLoad bool          // the last cut was for too many requests at once
	hasRate    bool          // the host has refused a load that it had accepted, so it limits the rate
	run        run
	burst      int           // how many requests the host took before its first refusal
	burstTime  time.Duration // how long those took to send
	calm       int           // responses since the last refusal
	latency    time.Duration // a moving mean

	probe        probe
	failedProbes int
	chance       chance
	disproved    bool // refusals were last tolerated in vain, so it takes more surprises the next time
}

// probe is the state of one attempt to speed up.
type probe struct {
	fromGap time.Duration
	// searching is set when fromGap was only a first guess. The probe then begins at once, with large steps.
	searching bool
	steps     int
	atMaxLoad int // responses at the present maxLoad
	loadStep  int
	free      int // responses since nothing held the pace back
}

// restrict lowers a limit to what the throttle allows.
func (t *throttle) restrict(limit int) int {
	if t.backoff > 0 {
		return 1
	}
	return min(limit, cmp.Or(t.maxLoad, limit))
}

func (t *throttle) start(permit *Permit) {
	permit.throttleCuts = t.cuts
	permit.position, permit.newLoad = t.run.add(permit.load)
	if t.state == open && permit.position == 0 {
		t.run.began = permit.started
	}
	if t.state == holding || t.state == probing {
		t.run.remember(permit.started)
	}
	// A request that starts a little late does not delay the next one.
	slack := min(timerSlack, t.gap/4)
	if t.burst >= largeBurst {
		slack = burstSlack
	}
	t.lastSlot = later(t.lastSlot.Add(t.gap), permit.started.Add(-slack))
}

// answered takes a response. limit is how many requests could be in flight without the throttle.
func (t *throttle) answered(permit Permit, latency time.Duration, limit int, now time.Time) {
	t.backoff = 0
	t.calm++
	t.chance.answered(t.calm)
	if latency > 0 {
		t.latency = (7*cmp.Or(t.latency, latency) + latency) / 8
	}
	switch {
	case permit.throttleCuts != t.cuts:
	case t.state == holding && t.heldLongEnough(now):
		t.beginProbe(false)
	case t.state == probing:
		t.speedUp(permit, limit)
	}
}

func (t *throttle) heldLongEnough(now time.Time) bool {
	held := now.Sub(t.cutAt)
	if held >= maxHold {
		return t.calm >= holdResponses
	}
	return t.chance.surprises == 0 &&
		t.calm >= max(holdResponses, 2*t.maxLoad)<<t.failedProbes && held >= holdFactor*t.cutWait<<t.failedProbes
}

func (t *throttle) beginProbe(searching bool) {
	t.state, t.probe = probing, probe{fromGap: t.gap, searching: searching, loadStep: 1}
	if t.gap == 0 {
		// Unspaced, the probe could not tell a limit on the load from a limit on the rate that allows no burst.
		t.gap = min(max(t.latency/time.Duration(t.maxLoad), minGap), maxGap)
		t.maxLoad++
	}
}

// speedUp narrows the spacing by up to a sixth, and raises a limit on the load that is holding the pace back.
func (t *throttle) speedUp(permit Permit, limit int) {
	const fullStep = 32 // steps grow for this long, since the host's limit is probably near
	p := &t.probe
	p.steps++
	// Steps are smaller if a large burst would hide for long that the rate is too high.
	share := 1 / float64(min(max(t.burst, 6), 32))
	if !p.searching {
		share *= float64(min(p.steps+2, fullStep)) / fullStep
	} else if t.cutWait > 0 {
		share = max(share, min(t.gap.Seconds()/t.cutWait.Seconds(), 0.5)) // small steps would cost more than a refusal
	}
	t.gap -= time.Duration(share * float64(t.gap))
	if t.gap <= max(t.latency/time.Duration(4*limit), minGap) {
		t.gap = 0
	}

	if t.maxLoad > 0 && permit.load >= t.maxLoad {
		p.atMaxLoad++
	}
	if p.atMaxLoad >= t.maxLoad+triedAfter {
		t.maxLoad += p.loadStep
		p.atMaxLoad, p.loadStep = 0, p.loadStep+1
	}

	if t.gap == 0 && t.restrict(limit) == limit {
		p.free++
	}
	if p.free > calmResponses+2*min(t.burst, keptStarts) {
		t.reset(open)
	}
}

// refused takes a refusal that came while inFlight requests were out, and that named the given wait.
func (t *throttle) refused(permit Permit, inFlight int, wait time.Duration, now time.Time) {
	calm := t.calm
	t.calm = 0
	switch {
	case permit.throttleCuts != t.cuts:
		if permit.throttleCuts == t.cuts-1 && t.cutForLoad { // one more that the host had no room for
			t.maxLoad, t.burst = max(t.maxLoad-1, 1), max(t.burst-1, 1)
		}
		return
	case t.state == tolerating:
		if !t.chance.tolerate() {
			t.disproved = t.chance.wasDisproved()
			t.reset(open)
		}
		return
	case t.state != probing && wait == 0 && calm >= calmResponses && !permit.newLoad:
		t.run.sent-- // a lone refusal is ignored: if there is a limit, the next one comes soon and costs little
		return
	}
	t.cut(permit, inFlight, wait, now)
}

// cut slows down, and begins a new run.
func (t *throttle) cut(permit Permit, inFlight int, wait time.Duration, now time.Time) {
	was, search := t.state, false
	began := permit.started
	t.state, t.cutForLoad = holding, false
	switch {
	case was == open:
		t.burst, t.burstTime = max(t.run.sent-1, 1), permit.started.Sub(t.run.began)
		t.maxLoad, t.cutForLoad = max(max(permit.load, inFlight)-1, 1), true
	case permit.position == 0: // a host that accepts nothing says nothing about its pace
		t.backoff = min(max(2*t.backoff, firstBackoff, t.gap/2), maxBackoff)
		t.chance.refusals++
		began, search = t.run.began, was == probing && t.probe.searching
		if t.gap == 0 {
			wait = 0 // it was closed, not crowded, so a probe is no great risk
		}
	case was == probing:
		t.endProbe(permit)
	case t.gap == 0:
		t.maxLoad, t.hasRate, search = 0, true, true
		t.gap = min(max(t.run.meanGap(permit), minGap), maxGap)
	default:
		// The shorter the run, the less its mean can be trusted.
		atLeast := t.gap + t.gap/time.Duration(min(permit.position, 8))
		t.gap = min(max(t.run.meanGap(permit), atLeast), 2*t.gap, maxGap)
		if t.chance.surprise(permit.position, t.disproved) {
			t.reset(tolerating)
			return
		}
	}
	t.cuts++
	t.cutAt, t.cutWait, t.run = now, wait, run{began: began}
	if search {
		t.beginProbe(true)
	}
}

// endProbe goes back to the fastest pace that the probe has shown to be safe.
func (t *throttle) endProbe(refused Permit) {
	if !t.probe.searching {
		t.failedProbes = min(t.failedProbes+1, maxDoublings)
	}
	if refused.newLoad && refused.load > 1 {
		t.maxLoad = refused.load - 1
		if !t.hasRate {
			t.gap = 0
			return
		}
	}
	t.hasRate = true
	// Some of the first burst was paid for by tokens that flowed in while it was being sent.
	earned := int(t.burstTime / max(t.run.provenGap(refused, t.burst), minGap))
	safe := t.run.provenGap(refused, t.burst-min(earned, t.burst/3))
	if t.probe.fromGap > 0 {
		safe = min(safe, t.probe.fromGap)
	}
	t.gap = min(max(safe, t.gap+t.gap/32, minGap), maxGap)
}

// reset lifts every restriction.
func (t *throttle) reset(state throttleState) {
	fresh := throttle{state: state, cuts: t.cuts + 1, latency: t.latency, disproved: t.disproved}
	if state == tolerating {
		fresh.chance = t.chance
	}
	*t = fresh
}
