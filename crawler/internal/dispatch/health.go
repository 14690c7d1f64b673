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
//	healthy ────────────────────▶ suspect ────────────────────▶ down
//	   ▲                           │   ▲                          │
//	   └──────── an answer ────────┘   └───── after a minute ─────┘
//
// A suspect host gets only probes, which tell a bad host from some bad URLs. A probe asks again for a URL that the
// host has served or, if there is none, for one from elsewhere in its queue. No URL uses up a retry for a probe.
// The URLs of a host that is down fail without a request.
type healthState uint8

const (
	healthy healthState = iota
	suspect
	down
)

const (
	// failuresToSuspect in a row make a host suspect. If its queue is empty, lastFailuresToSuspect do, so that the
	// last URL's retries are not all spent on an outage.
	failuresToSuspect     = 6
	lastFailuresToSuspect = 3
	// A host that has served nothing is probed only if it has this many URLs. Fewer can all have their own retries.
	longQueue = 16
	// sampleProbes are the fewest URLs of its queue that must fail for a host to be down.
	sampleProbes = 6
	// outageLimit is how long a host that may come back is probed for.
	outageLimit = 65 * time.Second
	// connectLimit ends the tries to connect to a host that has never answered, if each of them is slow.
	connectLimit = 20 * time.Second
	// The pause after a failed probe doubles between these.
	firstProbePause = 100 * time.Millisecond
	maxProbePause   = 5 * time.Second
	downTime        = time.Minute
)

// Fault is how a request failed, if its host may be to blame.
type Fault uint8

// The faults. Only the first is certainly the host's. Those from Unavailable on come with a response.
const (
	NoFault      Fault = iota
	NoConnection       // no address, refused, or no reply to the handshake
	Silence            // connected, and nothing arrived in time
	HangUp             // connected, and closed without a response
	Unavailable        // 502, 503 or 504
	ServerError        // another status that may pass, such as 500
	RateLimited        // 429
)

// Outcome is what a request showed of its host.
type Outcome struct {
	hosts.Outcome
	Fault Fault
	// Failure is what the host's other URLs end with, if the host turns out to be down.
	Failure cause.Failure
	// Final says that trying again cannot help, as for a name that does not exist.
	Final bool
	// Repeatable says that the request was a plain GET, which may be sent again as a probe.
	Repeatable bool
}

// Abandoned returns the outcome of a request that says nothing of its host.
func Abandoned() Outcome { return Outcome{Outcome: hosts.Outcome{Kind: hosts.Abandoned}} }

// health follows whether a host works.
type health struct {
	state    healthState
	answered bool
	// served is a URL that the host has answered. One that is made on demand is preferred, since a web server's files
	// stay up when the application behind it is down.
	served         weburl.URL
	servedOnDemand bool

	failures                  int // in a row
	firstFailure, lastFailure time.Time
	outageStart               time.Time // when the request that failed first had started
	fault                     Fault     // of the latest
	failure                   cause.Failure

	probing, failedProbes int
	nextProbe             time.Time
	downUntil             time.Time
	toldToStayAway        bool // the host itself named downUntil
}

// stateAt returns the state, which time alone can change from down to suspect.
func (h *health) stateAt(now time.Time) healthState {
	if h.state == down && !now.Before(h.downUntil) {
		h.state, h.toldToStayAway = suspect, false
	}
	return h.state
}

// probesWithServed reports whether a probe asks for the served URL. Any URL will do to try a connection.
func (h *health) probesWithServed() bool { return h.fault != NoConnection && !h.served.IsZero() }

// needsSamples reports whether the host is being probed with URLs from all over its queue.
func (h *health) needsSamples() bool {
	return h.state == suspect && h.fault != NoConnection && h.served.IsZero()
}

// hasRoomForProbe lets probes go one at a time, unless each takes a whole timeout and several are needed.
func (h *health) hasRoomForProbe() bool {
	if h.fault == Silence && h.needsSamples() {
		return h.probing == 0 || h.probing+h.failedProbes < sampleProbes
	}
	return h.probing == 0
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

// noteFailure takes a failed request to a host with so many URLs queued. retries is the user's setting.
func (h *health) noteFailure(t *Ticket, outcome Outcome, queued int64, retries int, now time.Time) {
	if h.toldToStayAway && now.Add(outcome.RetryAfter).Before(h.downUntil) {
		return
	}
	if h.state == healthy && outcome.Fault == RateLimited && h.failures > 0 && t.started.Before(h.lastFailure) &&
		outcome.RetryAfter <= retry.MaxRetryAfter {
		return // refusals of requests that were sent together count once, since the pace deals with crowding
	}
	if h.failures == 0 {
		h.firstFailure, h.outageStart = now, t.started
	}
	h.failures++
	h.answered = h.answered || outcome.Fault >= Unavailable
	h.lastFailure, h.fault, h.failure = now, outcome.Fault, outcome.Failure
	switch {
	case outcome.RetryAfter > retry.MaxRetryAfter:
		h.state, h.downUntil, h.toldToStayAway = down, now.Add(outcome.RetryAfter), true
	case outcome.Final && outcome.Fault == NoConnection && !h.answered:
		h.state, h.downUntil = down, now.Add(downTime)
	case h.state == healthy && h.looksBad(queued):
		h.state = suspect
		h.pauseProbes(now)
	case h.state == suspect && t.probe:
		h.noteFailedProbe(t, retries, now)
	}
}

func (h *health) noteFailedProbe(t *Ticket, retries int, now time.Time) {
	h.failedProbes++
	h.pauseProbes(now)
	switch {
	case h.mayComeBack(retries) && t.started.Sub(h.outageStart) < outageLimit:
	case h.probesWithServed(): // that URL may have gone bad alone, so the queue has the last word
		h.served, h.servedOnDemand, h.failedProbes = weburl.URL{}, false, 0
	case h.fault != NoConnection && h.failedProbes >= sampleProbes,
		h.fault == NoConnection && (h.failedProbes >= max(retries, 2) || now.Sub(h.firstFailure) > connectLimit):
		h.state, h.downUntil = down, now.Add(downTime)
	}
}

// looksBad reports whether the failures so far make a healthy host suspect.
func (h *health) looksBad(queued int64) bool {
	switch {
	case h.fault == NoConnection:
		return true
	case h.served.IsZero() && queued < longQueue:
		return false
	case h.fault == HangUp || h.fault == Unavailable:
		return h.failures >= failuresToSuspect || int64(h.failures) >= lastFailuresToSuspect+queued
	}
	return h.failures >= failuresToSuspect
}

func (h *health) pauseProbes(now time.Time) {
	switch {
	case h.fault == NoConnection && !h.answered:
		h.nextProbe = now.Add(retry.Backoff(h.failedProbes + 1))
	case h.failedProbes > 0:
		h.nextProbe = now.Add(min(firstProbePause<<min(h.failedProbes-1, 8), maxProbePause))
	}
}

// mayComeBack reports whether an outage is worth waiting for: the host has worked, or something there still responds.
func (h *health) mayComeBack(retries int) bool {
	if retries == 0 {
		return false
	}
	switch h.fault {
	case NoConnection:
		return h.answered
	case Silence, HangUp:
		return !h.served.IsZero()
	}
	return true
}

// excuses reports whether the failure just noted is put down to the host, so that it costs the URL no retry.
func (h *health) excuses(t *Ticket, retries int) bool {
	if h.fault == NoConnection {
		return h.state == suspect && h.mayComeBack(retries)
	}
	return t.probe && h.state != down
}
