package policy

import (
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
)

const (
	// Without stages.fetch.concurrency, defaultSlots requests run at once, and defaultSpare more may be waiting for
	// hosts that are silent or failing.
	defaultSlots, defaultSpare = 256, 768
	// pictureConnections is the most HTTP/1 connections to one host in a job that is only after pictures.
	pictureConnections = 32
)

// FetchSlots returns how many requests may run at once, and how many more may be overdue.
func (p *Policy) FetchSlots() (slots, spare int) {
	if given := p.Stages.Fetch.Concurrency; given > 0 {
		return given, 0
	}
	most := fetch.MostRequests()
	slots = min(defaultSlots, most)
	return slots, min(defaultSpare, most-slots)
}

// HostLimits returns the bounds on the pace of a URL's host.
func (p *Policy) HostLimits(u weburl.URL) hosts.Limits {
	settings := p.Settings(u)
	limits := hosts.Limits{Max: settings.PerHost, Delay: settings.Delay}
	if p.OnlyImages() {
		limits.MaxHTTP1 = pictureConnections
	}
	// More requests would only share the same bytes a second, until each of them timed out.
	if limits.Max == 0 && p.Stages.Fetch.LimitRate > 0 {
		limits.Max = hosts.InitialLimit
	}
	return limits
}
