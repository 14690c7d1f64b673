package fetching

import (
	"net/http"
	"slices"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// keptFailures is how many of a URL's failed attempts are remembered.
const keptFailures = 16

// unanswered decides what follows an attempt that ended in an error.
func (s *Stage) unanswered(ticket *dispatch.Ticket, t *task.Task, request fetch.Request, failed failedRequest) error {
	excused := s.Dispatcher.Finish(ticket, failed.outcome)
	failure := failed.err
	switch {
	case failure == nil:
		if t.Fetch.Redirects == 0 {
			t.Fetch.Attempts--
		}
		requeue(t, ticket.To)
	case failure.Retryable && (failure.Progressed || excused && !hasMirrorLeft(t)):
		noteAttempt(t, failure.Error())
		restart(t) // the address that it was redirected to may have been good for one request
	case failure.Retryable:
		s.retry(t, failureOf(failure))
	default:
		s.failAttempt(t, failureOf(failure))
	}
	// What a long transfer has so far is kept for the next run.
	if t.State == frontier.Failed && (!s.Policy.LongTransfers() || !failure.Retryable) {
		return s.Client.Forget(request)
	}
	return nil
}

// badStatus decides what follows an answer that is neither a body nor a redirect.
func (s *Stage) badStatus(ticket *dispatch.Ticket, t *task.Task, r *fetch.Response, excused bool) {
	failure := cause.Fail(cause.HTTP(r.Status), cause.StatusText(r.Status))
	if r.LocationErr != nil {
		failure.Reason += ", but its Location is a " + r.LocationErr.Error()
	} else if r.Status/100 == 3 && r.Status != http.StatusNotModified {
		failure.Reason += ", with no Location"
	}
	outcome := outcomeOf(r)
	kind := retry.ForStatus(r.Status, outcome.RetryAfter)
	switch {
	case excused && !hasMirrorLeft(t):
		noteAttempt(t, failure.Reason)
		requeue(t, ticket.To)
	case kind == retry.Refusal:
		s.refused(ticket, t, failure.Reason, outcome)
	case kind == retry.Temporary:
		s.retry(t, failure)
	case s.expired(ticket, r.Status):
		noteAttempt(t, failure.Reason)
		restart(t)
	default:
		s.failAttempt(t, failure)
		notFound := r.Status == http.StatusNotFound || r.Status == http.StatusGone
		if t.State == frontier.Failed && t.Previous.Round > 0 && notFound {
			// Its items go, so it must be read again if it comes back unchanged.
			t.Result.Change, t.ReplaceItems = frontier.Gone, true
			t.Result.Items, t.Result.Marks = "", nil
		}
	}
}

// refused sends a URL back to its queue when the server asks for a slower pace, unless that happens too often.
func (s *Stage) refused(ticket *dispatch.Ticket, t *task.Task, reason string, outcome dispatch.Outcome) {
	wait, again := s.nextTry(t, retry.Refusal, outcome.RetryAfter)
	if !again {
		s.failAttempt(t, outcome.Failure)
		return
	}
	noteAttempt(t, reason)
	requeue(t, ticket.To)
	switch {
	case outcome.RetryAfter == 0:
		t.State, t.Due = frontier.Waiting, time.Now().Add(wait)
	case t.Fetch.Waits > 1: // the whole host waits too, and then other URLs should go first
		t.State, t.Due = frontier.Waiting, time.Now().Add(wait+retry.Backoff(1))
	}
}

// nextTry applies the retry rule to a task, and counts the try if there is to be one.
func (s *Stage) nextTry(t *task.Task, kind retry.Kind, retryAfter time.Duration) (wait time.Duration, again bool) {
	limits := retry.LimitsFor(s.Policy.Settings(t.Requested).Retries)
	used := retry.Counts{Retries: t.Fetch.Retries, Refusals: t.Fetch.Waits}
	wait, again = limits.Next(&used, kind, retryAfter)
	t.Fetch.Retries, t.Fetch.Waits = used.Retries, used.Refusals
	return wait, again
}

func hasMirrorLeft(t *task.Task) bool { return t.Fetch.Mirror < len(t.Options.Mirrors) }

// retry marks a failure as temporary, and then tries the next mirror, waits to try again, or fails the URL.
func (s *Stage) retry(t *task.Task, failure cause.Failure) {
	t.Fetch.Retryable = true
	s.failAttempt(t, failure)
}

// failAttempt ends the URL, unless it has a mirror left to try, or a retry left after a temporary failure.
func (s *Stage) failAttempt(t *task.Task, failure cause.Failure) {
	if t.Fetch.Attempts > 0 {
		noteAttempt(t, failure.Reason)
	}
	if hasMirrorLeft(t) {
		t.Fetch.Mirror++
		restart(t)
		return
	}
	if t.Fetch.Retryable && failure.Cause != cause.Cancelled {
		wait, again := s.nextTry(t, retry.Temporary, 0)
		if again {
			t.Fetch.Mirror, t.Fetch.Retryable = 0, false
			restart(t)
			t.State, t.Due = frontier.Waiting, time.Now().Add(wait)
			return
		}
	}
	failure.Temporary = failure.Temporary || t.Fetch.Retryable
	if t.Roles.Has(frontier.Guess) && !t.Roles.Has(frontier.Page|frontier.Asset) {
		failure = cause.Skip(cause.Absent, failure.Reason)
	}
	for _, editor := range s.FailureEditors {
		failure = editor.EditFailure(failure)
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
	latest := frontier.FailedAttempt{
		At: time.Now().Round(time.Millisecond), Reason: reason, HTTPStatus: t.Result.HTTPStatus,
	}
	t.Fetch.Failures = append(slices.Clip(earlier), latest)
}
