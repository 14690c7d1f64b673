// Package hosts decides how fast one host may be asked. A [Pace] starts no
// goroutine, takes no lock and reads no clock: its owner passes the time and
// serialises the calls.
package hosts

import (
	"math/rand/v2"
	"time"
)

// MaxRetryAfter caps how long one Retry-After can silence a host.
const MaxRetryAfter = 10 * time.Minute

// openingLimit is what browsers ask of a host they know nothing about. Starting
// lower would let a few long downloads hold the limit down until they end.
const openingLimit = 6

// timerSlack is how late a timer may be expected to fire.
const timerSlack = time.Millisecond

// Kind is how a request ended, as far as the pace is concerned.
type Kind uint8

// The ways a request ends.
const (
	Answered    Kind = iota // any response but a refusal
	Refused                 // 429 or 503
	Unreachable             // no response: a network error or a timeout
	Abandoned               // cancelled or never sent; says nothing of the host
)

// Outcome is what one request showed of its host.
type Outcome struct {
	Kind       Kind
	RetryAfter time.Duration // of a refusal; 0 if it named none
	Latency    time.Duration // to the first byte of an answer; 0 if unknown
}

// Permit is the right to one request. Pass it to [Pace.Finish] exactly once.
type Permit struct {
	window   int       // the pace's window when it was granted
	load     int       // requests in flight then, itself included
	untried  bool      // the host had not yet taken that load in the window
	before   int       // requests that the window had then
	previous time.Time // when the last of those started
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

// Pace is the state of one host: how many requests it takes at once, how far
// apart, and from when.
type Pace struct {
	most  int
	delay time.Duration

	limit     int
	gap       time.Duration // spacing learnt from refusals
	late      time.Duration // by how much the last start missed that spacing, to be made up
	inFlight  int
	lastStart time.Time
	pausedTo  time.Time
	pausedBy  Wait

	window    window
	cuts      cuts
	allowance allowance
	chance    chanceWatch
	recovery  recovery
	latency   latencyWatch
}

// NewPace returns the pace of a host that may have up to most requests in
// flight (1 at least), started at least delay apart.
func NewPace(most int, delay time.Duration) *Pace {
	p := new(Pace)
	p.SetLimits(most, delay)
	return p
}

// SetLimits changes the bounds given to NewPace and keeps what has been learnt.
func (p *Pace) SetLimits(most int, delay time.Duration) {
	p.most, p.delay = max(most, 1), max(delay, 0)
	if !p.recovery.slowed {
		p.limit = max(p.limit, openingLimit)
	}
	p.limit = min(p.limit, p.most)
}

// Limit returns how many requests the host is thought to take at once.
func (p *Pace) Limit() int { return p.limit }

// InFlight returns the number of permits out.
func (p *Pace) InFlight() int { return p.inFlight }

// ReadyAt returns when the next request may start, which is now at the
// earliest. While all permits are out, ok is false: ask again after Finish.
func (p *Pace) ReadyAt(now time.Time) (at time.Time, ok bool) {
	at = now
	if p.pausedTo.After(at) {
		at = p.pausedTo
	}
	if spacing := max(p.delay, p.gap-p.late); spacing > 0 {
		if spaced := p.lastStart.Add(spacing); spaced.After(at) {
			at = spaced
		}
	}
	if p.cuts.closed {
		return at, p.inFlight == 0
	}
	return at, p.inFlight < p.latency.allowed(p.limit)
}

// Waiting says why no request may start now, or returns NotWaiting.
func (p *Pace) Waiting(now time.Time) Wait {
	at, ok := p.ReadyAt(now)
	switch {
	case p.pausedTo.After(now):
		return p.pausedBy
	case !ok:
		return WaitBusy
	case !at.After(now):
		return NotWaiting
	case p.gap > p.delay:
		return WaitRateLimit
	}
	return WaitDelay
}

// Start records a request. The caller has checked with ReadyAt that it is due.
func (p *Pace) Start(now time.Time) Permit {
	p.inFlight++
	permit := Permit{window: p.window.number, load: p.inFlight, before: p.window.sent, previous: p.lastStart}
	permit.untried = p.window.add(p.inFlight)
	p.late = max(min(now.Sub(p.lastStart)-(p.gap-p.late), timerSlack, p.gap/4), 0)
	if p.lastStart = now; p.gap > 0 {
		p.window.mark(p.allowance.burst, now)
	}
	return permit
}

// Finish returns a permit and learns from how its request went.
func (p *Pace) Finish(permit Permit, outcome Outcome, now time.Time) {
	switch outcome.Kind {
	case Answered:
		p.answered(permit, outcome.Latency, now)
	case Refused:
		p.refused(permit, min(outcome.RetryAfter, MaxRetryAfter), now)
	case Unreachable:
		p.recovery.calm = 0 // no reason to slow down, but none to speed up
	case Abandoned:
	}
	p.inFlight--
}

func (p *Pace) pause(until time.Time, why Wait) {
	if until.After(p.pausedTo) {
		p.pausedTo, p.pausedBy = until, why
	}
}

// Backoff returns how long to wait after a URL's nth failed attempt: between
// half and all of 500 ms, doubled for each earlier failure, up to 30 s.
func Backoff(attempt int) time.Duration {
	longest := min(500*time.Millisecond<<min(max(attempt-1, 0), 6), 30*time.Second)
	return longest/2 + rand.N(longest/2)
}
