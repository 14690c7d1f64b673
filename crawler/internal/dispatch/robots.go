package dispatch

import (
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
)

const (
	// robotsLife is how long a robots.txt is used for, by RFC 9309.
	robotsLife = 24 * time.Hour
	// MaxCrawlDelay caps the spacing that a robots.txt can ask for.
	MaxCrawlDelay = 10 * time.Minute
)

// robotsState is what is known of one origin's robots.txt.
type robotsState struct {
	fetching     bool
	failures     int
	firstFailure time.Time
	expires      time.Time
	// Until it expires, either the rules or the failure applies.
	rules   *robots.Rules
	failure cause.Failure
}

func (h *host) robotsFor(u weburl.URL) *robotsState {
	if u.Scheme() == "https" {
		return &h.robots[1]
	}
	return &h.robots[0]
}

func (s *robotsState) judge(u weburl.URL, now time.Time) (Kind, cause.Failure) {
	switch {
	case !now.Before(s.expires):
		return Robots, cause.Failure{}
	case s.rules == nil:
		return Refused, s.failure
	}
	if rule := s.rules.Refusal(u.RequestURI()); rule != "" {
		return Refused, cause.Skip(cause.Robots, "robots.txt says "+rule+" (http.ignore_robots overrides it)")
	}
	return Request, cause.Failure{}
}

// AwaitHop returns how long a Robots ticket must wait before it follows a redirect to
// its own host, and counts that request as made then.
func (d *Dispatcher) AwaitHop(t *Ticket) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	h, now := t.host, time.Now()
	if h == nil {
		return 0
	}
	h.pace.Finish(t.permit, Abandoned().Outcome, now)
	at, _ := h.pace.ReadyAt(now)
	t.permit = h.pace.Start(hosts.File, at)
	d.schedule(h, now)
	return at.Sub(now)
}

// FinishRobots is Finish for a Robots ticket. If rules is nil the file could not be
// had: nothing is fetched from the origin until it can be, and once the retries are
// used up the origin's URLs end with the outcome's Failure.
func (d *Dispatcher) FinishRobots(t *Ticket, outcome Outcome, rules *robots.Rules) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h, now := t.host, time.Now()
	if h == nil {
		return
	}
	s := h.robotsFor(t.To)
	if s.failures == 0 {
		s.firstFailure = now
	}
	keepTrying := now.Sub(s.firstFailure) < robotsWaitLimit(outcome.Fault, d.waitFactorsOf(h))
	switch {
	case rules != nil:
		*s = robotsState{rules: rules, expires: now.Add(robotsLife)}
		h.crawlDelay = min(rules.CrawlDelay(), MaxCrawlDelay)
	case outcome.Final || s.failures >= d.Retries && !keepTrying:
		*s = robotsState{failure: outcome.Failure, expires: now.Add(downTime)}
	default:
		s.failures++
		h.due = now.Add(min(retry.Backoff(s.failures), maxProbePause))
	}
	d.finish(t, outcome, now)
}

// robotsWaitLimit returns how long a robots.txt is asked for even if that takes more than the retries.
func robotsWaitLimit(fault Fault, s waitFactors) time.Duration {
	isLong := s.queued >= longQueue
	switch {
	case s.retries == 0:
		return 0
	case (fault == Unavailable || fault == RateLimited) && (isLong || s.isEssential):
		return outageLimit
	case (fault == NoConnection || fault == HangUp) && isLong:
		return startLimit
	}
	return 0
}
