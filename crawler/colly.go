package crawler

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/gocolly/colly/v2"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/callbacks"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/pipeline/extract"
)

// Callbacks holds Colly's OnRequest, OnResponse, OnHTML, OnXML, OnScraped and OnError callbacks. The zero value is
// ready.
type Callbacks = extract.Callbacks

// WithCallbacks has Colly callbacks choose and read a job's pages. They run at least once for each page: a page that
// was in flight at a kill is fetched and shown to them again. What they visit is stored, with its Ctx.
//
// A job that was complete already calls none, and returns [ErrAlreadyComplete]. See [Collector] for a crawl that keeps
// nothing.
func WithCallbacks(c *Callbacks) Option {
	return func(o *job.Options) {
		if c != nil {
			withSession(callbacks.NewSession(c))(o)
		}
	}
}

func withSession(session *callbacks.Session) Option {
	return func(o *job.Options) {
		o.VisitsOnly = true
		o.Custom.Steps = append(slices.Clip(o.Custom.Steps), session.NewStep)
		o.Custom.Sinks = append(slices.Clip(o.Custom.Sinks), session.NewSink)
	}
}

// ErrAlreadyComplete is returned by a job with callbacks that had nothing left to fetch, and so called none.
var ErrAlreadyComplete = errors.New("the job is already complete, so no callback was called: " +
	"choose another output folder, set Refresh, or use a Collector, which keeps nothing")

// Collector stands in for a colly.Collector. It keeps no folder and no state, so each run of a program starts afresh.
//
// Visit, Post and Request run a crawl to its end. Called from a callback, they add to the crawl under way and return at
// once. Cookies, and which requests have been made, last from one crawl to the next.
type Collector struct {
	Callbacks
	// Profile has the settings of the crawls, such as their pace. Clones share it. Its seeds and output are not used.
	Profile *configs.Profile
	// Options are given to each crawl.
	Options []Option

	family *family
	set    int
}

// family is what a collector shares with its clones.
type family struct {
	settings *colly.Collector
	session  *callbacks.Session
	cookies  callbacks.Cookies
	running  sync.Mutex // locked during a crawl

	mu      sync.Mutex
	waiting []part.Request // for Wait, if the collector is asynchronous
}

// NewCollector takes Colly's own options. It heeds AllowedDomains, DisallowedDomains, URLFilters, DisallowedURLFilters,
// MaxDepth, MaxRequests, Async, UserAgent, Headers, IgnoreRobotsTxt and StdlibContext.
func NewCollector(options ...colly.CollectorOption) *Collector {
	settings := &colly.Collector{}
	settings.Init()
	settings.UserAgent, settings.IgnoreRobotsTxt = "", false
	for _, option := range options {
		option(settings)
	}
	profile, _ := configs.Builtin(configs.KindScrape) // it is built in
	profile.HTTP.UserAgent, profile.Limits.MaxPages = settings.UserAgent, int(settings.MaxRequests)
	profile.HTTP.IgnoreRobots = settings.IgnoreRobotsTxt
	// The program says what to visit, and only Colly's filters limit that.
	profile.Scope.Include, profile.Scope.DropParams, profile.Scope.IgnoreNofollow = []string{"*"}, nil, true

	c := &Collector{Callbacks: Callbacks{Concurrent: settings.Async}, Profile: profile}
	c.family = &family{settings: settings, session: callbacks.NewSession(&c.Callbacks)}
	c.family.session.InMemory, c.family.session.Filters = true, settings
	return c
}

// Clone returns a collector with the same settings, cookies and visited requests, and no callbacks.
func (c *Collector) Clone() *Collector {
	clone := &Collector{Profile: c.Profile, Options: c.Options, family: c.family}
	clone.set = c.family.session.AddSet(&clone.Callbacks)
	return clone
}

// Limit sets the pace of every host, by the rule's Parallelism and its delays.
func (c *Collector) Limit(rule *colly.LimitRule) error {
	stage := &c.Profile.Stages.Fetch
	stage.PerHost, stage.Delay = max(rule.Parallelism, 1), rule.Delay+rule.RandomDelay/2
	return rule.Init()
}

// Visit fetches a URL, and all that callbacks visit from there. Its error is that of the URL itself, of a callback that
// has panicked, or of the crawl as a whole.
func (c *Collector) Visit(url string) error {
	return c.send(func(recording *colly.Collector) error { return recording.Visit(url) })
}

// Post is [Collector.Visit] with a form.
func (c *Collector) Post(url string, form map[string]string) error {
	return c.send(func(recording *colly.Collector) error { return recording.Post(url, form) })
}

// PostRaw is [Collector.Visit] with a body.
func (c *Collector) PostRaw(url string, body []byte) error {
	return c.send(func(recording *colly.Collector) error { return recording.PostRaw(url, body) })
}

// PostMultipart is [Collector.Visit] with a multipart form.
func (c *Collector) PostMultipart(url string, form map[string][]byte) error {
	return c.send(func(recording *colly.Collector) error { return recording.PostMultipart(url, form) })
}

// Request is [Collector.Visit] with any method. The body, ctx and header may be nil.
func (c *Collector) Request(method, url string, body io.Reader, ctx *colly.Context, header http.Header) error {
	return c.send(func(recording *colly.Collector) error { return recording.Request(method, url, body, ctx, header) })
}

func (c *Collector) send(visit func(*colly.Collector) error) error {
	f := c.family
	seeds, err := f.session.Visit(c.set, visit)
	if err != nil || !f.settings.Async {
		return cmp.Or(err, c.crawl(seeds))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting = append(f.waiting, seeds...)
	return nil
}

// Wait runs the crawl of an asynchronous collector, whose Visit only collects the seeds.
func (c *Collector) Wait() error {
	f := c.family
	f.mu.Lock()
	seeds := f.waiting
	f.waiting = nil
	f.mu.Unlock()
	return c.crawl(seeds)
}

func (c *Collector) crawl(seeds []part.Request) error {
	if len(seeds) == 0 {
		return nil
	}
	f := c.family
	f.running.Lock()
	defer f.running.Unlock()
	profile := *c.Profile
	profile.Seeds, profile.Inputs, profile.Requests = nil, nil, nil
	own := func(o *job.Options) {
		o.Seeds = seeds
		o.Custom.Fetchers = append(slices.Clip(o.Custom.Fetchers), f.cookies.NewFetcher)
	}
	options := append(slices.Clip(c.Options), withSession(f.session), WithoutFolder(), own)
	_, err := Run(f.settings.Context, &profile, options...)
	return cmp.Or(err, f.session.TakeFailure())
}
