package dispatch

import (
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
)

// healthState is one of:
//
//	          no connection, or                  probes keep
//	          failures in a row                  failing
//	healthy ────────────────────▶ failing ────────────────────▶ down
//	   ▲                           │   ▲                          │
//	   └──────── an answer ────────┘   └───── after a minute ─────┘
//
// A failing host gets only probes, which tell a bad host from some bad URLs. A probe asks again for a URL that the
// host has served or, if there is none, for one from elsewhere in its queue. No URL uses up a retry for a probe.
// The URLs of a host that is down fail without a request.
type healthState uint8

const (
	healthy healthState = iota
	failing
	down
)

const (
	// failuresToProbe in a row make a host count as failing. If fewer URLs than that are queued, so does a
	// failure that leaves a URL its last retry, which must not be spent on an outage.
	failuresToProbe = 6
	// In a job with many hosts, one that has served nothing is probed only if it has this many URLs. Fewer can all
	// have their own retries.
	longQueue = 16
	// sampleProbes are the fewest URLs of its queue that must fail for a host to be down.
	sampleProbes = 6
	// outageLimit is how long a host that may come back is probed for.
	outageLimit = 65 * time.Second
	// startLimit is that time for a host with a long queue that has refused or dropped every connection so far. It is
	// more likely dead than restarting.
	startLimit = 15 * time.Second
	// In a job with at most fewHosts, each that the user named is essential, unless they have asked for a quick result
	// with fewer retries than patientRetries.
	fewHosts, patientRetries = 8, 3
	// connectLimit ends the tries to connect to a host that has never answered, if each of them is slow.
	connectLimit = 20 * time.Second
	// The pause after a failed probe doubles between these.
	firstProbePause = 100 * time.Millisecond
	maxProbePause   = 5 * time.Second
	downTime        = time.Minute
)

// waitFactors decides how long a failing host is waited for.
type waitFactors struct {
	queued int64
	// retries is the user's setting.
	retries int
	// isEssential is set for a host that is waited for however short its queue is.
	isEssential bool
	// mayGrow is set if its pages may link to many more URLs than are queued.
	mayGrow bool
}

// health follows whether a host works.
type health struct {
	state                healthState
	answered, wasFailing bool
	// served is a URL that the host has answered. One that is made on demand is preferred, since a web server's files
	// stay up when the application behind it is down.
	served         weburl.URL
	servedOnDemand bool

	failures                  int // in a row
	firstFailure, lastFailure time.Time
	outageStart               time.Time // when the request that failed first had started
	fault                     Fault     // of the latest
	failure                   cause.Failure
	firstFailed               weburl.URL
	severalFailed             bool // not all of the failures were for firstFailed

	probing, failedProbes int
	nextProbe             time.Time
	downUntil             time.Time
	toldToStayAway        bool // the host itself named downUntil
}

// stateAt returns the state, which time alone can change from down to failing.
func (h *health) stateAt(now time.Time) healthState {
	if h.state == down && !now.Before(h.downUntil) {
		h.state, h.toldToStayAway = failing, false
	}
	return h.state
}

// probesWithServed reports whether a probe asks for the served URL. Any URL will do to try a connection.
func (h *health) probesWithServed() bool { return h.fault != NoConnection && !h.served.IsZero() }

// needsSamples reports whether the host is being probed with URLs from all over its queue.
func (h *health) needsSamples() bool {
	return h.state == failing && h.fault != NoConnection && h.served.IsZero()
}

// hasRoomForProbe lets probes go one at a time, unless each takes a whole timeout and several are needed.
func (h *health) hasRoomForProbe() bool {
	if h.fault == Silence && h.needsSamples() {
		return h.probing == 0 || h.probing+h.failedProbes < sampleProbes
	}
	return h.probing == 0
}

// awaitsFirstProbe reports whether the host is failing for its refusals, and has not refused a URL that it served.
func (h *health) awaitsFirstProbe() bool {
	return h.state == failing && h.fault == RateLimited && (h.failedProbes == 0 || h.served.IsZero())
}

func (h *health) noteAnswer(t *Ticket, outcome Outcome) {
	h.answered = true
	onDemand := outcome.Source == hosts.OnDemand
	if outcome.Repeatable && (onDemand || !h.servedOnDemand) {
		h.served, h.servedOnDemand = t.To, onDemand
	}
	// A slow response that was asked for before the trouble began does not show that it is over.
	if h.state == healthy || !t.started.Before(h.firstFailure) && !h.toldToStayAway {
		h.state, h.failures, h.failedProbes = healthy, 0, 0
	}
}

