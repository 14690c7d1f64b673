package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/crawl/fetch/hosts"
)

const (
	// leastProbes is the fewest times that an unreachable host is tried again before
	// its whole queue fails, and graceProbes how many more a host gets that has
	// answered before. Together they outlast a restart of about twenty seconds.
	leastProbes = 2
	graceProbes = 3
	// mostSilences is how many URLs in a row may go unanswered before the host is held to be down.
	// Half as many do for a host that has never answered.
	mostSilences = 24
	// mostRefusals is how many times in a row a host may ask us to wait, serving nothing in between.
	mostRefusals = 30
	// downTime is how long a host's URLs fail unasked before it is tried again.
	downTime = time.Minute
	// A host that has let a request wait in vain for over longSilence, answering no other,
	// gets a tenth of that wait for each further sign of life. It gets leastPatience at
	// least, and slowFactor times as long as its slowest answer took.
	longSilence   = 4 * time.Second
	leastPatience = 2 * time.Second
	slowFactor    = 4
)

// health notices that a host is down, so that its queue costs a few
// timeouts, and not one for each URL.
type health struct {
	heard   time.Time     // its latest answer or refusal; zero if there has been none
	slowest time.Duration // of its answers
	// misses counts the times in a row that the host was unreachable. Requests that
	// were in flight together count once.
	misses   int
	lastMiss time.Time
	silent   []int64 // the entries that went unanswered in a row
	refusals int     // in a row, counted like misses
	// patience is set once the host is suspected of being down.
	patience time.Duration

	downUntil time.Time
	told      bool // the host itself named that time
	refusal   Refusal
}

func (h *health) down(now time.Time) bool { return now.Before(h.downUntil) }

func (h *health) answered() bool { return !h.heard.IsZero() }

// doubtful reports whether the host should get one request at a time.
func (h *health) doubtful() bool { return h.misses > 0 }

// awaits reports whether the requests in flight are enough to show that the host is down.
func (h *health) awaits(inFlight int) bool {
	if h.doubtful() {
		return inFlight > 0
	}
	suspect := (!h.answered() || h.patience > 0) && len(h.silent) > 0
	return suspect && inFlight > 0 && len(h.silent)+inFlight >= h.mostSilences()
}

func (h *health) mostSilences() int {
	if h.answered() {
		return mostSilences
	}
	return mostSilences / 2
}

// telling reports whether silence on t would be news of the host, and not only of t's URL.
func (h *health) telling(t *Ticket) bool {
	return t.Entry != nil && t.Fetch.Retries == 0 && !slices.Contains(h.silent, t.ID)
}

// patienceFor returns the [Ticket.Patience] of t. A short queue is not worth the risk of
// haste. A URL that has met silence gets the full time, in which a slow host can answer.
// So do the first half of the URLs that it takes to condemn a host that has answered.
func (h *health) patienceFor(t *Ticket, backlog int64) time.Duration {
	if h.patience == 0 || backlog < mostSilences {
		return 0
	}
	early := h.answered() && len(h.silent)+t.host.pace.InFlight() <= mostSilences/2
	if h.doubtful() || !early && (t.Kind == Robots || h.telling(t)) {
		return h.patience
	}
	return 0
}

// observe learns from one request, and returns how long to leave the host alone.
func (h *health) observe(t *Ticket, outcome Outcome, retries int, now time.Time) time.Duration {
	if h.told && now.Add(outcome.RetryAfter).Before(h.downUntil) {
		return 0 // a request that was in flight then does not shorten the wait
	}
	switch outcome.Kind {
	case hosts.Abandoned:
	case hosts.Answered:
		*h = health{heard: now, slowest: max(h.slowest, outcome.Latency)}
	case hosts.Refused:
		h.refused(t, outcome, now)
	case hosts.Unreachable:
		h.refusal = cmp.Or(outcome.Refusal, h.refusal)
		h.suspect(now.Sub(t.started), now)
		if !outcome.Silent || t.Patience > 0 && h.doubtful() {
			return h.missed(t, outcome.Final, retries, now)
		}
		if h.telling(t) && len(h.silent) < h.mostSilences() {
			h.silent = append(h.silent, t.ID)
		}
		if len(h.silent) == h.mostSilences() {
			h.condemn(now.Add(downTime))
		}
	}
	return 0
}

// suspect sets the patience after a request has waited in vain, if that would save time.
func (h *health) suspect(waited time.Duration, now time.Time) {
	patience := max(waited/10, leastPatience, slowFactor*h.slowest)
	if h.patience == 0 && min(waited, now.Sub(h.heard)) > longSilence && patience < waited {
		h.patience = patience
	}
}

func (h *health) refused(t *Ticket, outcome Outcome, now time.Time) {
	h.heard, h.misses, h.silent, h.patience = now, 0, nil, 0
	if !t.started.Before(h.lastMiss) {
		h.refusals, h.lastMiss = h.refusals+1, now
	}
	if h.refusals > mostRefusals || outcome.RetryAfter > hosts.MaxRetryAfter {
		h.refusal = outcome.Refusal
		h.condemn(now.Add(max(downTime, outcome.RetryAfter)))
		h.told = outcome.RetryAfter > downTime
	}
}

func (h *health) missed(t *Ticket, final bool, retries int, now time.Time) time.Duration {
	if t.started.Before(h.lastMiss) {
		return 0
	}
	h.misses, h.lastMiss = h.misses+1, now
	probes := max(retries, leastProbes)
	if h.answered() {
		probes += graceProbes
	}
	if h.misses > probes || final && !h.answered() {
		h.condemn(now.Add(downTime))
		return 0
	}
	return hosts.Backoff(h.misses)
}

// condemn holds the host to be down. The request that tries it again gets the full time.
func (h *health) condemn(until time.Time) { h.downUntil, h.told, h.patience = until, false, 0 }
