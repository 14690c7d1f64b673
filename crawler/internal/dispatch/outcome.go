package dispatch

import (
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/hosts"
)

// Fault is how a request failed, if its host may be to blame.
type Fault uint8

// The faults. Only the first is certainly the host's. Those from Unavailable on come with a response.
const (
	NoFault      Fault = iota
	NoConnection       // no address, refused, or no reply to the handshake
	Silence            // connected, and nothing arrived in time
	HangUp             // connected, and closed without a response
	Unavailable        // 502, 503, 504, or Cloudflare's 520 to 524
	CutShort           // the body broke off
	ServerError        // another temporary status, such as 500
	RateLimited        // 429
)

// Outcome is what a request showed of its host.
type Outcome struct {
	hosts.Outcome
	Fault Fault
	// Failure is what the host's other URLs end with, if the host turns out to be down.
	Failure cause.Failure
	// Final says that trying again cannot help, as for a name that does not exist.
	Final bool
	// Repeatable says that the request was a plain GET, which may be sent again as a probe.
	Repeatable bool
}

// Abandoned returns the outcome of a request that says nothing of its host.
func Abandoned() Outcome { return Outcome{Outcome: hosts.Outcome{Kind: hosts.Abandoned}} }
