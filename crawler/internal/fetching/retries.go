package fetching

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// MaxWaits is how often a URL may be told to wait without using up its retries.
	MaxWaits = 10
	// keptFailures is how many of a URL's failed attempts are remembered.
	keptFailures = 16
)

// unanswered decides what follows an attempt that ended in an error.
func (s *Stage) unanswered(ticket *dispatch.Ticket, t *task.Task, request fetch.Request, met fault) error {
	s.Dispatcher.Finish(ticket, met.outcome)
	failure := met.failure
	switch {
	case failure == nil:
		if t.Fetch.Redirects == 0 {
			t.Fetch.Attempts--
		}
		requeue(t, ticket.To)
	case errors.Is(failure, errImpatient):
		noteAttempt(t, failure.Error())
		requeue(t, ticket.To)
	case failure.Progressed && failure.Retryable:
		noteAttempt(t, failure.Error())
		restart(t) // where it was sent on to may have been good for one request
	case failure.Retryable:
		s.retry(t, failureOf(refusalOf(failure)))
	default:
		final := failureOf(refusalOf(failure))
		final.Temporary = false
		s.giveUp(t, final)
	}
	// What a long transfer has so far is kept for the next run.
	if t.State == frontier.Failed && (!s.Policy.LongTransfers() || !failure.Retryable) {
		return s.Client.Forget(request)
	}
	return nil
}

func refusalOf(failure *fetch.Error) dispatch.Refusal {
	refusal := dispatch.Refusal{State: frontier.Failed, Cause: string(failure.Cause), Reason: failure.Error()}
	if failure.Cause == fetch.CausePrivateAddress {
		refusal.State = frontier.Skipped
	}
	return refusal
}

// failureOf returns the failure of a URL whose host cannot be asked now.
func failureOf(refusal dispatch.Refusal) cause.Failure {
	skipped := refusal.State == frontier.Skipped
	return cause.Failure{Cause: frontier.Cause(refusal.Cause), Reason: refusal.Reason, Skipped: skipped, Temporary: !skipped}
}

// badStatus decides what follows an answer that is neither a body nor a redirect.
func (s *Stage) badStatus(ticket *dispatch.Ticket, t *task.Task, r *fetch.Response) {
	failure := cause.Fail(cause.HTTP(r.Status), statusText(r.Status))
	if r.LocationErr != nil {
		failure.Reason += ", but its Location is a " + r.LocationErr.Error()
	} else if r.Status/100 == 3 && r.Status != http.StatusNotModified {
		failure.Reason += ", with no Location"
	}
	outcome := outcomeOf(r)
	toldToWait := r.Status == http.StatusTooManyRequests || outcome.RetryAfter > 0
	switch {
	case outcome.RetryAfter > hosts.MaxRetryAfter:
		s.giveUp(t, failureOf(outcome.Refusal))
	case toldToWait && t.Fetch.Waits < MaxWaits:
		t.Fetch.Waits++
		noteAttempt(t, failure.Reason)
		requeue(t, ticket.To)
	case toldToWait:
		s.retry(t, failureOf(outcome.Refusal))
	case mayPass(r.Status):
		s.retry(t, failure)
	case s.expired(ticket, r.Status):
		noteAttempt(t, failure.Reason)
		restart(t)
	default:
		s.giveUp(t, failure)
		notFound := r.Status == http.StatusNotFound || r.Status == http.StatusGone
		if t.State == frontier.Failed && t.Previous.Round > 0 && notFound {
			// Its items go, so it must be read again if it comes back unchanged.
			t.Result.Change, t.ReplaceItems = frontier.Gone, true
			t.Result.Items, t.Result.Marks = "", nil
		}
	}
}

// mayPass reports whether a status tells of a fault that another attempt may not meet.
func mayPass(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooEarly ||
		status/100 == 5 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported
}

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// outcomeOf returns what an answer shows of its host.
func outcomeOf(r *fetch.Response) dispatch.Outcome {
	if r.Status != http.StatusTooManyRequests && r.Status != http.StatusServiceUnavailable {
		return dispatch.Outcome{Outcome: hosts.Outcome{Kind: hosts.Answered, Latency: r.Latency}}
	}
	wait := fetch.RetryAfter(r.Header, time.Now())
	outcome := dispatch.Outcome{
		Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: wait},
		Refusal: dispatch.Refusal{
			State: frontier.Failed, Cause: cause.RateLimited, Reason: "the host keeps answering " + statusText(r.Status),
		},
	}
	if r.Status == http.StatusServiceUnavailable {
		outcome.Refusal.Cause = string(cause.HTTP(r.Status))
	}
	if wait > hosts.MaxRetryAfter {
		outcome.Refusal.Reason = "the host asks for a wait of " + wait.Round(time.Second).String() + ": run again after it"
	}
	return outcome
}

// retry is giveUp for a failure that may pass.
func (s *Stage) retry(t *task.Task, failure cause.Failure) {
	t.Fetch.Retryable = true
	s.giveUp(t, failure)
}

// giveUp ends the URL, unless it has a mirror left to try, or a retry and a failure that may pass.
func (s *Stage) giveUp(t *task.Task, failure cause.Failure) {
	if t.Fetch.Attempts > 0 {
		noteAttempt(t, failure.Reason)
	}
	if t.Fetch.Mirror < len(t.Options.Mirrors) {
		t.Fetch.Mirror++
		restart(t)
		return
	}
	retriesLeft := t.Fetch.Retries < s.Policy.Settings(t.Requested).Retries
	if t.Fetch.Retryable && failure.Cause != cause.Cancelled && retriesLeft {
		t.Fetch.Retries, t.Fetch.Mirror, t.Fetch.Retryable = t.Fetch.Retries+1, 0, false
		restart(t)
		t.State, t.Due = frontier.Waiting, time.Now().Add(hosts.Backoff(t.Fetch.Retries))
		return
	}
	failure.Temporary = failure.Temporary || t.Fetch.Retryable
	switch {
	case t.Roles.Has(frontier.Guess) && !t.Roles.Has(frontier.Page|frontier.Asset):
		failure = cause.Skip(cause.Absent, failure.Reason)
	case s.Policy.ChecksLinks() && failure.Cause == cause.RateLimited:
		failure.Skipped = true // the link may well be good
	}
	if t.Fetch.Redirects > 0 && t.Final != t.Requested {
		failure.Reason += ", after a redirect to " + t.Final.WithoutQuery().String()
	}
	t.Fail(failure)
	t.Result.Attempts = t.Fetch.Attempts
}

// restart queues the task at its URL, or at the mirror in use, before any redirect.
func restart(t *task.Task) {
	from := t.Requested
	if n := t.Fetch.Mirror; n > 0 && n <= len(t.Options.Mirrors) {
		from = weburl.Trusted(t.Options.Mirrors[n-1])
	}
	t.Fetch.Redirects, t.Fetch.AsGet = 0, false
	requeue(t, from)
}

// requeue sends the task to the queue of the host that its next request goes to.
func requeue(t *task.Task, to weburl.URL) {
	t.State, t.Host, t.Fetch.NextURL, t.Result.Copy = frontier.Pending, to.Host(), "", t.Previous
	if to != t.Requested {
		t.Fetch.NextURL = to.String()
	}
}

func noteAttempt(t *task.Task, reason string) {
	earlier := t.Fetch.Failures[max(len(t.Fetch.Failures)-keptFailures+1, 0):]
	latest := frontier.FailedAttempt{At: time.Now().Round(time.Millisecond), Reason: reason, HTTPStatus: t.Result.HTTPStatus}
	t.Fetch.Failures = append(slices.Clip(earlier), latest)
}
