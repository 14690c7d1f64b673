package dispatch

import (
	"testing"
	"time"

	"example.com/crawl/fetch/hosts"
)

func TestRequestsInFlightDoNotShortenALongRetryAfter(t *testing.T) {
	began := time.Unix(1e9, 0)
	told := Outcome{Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: time.Hour}, Refusal: Refusal{Cause: "told"}}
	for name, later := range map[string]Outcome{
		"an answer":      {},
		"a shorter wait": {Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: 2 * hosts.MaxRetryAfter}},
		"no connection":  {Outcome: hosts.Outcome{Kind: hosts.Unreachable}, Refusal: Refusal{Cause: "down"}},
	} {
		var h health
		h.observe(&Ticket{started: began}, told, 3, began)
		h.observe(&Ticket{started: began}, later, 3, began.Add(time.Second))
		if !h.down(began.Add(time.Hour-time.Second)) || h.down(began.Add(time.Hour)) || h.refusal != told.Refusal {
			t.Errorf("after %s, the host is left alone for %v, with the cause %q", name, h.downUntil.Sub(began), h.refusal.Cause)
		}
	}
}
