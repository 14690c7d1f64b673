package fetching

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/storage/frontier"
)

const (
	robotsTimeout = 30 * time.Second
	// robotsRedirects is how many redirects RFC 9309 asks a crawler to follow.
	robotsRedirects = 5
)

// robots fetches an origin's robots.txt and tells the dispatcher what it says.
func (s *Stage) robots(ctx context.Context, t *dispatch.Ticket) error {
	allowAll := new(robots.Rules)
	request := fetch.Request{URL: t.To, Named: t.Named, Timeout: s.Timeout(t), Enough: robots.MaxSize + 1}
	for hop := 0; ; hop++ {
		request.Header = s.Credentials.Header(request.URL, request.URL, request.Named)
		response, met, err := s.send(ctx, t, request)
		if response == nil {
			s.robotsUnanswered(t, hop > 0, met)
			return err
		}
		rules, err := s.parseRobots(response)
		if err != nil {
			return err
		}
		outcome := outcomeOf(response)
		switch {
		case response.Status/100 == 5 || response.Status == http.StatusTooManyRequests:
			if response.Status != http.StatusTooManyRequests {
				outcome.Refusal.Cause = cause.RobotsUnavailable
			}
			outcome.Refusal.State = frontier.Failed
			outcome.Refusal.Reason = "robots.txt answers " + statusText(response.Status) + ", which forbids the whole host (http.ignore_robots overrides it)"
			rules = nil
		case response.Status/100 == 2:
		case !response.Location.IsZero() && hop < robotsRedirects &&
			(response.Location.Hostname() == t.To.Hostname() || s.Policy.Excluded(response.Location, false).Cause == ""):
			if response.Location.Host() == t.To.Host() {
				select {
				case <-time.After(s.Dispatcher.AwaitHop(t)):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			request.URL, t.Patience = response.Location, 0
			if request.Named, err = s.Frontier.Named(ctx, request.URL.Host()); err != nil {
				return err
			}
			continue
		default:
			rules = allowAll
		}
		s.Dispatcher.FinishRobots(t, outcome, rules)
		return nil
	}
}

func (s *Stage) parseRobots(r *fetch.Response) (*robots.Rules, error) {
	defer r.Body.Close()
	text, err := r.Body.Bytes()
	return robots.Parse(slices.Clone(text), s.Policy.Agent()), err
}

// robotsUnanswered handles a fault in fetching a robots.txt. One that is met after a
// redirect says nothing of the host itself.
func (s *Stage) robotsUnanswered(t *dispatch.Ticket, redirected bool, met fault) {
	failure, outcome := met.failure, met.outcome
	if failure == nil {
		return
	}
	if redirected || outcome.Kind == hosts.Abandoned {
		outcome = dispatch.Outcome{} // the host answered, after a fashion
	}
	if !errors.Is(failure, errImpatient) {
		outcome.Refusal, outcome.Final = refusalOf(failure), !failure.Retryable
		if redirected || !failure.Unreachable && failure.Retryable {
			outcome.Refusal.Reason = "robots.txt cannot be fetched, which forbids the whole host: " + outcome.Refusal.Reason
		}
	}
	s.Dispatcher.FinishRobots(t, outcome, nil)
}
