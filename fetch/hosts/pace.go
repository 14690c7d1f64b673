// Package hosts decides how fast one host may be asked. It serves the crawler and the gateway, and is not for import
// by other programs.
//
// A [Pace] has three parts, and a request must satisfy them all:
//
//   - the window follows the host's latency, and says how many requests may be in flight;
//   - the throttle follows its refusals, and may lower that number or space the requests;
//   - the mix keeps pages that are made on demand at six, whatever the window.
//
// A Pace starts no goroutine, takes no lock and reads no clock. Its owner passes the time and serialises the calls.
package hosts

import (
	"cmp"
	"net/http"
	"time"

	"example.com/crawl/fetch/retry"
)

const (
	// InitialLimit is how many requests a new host gets at once, as from a browser.
	InitialLimit = 6
	// maxStreams bounds the automatic limit, however many streams a server allows.
	maxStreams = 128
)

// Limits are the user's bounds on a pace.
type Limits struct {
	// Max is the most requests in flight. If it is 0 the limit is automatic: it passes six only for static responses,
	// up to the server's streams over HTTP/2 and up to MaxHTTP1 over HTTP/1.
	Max int
	// MaxHTTP1 is six by default.
	MaxHTTP1 int
	// Delay is the least time between the starts of two requests.
	Delay time.Duration
}

// Kind is how a request ended, as far as the pace is concerned.
type Kind uint8

// The ways a request ends.
const (
	Answered  Kind = iota // a response that is none of the below
	Refused               // 429 or 503
	Failed                // a network error, a timeout or a server error
	Abandoned             // cancelled or never sent, which says nothing of the host
)

// Outcome is what one request showed of its host.
type Outcome struct {
	Kind Kind
	// RetryAfter is the wait that a refusal named, or 0. It is obeyed whatever the Kind.
	RetryAfter time.Duration
	// Latency is the time to the response's header. It is 0 if unknown, or if the response is not a typical one.
	Latency time.Duration
	Source  Source
	// Streams is how many requests the server allows on its HTTP/2 connection, or 0 over HTTP/1.
	Streams int
}

// OutcomeOf returns the outcome of a response with the given status.
func OutcomeOf(status int, retryAfter, latency time.Duration) Outcome {
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return Outcome{Kind: Refused, RetryAfter: retryAfter}
	case retry.ForStatus(status, 0) == retry.Temporary:
		return Outcome{Kind: Failed}
	case status/100 == 2 || status == http.StatusNotModified:
		return Outcome{Kind: Answered, Latency: latency}
	}
	return Outcome{Kind: Answered} // a redirect or an error page may be far quicker than real work
}

// Permit is the right to one request. Pass it to [Pace.Finish] exactly once.
type Permit struct {
	class   Class
	started time.Time
	load    int // requests in flight when it started, itself included
	// A response says nothing about a window or throttle that has slowed since its request started.
	windowCuts, throttleCuts int
	position                 int  // how many requests the throttle's run had before it
	newLoad                  bool // the run had hardly been at this load before
}

// Wait is why a host cannot be asked now, in words for a status line.
type Wait string

// The reasons for waiting.
const (
	NotWaiting     Wait = ""
	WaitRetryAfter Wait = "told to wait"
	WaitBackoff    Wait = "backing off"
	WaitBusy       Wait = "at its limit"
	WaitDelay      Wait = "delay between requests"
	WaitRateLimit  Wait = "rate limited"
)

// Pace says how many requests one host takes at once, how far apart, and from when.
type Pace struct {
	limits  Limits
	streams int

	inFlight    int
	lastStart   time.Time
	pausedUntil time.Time
	pauseReason Wait

	window   window
	throttle throttle
	mix      mix
}

// NewPace returns the pace of a host that has not been asked yet.
func NewPace(limits Limits) *Pace { return &Pace{limits: limits, window: newWindow()} }

// SetLimits changes the bounds and keeps what has been learnt.
func (p *Pace) SetLimits(limits Limits) { p.limits = limits }

