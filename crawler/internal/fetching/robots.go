package fetching

import (
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/robots"
)

const (
	robotsTimeout = 30 * time.Second
	// robotsRedirects is how many redirects RFC 9309 asks a crawler to follow.
	robotsRedirects = 5
)

// robots fetches an origin's robots.txt and tells the dispatcher what it says.
func (s *Stage) robots(ctx context.Context, t *dispatch.Ticket) error {
	request := fetch.Request{URL: t.To, Named: t.Named, Timeout: s.Timeout(t), Enough: robots.MaxSize + 1}
	for redirects := 0; ; redirects++ {
		request.Header = s.Credentials.Header(request.URL, request.URL, request.Named)
		response, failed, err := s.send(ctx, t, request)
		if response == nil {
			s.robotsUnanswered(t, redirects > 0, failed)
			return err
		}
		next := response.Location
		follow := !next.IsZero() && redirects < robotsRedirects &&
			(next.Hostname() == t.To.Hostname() || s.Policy.Excluded(next, false).IsZero())
		if !follow {
			return s.robotsAnswered(t, response)
		}
		response.Body.Close()
		if next.Host() == t.To.Host() {
			select {
			case <-time.After(s.Dispatcher.AwaitHop(t)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		request.URL = next
		request.Named, err = s.Frontier.Named(ctx, next.Host())
		if err != nil {
			return err
		}
	}
}

func (s *Stage) robotsAnswered(t *dispatch.Ticket, r *fetch.Response) error {
	defer r.Body.Close()
	outcome := outcomeOf(r)
	// This one file says little about the rest of the host.
	outcome.Latency, outcome.Source = 0, hosts.UnknownSource
	rules := new(robots.Rules) // allows everything
	switch {
	case r.Status/100 == 2:
		text, err := r.Body.Bytes()
		if err != nil {
			return err
		}
		rules = robots.Parse(slices.Clone(text), s.Policy.Agent())
	case r.Status/100 == 5 || r.Status == http.StatusTooManyRequests:
		rules = nil
		reason := "robots.txt answers " + cause.StatusText(r.Status) +
			", which forbids the whole host (http.ignore_robots overrides it)"
		outcome.Failure = cause.Failure{Cause: cause.RobotsUnavailable, Reason: reason, Temporary: true}
		if r.Status == http.StatusTooManyRequests {
			outcome.Failure.Cause = cause.RateLimited
		}
	}
	s.Dispatcher.FinishRobots(t, outcome, rules)
	return nil
}

// robotsUnanswered handles a failed request for a robots.txt.
func (s *Stage) robotsUnanswered(t *dispatch.Ticket, redirected bool, failed failedRequest) {
	err, outcome := failed.err, failed.outcome
	if err == nil {
		return
	}
	if redirected || outcome.Fault == dispatch.NoFault {
		outcome = dispatch.Outcome{} // the host itself did respond
	}
	outcome.Failure, outcome.Final = failureOf(err), !err.Retryable
	if redirected || !err.Unreachable && err.Retryable {
		outcome.Failure.Reason = "robots.txt cannot be fetched, which forbids the whole host: " + outcome.Failure.Reason
	}
	s.Dispatcher.FinishRobots(t, outcome, nil)
}
