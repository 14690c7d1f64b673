package engine

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/crawler/internal/discover"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/fetching"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// batchSize is the most URLs committed together. With someone waiting for each result it
// is smallBatchSize, so that a slow reader soon slows the crawl.
const batchSize, smallBatchSize = 4096, 64

// Config sets up an [Engine].
type Config struct {
	// Env lacks its Client and its Requester, which New adds before it calls BuildParts.
	Env         *part.Env
	BuildParts  func(context.Context, *part.Env) (part.Set, error)
	Gate        Gate
	Credentials *policy.Credentials
	Cancelled   *control.CancelList
	Stopper     *control.Stopper
	// Resolver and Dial replace the system's, unless they are nil.
	Resolver fetch.Resolver
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	// SmallBatches is set if a sink has someone waiting for each result.
	SmallBatches bool
	// Source, if set, supplies the dispatcher's entries in place of the frontier.
	Source dispatch.Source
}

// Engine is the pipeline of one run. Its methods may be called from any goroutine.
type Engine struct {
	Config
	Parts      part.Set
	Dispatcher *dispatch.Dispatcher
	// Seeded is set by whoever learns that no more seeds will come.
	Seeded atomic.Bool

	began      time.Time
	inbox      *inbox.Inbox
	fetching   *fetching.Stage
	discoverer *discover.Discoverer
	committer  *committer
	trees      *extract.TreeBudget
	filters    []part.OutputFilter
	fetch      *pipeline.Stage[*dispatch.Ticket, *task.Task]
	reading    []*stage // render, if the job has it, and discover
	process    *stage
	backlog    *backlog
	counts     counters
	// interrupting is set once a stop has begun to cancel the requests in flight.
	interrupting atomic.Bool
}

// New puts a run's parts together. It makes no request. The caller closes the engine.
func New(ctx context.Context, config Config) (_ *Engine, err error) {
	env, p := config.Env, config.Env.Policy
	e := &Engine{
		Config: config, began: time.Now(), inbox: inbox.New(env.Frontier), trees: extract.NewTreeBudget(),
		backlog: newBacklog(),
	}
	e.trees.Recycles = !p.HasCustomCode
	env.Client, err = e.newClient()
	if err != nil {
		return nil, err
	}
	env.Credentials = e.Credentials
	reuse := &fetching.Reuse{Policy: p}
	e.Dispatcher = e.newDispatcher(reuse)
	env.Requester = &fetching.Requester{
		Policy: p, Credentials: e.Credentials, Client: env.Client, Dispatcher: e.Dispatcher, Reuse: reuse,
	}
	e.Parts, err = config.BuildParts(ctx, env)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	steps := e.Parts.Steps()
	reuse.Steps, reuse.LocalFetchers = e.stepsOf(steps), part.Only[part.LocalFetcher](e.Parts.Fetchers)
	e.filters = slices.Concat(part.Only[part.OutputFilter](steps), part.Only[part.OutputFilter](e.Parts.Sinks))

	e.fetching = &fetching.Stage{
		Reuse: reuse, Credentials: e.Credentials, Fetcher: e.Parts.Fetcher(), Client: env.Client,
		Dispatcher: e.Dispatcher, Frontier: env.Frontier, OutOfFiles: e.outOfFiles,
		Network:   fetching.NewNetwork(env.Client, func() int64 { return e.tally().Pending }, e.setOffline),
		Recorders: part.Only[part.ExchangeRecorder](steps), RequestEditors: part.Only[part.RequestEditor](steps),
		FailureEditors: part.Only[part.FailureEditor](e.Parts.Fetchers),
	}
	e.discoverer = &discover.Discoverer{Policy: p, Frontier: env.Frontier, Inbox: e.inbox}
	e.committer = &committer{
		keeper: env.Previous(), taken: func() int { return e.Dispatcher.Taken() - e.Gate.Waiting() },
		frontier: env.Frontier, output: env.Output, archives: part.Only[part.Archive](e.Parts.Sinks),
		batchSize: batchSize, flush: e.flush, committed: e.committed,
	}
	if e.SmallBatches {
		e.committer.batchSize = smallBatchSize
	}
	e.newStages()
	return e, nil
}

// Close releases the client and the parts, once Run has returned.
func (e *Engine) Close() error { return errors.Join(e.Parts.Close(), e.Env.Client.Close()) }

func (e *Engine) stepsOf(list []part.Step) task.Steps {
	return task.Steps{List: list, Store: e.Env.Output.Store, Trees: e.trees}
}

func (e *Engine) newDispatcher(reuse *fetching.Reuse) *dispatch.Dispatcher {
	p := e.Env.Policy
	slots, spare := p.FetchSlots()
	return dispatch.New(dispatch.Config{
		Frontier: e.Env.Frontier, Concurrency: slots, Spare: spare, Lookahead: p.Stages.Fetch.Queue,
		Retries: p.Stages.Fetch.Retries, Robots: !p.HTTP.IgnoreRobots, MaxURLs: p.Limits.MaxPages,
		Local: func(ctx context.Context, entry *frontier.Entry) bool {
			return e.Cancelled.Covers(entry) || reuse.NeedsNoTurn(ctx, entry)
		},
		Limits: p.HostLimits, RobotsExempt: p.IsSharedFile, Source: e.Source,
		Resize: func(slots int) { e.fetch.SetConcurrency(slots) },
	})
}

func (e *Engine) newClient() (*fetch.Client, error) {
	options := ClientOptions(e.Env.Policy)
	options.SpoolDir, options.Resolver, options.Dial = e.Env.PartialDir(), e.Resolver, e.Dial
	client, err := fetch.NewClient(options)
	if _, local := errors.AsType[*fetch.LocalError](err); err != nil && !local {
		return nil, &cause.UsageError{Err: err}
	}
	return client, err
}

// ClientOptions returns the settings of the HTTP client that a profile asks for.
func ClientOptions(p *policy.Policy) fetch.Options {
	slots, _ := p.FetchSlots()
	options := fetch.Options{
		UserAgent: p.Agent(), Proxy: p.HTTP.Proxy.Reveal(), CACert: p.HTTP.CACert, Insecure: p.HTTP.Insecure,
		AllowPrivate: p.HTTP.AllowPrivate, CookieFile: p.HTTP.Cookies,
		StallTimeout: p.Stages.Fetch.StallTimeout, LimitRate: int64(p.Stages.Fetch.LimitRate),
		MinFreeDisk: int64(p.Limits.MinFreeDisk), MaxIdleConns: max(2*slots, 256),
	}
	if p.HTTP.Netrc {
		home, _ := os.UserHomeDir() // without one, the message names the file that is missing
		options.Netrc = cmp.Or(os.Getenv("NETRC"), filepath.Join(home, ".netrc"))
	}
	return options
}
