package configs

import (
	"cmp"
	"runtime"
	"time"
)

// Stages sets the pace of each stage of the pipeline.
type Stages struct {
	// Discover is the stage that reads pages for links.
	Discover Stage `yaml:"discover"`
	// Fetch is the stage that makes requests.
	Fetch FetchStage `yaml:"fetch"`
	// Render is the stage that runs pages' scripts in a browser.
	Render RenderStage `yaml:"render"`
	// Process is the stage that turns bodies into outputs.
	Process Stage `yaml:"process"`
}

// Stage sets the pace of a stage that is bound by the processor.
type Stage struct {
	// Concurrency is the number of tasks that run at once. Default 0, one for
	// each CPU.
	Concurrency int `yaml:"concurrency" min:"0"`
	// Queue is the number of tasks that may wait; when it is full, fetching
	// pauses. Default 64.
	Queue int `yaml:"queue" min:"1"`
	// Timeout fails a task that has run this long.
	Timeout time.Duration `yaml:"timeout"`
}

// Workers returns Concurrency, with 0 resolved for this machine.
func (s Stage) Workers() int { return cmp.Or(s.Concurrency, runtime.GOMAXPROCS(0)) }

// FetchStage sets the pace of requests.
type FetchStage struct {
	// Concurrency is the most requests in flight, over all hosts. Default 0:
	// 256, and up to 768 more that wait for silent or failing hosts.
	Concurrency int `yaml:"concurrency" min:"0"`
	// Queue is the number of URLs that may wait in memory; the rest wait on
	// disk. Default 64.
	Queue int `yaml:"queue" min:"1"`
	// Timeout ends one attempt at a URL. Default 5m, 2m in images and dataset,
	// and none in download.
	Timeout time.Duration `yaml:"timeout"`
	// PerHost is the most requests in flight to one host, lowered while the
	// host pushes back. Default 0: 6, and more for static files while the host
	// has room.
	PerHost int `yaml:"per_host" min:"0"`
	// StallTimeout ends an attempt that has received nothing for this long.
	// Default 30s, and 10s in dataset.
	StallTimeout time.Duration `yaml:"stall_timeout"`
	// Retries is the number of further attempts after a temporary failure.
	// Default 3.
	Retries int `yaml:"retries" min:"0"`
	// Delay is the least time between two requests to one host. Default none.
	Delay time.Duration `yaml:"delay"`
	// LimitRate is the most bytes a second, over all requests. Default none.
	LimitRate Bytes `yaml:"limit_rate"`
}

// Rule changes the settings of the URLs that match a pattern. A zero or nil
// field changes nothing.
type Rule struct {
	// Match is a glob over the whole URL, less its query unless the pattern
	// has one. It is required.
	Match string `yaml:"match"`
	// Priority orders URLs in all three stages: higher goes first, and it may
	// be negative. Default 0.
	Priority int `yaml:"priority"`
	// Timeout replaces stages.fetch.timeout.
	Timeout time.Duration `yaml:"timeout"`
	// Retries replaces stages.fetch.retries.
	Retries *int `yaml:"retries" min:"0"`
	// Headers are sent with these URLs, besides http.headers and in their form.
	Headers []Header `yaml:"headers"`
	// PerHost replaces stages.fetch.per_host for the hosts of these URLs.
	PerHost int `yaml:"per_host" min:"0"`
	// Delay replaces stages.fetch.delay for the hosts of these URLs.
	Delay time.Duration `yaml:"delay"`
	// Render replaces render.
	Render RenderMode `yaml:"render"`
	// WaitFor replaces wait_for.
	WaitFor string `yaml:"wait_for"`
	// Scroll replaces scroll.
	Scroll *bool `yaml:"scroll"`
	// Click replaces click.
	Click string `yaml:"click"`
	// Skip records these URLs as skipped instead of fetching them.
	Skip bool `yaml:"skip"`
}
