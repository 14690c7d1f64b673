package fetching

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// MaxWaits is how often a URL may be told to wait without using up its retries.
	MaxWaits = 10
	// keptSetbacks is how many of a URL's attempts are remembered.
	keptSetbacks = 16
)

// unanswered decides what follows an attempt that ended in an error.
func (f *Fetcher) unanswered(t *dispatch.Ticket, u *work.Unit, request fetch.Request, met fault) error {
	f.Dispatcher.Finish(t, met.outcome)
	failure := met.failure
	switch {
	case failure == nil:
		if u.Fetch.Redirects == 0 {
			u.Fetch.Attempts--
		}
		f.requeue(u, t.To)
	case errors.Is(failure, errImpatient):
		note(u, failure.Error())
		f.requeue(u, t.To)
	case failure.Progressed && failure.Retryable:
		note(u, failure.Error())
		f.restart(u) // where it was sent on to may have been good for one request
	case failure.Retryable:
		f.retry(u, refusalOf(failure))
	default:
		f.giveUp(u, refusalOf(failure))
	}
	// What a download has so far is kept for crawl retry.
	if u.State == frontier.Failed && (f.Policy.Kind != configs.KindDownload || !failure.Retryable) {
		return f.Client.Forget(request)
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

// unwelcome decides what follows an answer that is neither a body nor a redirect.
func (f *Fetcher) unwelcome(t *dispatch.Ticket, u *work.Unit, r *fetch.Response) {
	refusal := dispatch.Refusal{State: frontier.Failed, Cause: cause.HTTP(r.Status), Reason: statusText(r.Status)}
	if r.LocationErr != nil {
		refusal.Reason += ", but its Location is a " + r.LocationErr.Error()
	} else if r.Status/100 == 3 && r.Status != http.StatusNotModified {
		refusal.Reason += ", with no Location"
	}
	outcome := outcomeOf(r)
	told := r.Status == http.StatusTooManyRequests || outcome.RetryAfter > 0
	switch {
	case outcome.RetryAfter > hosts.MaxRetryAfter:
		f.giveUp(u, outcome.Refusal)
	case told && u.Fetch.Waits < MaxWaits:
		u.Fetch.Waits++
		note(u, refusal.Reason)
		f.requeue(u, t.To)
	case told:
		f.retry(u, outcome.Refusal)
	case passing(r.Status):
		f.retry(u, refusal)
	case f.expired(t, r.Status):
		note(u, refusal.Reason)
		f.restart(u)
	default:
		f.giveUp(u, refusal)
		if u.State == frontier.Failed && u.Prior.Round > 0 && (r.Status == http.StatusNotFound || r.Status == http.StatusGone) {
			u.Result.Change, u.Extracted = frontier.Gone, true
			u.Result.Recipe = "" // its items go, so it must be read again if it comes back unchanged
		}
	}
}

// passing reports whether a status tells of a fault that another attempt may not meet.
func passing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooEarly ||
		status/100 == 5 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported
}

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// verify checks the body against the checksum that the job was given for it.
func (f *Fetcher) verify(u *work.Unit) error {
	sum := seeds.Checksum{Algorithm: u.Options.Algorithm, Hex: u.Options.Checksum}
	if sum.IsZero() || sum.Algorithm == "sha-256" && sum.Hex == u.Result.SHA256 {
		return nil
	}
	body, err := u.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	if err = sum.Verify(body); errors.Is(err, seeds.ErrMismatch) {
		f.giveUp(u, dispatch.Refusal{State: frontier.Failed, Cause: cause.Checksum, Reason: err.Error()})
		return nil
	}
	return err
}

// retry is giveUp for a failure that may pass.
func (f *Fetcher) retry(u *work.Unit, refusal dispatch.Refusal) {
	u.Fetch.Retryable = true
	f.giveUp(u, refusal)
}

// giveUp ends the URL, unless it has a mirror left to try, or a retry and a failure that may pass.
func (f *Fetcher) giveUp(u *work.Unit, refusal dispatch.Refusal) {
	if u.Fetch.Attempts > 0 {
		note(u, refusal.Reason)
	}
	if u.Fetch.Mirror < len(u.Options.Mirrors) {
		u.Fetch.Mirror++
		f.restart(u)
		return
	}
	if u.Fetch.Retryable && refusal.Cause != cause.Cancelled && u.Fetch.Retries < f.Policy.Settings(u.URL).Retries {
		u.Fetch.Retries, u.Fetch.Mirror, u.Fetch.Retryable = u.Fetch.Retries+1, 0, false
		f.restart(u)
		u.State, u.Due = frontier.Waiting, time.Now().Add(hosts.Backoff(u.Fetch.Retries))
		return
	}
	switch {
	case u.Roles.Has(frontier.Guess) && !u.Roles.Has(frontier.Page|frontier.Asset):
		refusal.State, refusal.Cause = frontier.Skipped, cause.Absent
	case f.Policy.Kind == configs.KindCheck && refusal.Cause == cause.RateLimited:
		refusal.State = frontier.Skipped // the link may well be good
	}
	if u.Fetch.Redirects > 0 && u.Final != u.URL {
		refusal.Reason += ", after a redirect to " + u.Final.WithoutQuery().String()
	}
	u.End(refusal.State, refusal.Cause, refusal.Reason)
	u.Result.Attempts = u.Fetch.Attempts
}

// restart queues the unit at its URL, or at the mirror in use, before any redirect.
func (f *Fetcher) restart(u *work.Unit) {
	from := u.URL
	if n := u.Fetch.Mirror; n > 0 && n <= len(u.Options.Mirrors) {
		from = weburl.Trusted(u.Options.Mirrors[n-1])
	}
	u.Fetch.Redirects = 0
	f.requeue(u, from)
}

// requeue sends the unit to the queue of the host that its next request goes to.
func (f *Fetcher) requeue(u *work.Unit, to weburl.URL) {
	u.State, u.Host, u.Fetch.NextURL, u.Result.Copy = frontier.Pending, to.Host(), "", u.Prior
	if to != u.URL {
		u.Fetch.NextURL = to.String()
	}
}

func note(u *work.Unit, reason string) {
	earlier := u.Fetch.Failures[max(len(u.Fetch.Failures)-keptSetbacks+1, 0):]
	u.Fetch.Failures = append(slices.Clip(earlier), frontier.FailedAttempt{At: time.Now().Round(time.Millisecond), Reason: reason})
}
