package dispatch

import (
	"cmp"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// robotsLife is how long a robots.txt is used for, by RFC 9309.
	robotsLife = 24 * time.Hour
	// MaxCrawlDelay caps the spacing that a robots.txt can ask for.
	MaxCrawlDelay = 10 * time.Minute
)

// robotsState is what is known of one origin's robots.txt.
type robotsState struct {
	fetching bool
	failures int
	expires  time.Time
	// Until it expires, either rules or the refusal applies.
	rules   *robots.Rules
	refusal Refusal
}

func (h *host) robotsFor(u weburl.URL) *robotsState {
	if u.Scheme() == "https" {
		return &h.robots[1]
	}
	return &h.robots[0]
}

func (s *robotsState) judge(u weburl.URL, now time.Time) (Kind, Refusal) {
	switch {
	case !now.Before(s.expires):
		return Robots, Refusal{}
	case s.rules == nil:
		return Refused, s.refusal
	}
	if rule := s.rules.Refusal(u.RequestURI()); rule != "" {
		return Refused, Refusal{frontier.Skipped, cause.Robots, "robots.txt says " + rule + " (--ignore-robots overrides it)"}
	}
	return Request, Refusal{}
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
// used up the origin's URLs end with the outcome's Refusal.
func (d *Dispatcher) FinishRobots(t *Ticket, outcome Outcome, rules *robots.Rules) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h, now := t.host, time.Now()
	if h == nil {
		return
	}
	s := h.robotsFor(t.To)
	s.refusal = cmp.Or(outcome.Refusal, s.refusal, h.health.refusal)
	switch {
	case rules != nil:
		*s = robotsState{rules: rules, expires: now.Add(robotsLife)}
		h.crawlDelay = min(rules.CrawlDelay(), MaxCrawlDelay)
	case outcome.Final || outcome.Kind != hosts.Abandoned && s.failures >= d.Retries:
		*s = robotsState{refusal: s.refusal, expires: now.Add(downTime)}
	case outcome.Kind != hosts.Abandoned:
		s.failures++
		h.due = now.Add(hosts.Backoff(s.failures))
	}
	d.finish(t, outcome, now)
}