// ceiling returns the most requests that the user and the protocol allow at once.
func (p *Pace) ceiling() int {
	if p.streams > 0 {
		return min(cmp.Or(p.limits.Max, maxStreams), p.streams)
	}
	return cmp.Or(p.limits.Max, p.limits.MaxHTTP1, InitialLimit)
}

// Limit returns how many requests the host is thought to take at once.
func (p *Pace) Limit() int { return p.throttle.restrict(min(p.window.limit, p.ceiling())) }

// InFlight returns the number of permits out.
func (p *Pace) InFlight() int { return p.inFlight }

// PausedUntil returns the end of the latest Retry-After or backoff.
func (p *Pace) PausedUntil() time.Time { return p.pausedUntil }

// ReadyAt returns when the next request may start, which is now at the earliest. While all permits are out, ok is
// false: ask again after Finish.
func (p *Pace) ReadyAt(now time.Time) (at time.Time, ok bool) {
	at = later(now, p.pausedUntil)
	if p.limits.Delay > 0 {
		at = later(at, p.lastStart.Add(p.limits.Delay))
	}
	if p.throttle.gap > 0 {
		at = later(at, p.throttle.lastSlot.Add(p.throttle.gap))
	}
	limit := p.Limit()
	if p.inFlight >= p.window.restrict(limit) && p.inFlight < limit {
		at = later(at, p.window.checkDeadline())
	}
	return at, p.inFlight < limit
}

// Admits reports whether the host has room for one more request of a class. If not, ask again after Finish.
func (p *Pace) Admits(class Class) bool { return p.limits.Max > 0 || p.mix.admits(class) }

// Waiting says why no request may start now, or returns NotWaiting.
func (p *Pace) Waiting(now time.Time) Wait {
	at, ok := p.ReadyAt(now)
	switch {
	case p.pausedUntil.After(now):
		return p.pauseReason
	case !ok, p.window.checking && at.Equal(p.window.checkDeadline()):
		return WaitBusy
	case !at.After(now):
		return NotWaiting
	case p.throttle.gap > p.limits.Delay:
		return WaitRateLimit
	}
	return WaitDelay
}

// Start records a request. The caller has checked with ReadyAt and Admits that it may start.
func (p *Pace) Start(class Class, now time.Time) Permit {
	p.inFlight++
	p.lastStart = now
	p.window.start(p.inFlight)
	p.mix.inFlight[class]++
	permit := Permit{class: class, started: now, load: p.inFlight, windowCuts: p.window.cuts}
	p.throttle.start(&permit)
	return permit
}

// Finish returns a permit and learns from how its request went.
func (p *Pace) Finish(permit Permit, outcome Outcome, now time.Time) {
	wait := min(max(outcome.RetryAfter, 0), retry.MaxRetryAfter)
	if wait > 0 {
		p.pause(now.Add(wait), WaitRetryAfter)
	}
	switch outcome.Kind {
	case Answered:
		p.streams = outcome.Streams
		p.mix.answered(permit.class, outcome.Source)
		p.window.answered(permit, outcome.Latency, p.ceiling(), now)
		p.throttle.answered(permit, outcome.Latency, min(p.window.limit, p.ceiling()), now)
	case Refused:
		p.window.refused()
		p.throttle.refused(permit, p.inFlight, wait, now)
		if wait == 0 {
			p.pause(now.Add(p.throttle.backoff), WaitBackoff)
		}
	case Failed:
		p.window.failed(permit)
	case Abandoned:
	}
	p.inFlight--
	p.mix.inFlight[permit.class]--
}

// ForgetRefusals lifts what refusals have imposed, once they have turned out to be about their URLs. A pause stays.
func (p *Pace) ForgetRefusals() { p.throttle.reset(open) }

func (p *Pace) pause(until time.Time, reason Wait) {
	if until.After(p.pausedUntil) {
		p.pausedUntil, p.pauseReason = until, reason
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
