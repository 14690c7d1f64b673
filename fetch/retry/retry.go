// Package retry is the rule for sending a request again. The crawler and the gateway both follow it.
//
// It is not for import by other modules.
package retry

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	// MaxRetryAfter is the longest Retry-After that is waited for.
	MaxRetryAfter = 10 * time.Minute
	// DefaultRefusals is a suitable [Limits.Refusals].
	DefaultRefusals = 10
)

// Kind says what another attempt can expect.
type Kind uint8

// The kinds of result.
const (
	Final     Kind = iota // the same result
	Temporary             // a failure that may not happen again, such as a broken connection
	Refusal               // the server asks the client to slow down
)

// ForStatus classifies a response by its status and the wait that its Retry-After names.
func ForStatus(status int, retryAfter time.Duration) Kind {
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && retryAfter > 0:
		return Refusal
	case status == http.StatusNotImplemented, status == http.StatusHTTPVersionNotSupported:
		return Final
	case status/100 == 5, status == http.StatusRequestTimeout, status == http.StatusTooEarly:
		return Temporary
	}
	return Final
}

// Limits says how often a request is sent again after temporary failures, and after refusals.
type Limits struct{ Retries, Refusals int }

// LimitsFor returns the limits of a crawl or a download that is given this many retries.
func LimitsFor(retries int) Limits {
	return Limits{Retries: retries, Refusals: DefaultRefusals + retries}
}

// Counts says how much of its [Limits] a request has used.
type Counts struct{ Retries, Refusals int }

// Next reports whether to send a request again, and after what wait. If so, it counts that in used.
func (l Limits) Next(used *Counts, kind Kind, retryAfter time.Duration) (wait time.Duration, again bool) {
	switch {
	case kind == Temporary && used.Retries < l.Retries:
		used.Retries++
		return Backoff(used.Retries), true
	case kind == Refusal && used.Refusals < l.Refusals && retryAfter <= MaxRetryAfter:
		used.Refusals++
		if retryAfter > 0 {
			return retryAfter, true
		}
		// The wait stays short, because the host's pace does the slowing down. The first two may be mere chance.
		if used.Refusals <= 2 {
			return Backoff(used.Refusals) / 8, true
		}
		return Backoff(min(used.Refusals-2, 3)), true
	}
	return 0, false
}

// Backoff returns how long to wait after the nth failure: between half and all of 500 ms, doubled for each earlier
// failure, up to 30 s.
func Backoff(n int) time.Duration {
	longest := min(500*time.Millisecond<<min(max(n-1, 0), 6), 30*time.Second)
	return longest/2 + rand.N(longest/2)
}

// Sleep waits for a time, or returns the reason why ctx has ended.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