func (h *health) noteFailure(t *Ticket, outcome Outcome, s waitFactors, now time.Time) {
	if h.toldToStayAway && now.Add(outcome.RetryAfter).Before(h.downUntil) {
		return
	}
	if h.state == healthy && outcome.Fault == RateLimited && h.failures > 0 && t.started.Before(h.lastFailure) &&
		outcome.RetryAfter <= retry.MaxRetryAfter {
		return // refusals of requests that were sent together count once, since the pace deals with crowding
	}
	if h.failures == 0 {
		h.firstFailure, h.outageStart = now, t.started
		h.firstFailed, h.severalFailed = t.To, false
	}
	h.severalFailed = h.severalFailed || t.To != h.firstFailed
	h.failures++
	h.answered = h.answered || outcome.Fault >= Unavailable
	h.lastFailure, h.fault, h.failure = now, outcome.Fault, outcome.Failure
	switch {
	case outcome.RetryAfter > retry.MaxRetryAfter:
		h.state, h.downUntil, h.toldToStayAway = down, now.Add(outcome.RetryAfter), true
	case outcome.Final && outcome.Fault == NoConnection && !h.answered:
		h.state, h.downUntil = down, now.Add(downTime)
	case h.state == healthy && h.looksBad(t, s):
		h.state, h.wasFailing = failing, true
		h.pauseProbes(now)
	case h.state == failing && t.probe:
		h.noteFailedProbe(t, s, now)
	}
}

func (h *health) noteFailedProbe(t *Ticket, s waitFactors, now time.Time) {
	h.failedProbes++
	h.pauseProbes(now)
	switch {
	case t.started.Sub(h.outageStart) < h.waitLimit(s):
	case h.probesWithServed(): // perhaps only that URL has gone bad, so URLs of the queue are tried next
		h.served, h.servedOnDemand, h.failedProbes = weburl.URL{}, false, 0
	case h.fault != NoConnection && h.failedProbes >= sampleProbes,
		h.fault == NoConnection && (h.failedProbes >= max(s.retries, 2) || now.Sub(h.firstFailure) > connectLimit):
		h.state, h.downUntil = down, now.Add(downTime)
	}
}

// looksBad reports whether the failures so far make a healthy host count as failing.
func (h *health) looksBad(t *Ticket, s waitFactors) bool {
	// These faults usually concern one URL. They lead to probes only if the user allows many retries.
	mayBeOneURL := h.fault == CutShort || h.fault == ServerError
	switch {
	case h.fault == NoConnection:
		return true
	case h.served.IsZero() && s.queued < longQueue:
		return h.fault == Unavailable && s.isEssential && (s.mayGrow || h.severalFailed)
	case h.fault == HangUp || h.fault == Unavailable || mayBeOneURL && s.retries >= patientRetries:
		hasOneRetryLeft := t.Entry != nil && t.Fetch.Retries+1 == s.retries
		return h.failures >= failuresToProbe || hasOneRetryLeft && s.queued < failuresToProbe
	}
	return h.failures >= failuresToProbe
}

func (h *health) pauseProbes(now time.Time) {
	switch {
	case h.fault == NoConnection && !h.answered:
		h.nextProbe = now.Add(min(retry.Backoff(h.failedProbes+1), maxProbePause))
	case h.failedProbes > 0:
		h.nextProbe = now.Add(min(firstProbePause<<min(h.failedProbes-1, 8), maxProbePause))
	}
}

// waitLimit returns how long an outage is waited for: in full if the host has worked, or still responds at all.
func (h *health) waitLimit(s waitFactors) time.Duration {
	switch {
	case s.retries == 0:
		return 0
	case h.fault >= Unavailable, !h.served.IsZero(), h.fault == NoConnection && h.answered:
		return outageLimit
	case h.fault != Silence && s.queued >= longQueue:
		return startLimit
	}
	return 0
}

// excuses reports whether the failure just noted is put down to the host, so that it costs the URL no retry.
func (h *health) excuses(t *Ticket, s waitFactors) bool {
	if h.fault == NoConnection {
		return h.state == failing && h.waitLimit(s) > 0
	}
	return t.probe && h.state != down
}
