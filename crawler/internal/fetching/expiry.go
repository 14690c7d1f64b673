package fetching

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"example.com/crawl/crawler/internal/dispatch"
)

// shortestLife is how long a signed address is taken to last at least.
const shortestLife = time.Second

// history holds when the run began and when it last received a body. The zero value is ready.
type history struct {
	begin    sync.Once
	began    time.Time
	lastBody atomic.Int64 // in Unix milliseconds
}

func (h *history) start() { h.begin.Do(func() { h.began = time.Now().Truncate(time.Millisecond) }) }

// expired reports whether a refusal may only mean that the redirect which led to it is
// out of date. A signed address can run out while its URL waits in the queue of the host
// that it is on, or between two runs.
//
// A second refusal in one run is final, unless the URL has had to wait for other downloads
// again. There are only so many of those, so the retries end.
func (s *Stage) expired(t *dispatch.Ticket, status int) bool {
	if t.Fetch.Redirects == 0 || status/100 != 4 || status == http.StatusNotFound {
		return false
	}
	var last time.Time // of a refusal
	for _, failed := range t.Fetch.Failures {
		if failed.HTTPStatus/100 == 4 && failed.HTTPStatus != http.StatusTooManyRequests {
			last = failed.At
		}
	}
	waited := time.Since(last) > shortestLife && s.history.lastBody.Load() > last.UnixMilli()
	return last.Before(s.history.began) || waited && s.Policy.LongTransfers()
}
