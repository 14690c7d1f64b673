package trial

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/single"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// trier fetches chosen pages through a real job in a temporary folder. Each run of that job takes one URL, and the
// chosen one has the highest priority.
type trier struct {
	profile  configs.Profile
	options  job.Options
	seeds    []weburl.URL // of the profile that is tried
	priority int

	// The step leaves here what it has made of the latest page.
	extractor *extract.Extractor
	latest    Trial
	found     extract.Found
}

// URL tries a profile on a live page.
func URL(ctx context.Context, p *configs.Profile, address string, options job.Options) (_ Trial, err error) {
	t := &trier{profile: *p, options: options, seeds: seedURLs(ctx, p), priority: 1 << 30}
	page, ok := seedURL(ctx, address)
	if address == "" && len(t.seeds) > 0 {
		page, ok = t.seeds[0], true
	}
	if !ok {
		return Trial{}, cause.Usagef("%q is neither the URL of a page nor a file", weburl.Redact(address))
	}
	first := part.Request{URL: page, Request: requestFor(ctx, p, page)}
	own := &t.profile
	own.Output, err = os.MkdirTemp("", "crawl-try-")
	if err != nil {
		return Trial{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(own.Output)) }()
	own.Seeds, own.Inputs, own.Requests, own.Input = nil, nil, nil, configs.Input{HashAlgorithm: p.Input.HashAlgorithm}
	own.State, own.Cluster, own.Metrics = "", configs.SecretURL{}, ""
	own.Scope.Sitemap, own.Refresh, own.Prune, own.PruneMost, own.Limits.MaxPages = false, false, false, false, 1
	if first.Method == "" && address != "" {
		own.Seeds = []string{address} // which may hold a login
	} else {
		t.options.Seeds = []part.Request{first}
	}
	t.options.Custom.Steps = append(slices.Clip(options.Custom.Steps), t.newStep)
	return t.tryWithFollowers(ctx, first)
}

// requestFor returns the method and the body that the profile's requests give to u.
func requestFor(ctx context.Context, p *configs.Profile, u weburl.URL) frontier.Request {
	for _, spec := range p.Requests {
		if own, _ := seedURL(ctx, spec.URL); own == u && spec.Verb() != http.MethodGet {
			return seeding.RequestOf(spec)
		}
	}
	return frontier.Request{}
}

func (t *trier) tryWithFollowers(ctx context.Context, first part.Request) (Trial, error) {
	reach := policy.SeedReach(first.URL, 0)
	for _, seed := range t.seeds {
		if scope.Within(scope.Prefix, seed, scope.RootOf(seed), first.URL) {
			reach = reach.Widen(policy.SeedReach(seed, 0))
		}
	}
	trial, err := t.try(ctx, first, reach)
	found := t.found
	if err == nil && len(found.Details) > 0 {
		trial.Detail, err = t.try(ctx, part.Request{URL: found.Details[0]}, frontier.Reach{Roles: frontier.Detail})
	}
	if err == nil && len(found.Next) > 0 {
		next := found.Next[0]
		request := frontier.Request{Method: next.Method, ContentType: next.ContentType, Body: next.Body}
		trial.Next, err = t.try(ctx, part.Request{URL: next.URL, Request: request}, frontier.Reach{Roles: frontier.Page})
	}
	return *trial, err
}

// try runs the job until a request has ended. Each redirect takes one more run.
func (t *trier) try(ctx context.Context, request part.Request, reach frontier.Reach) (*Trial, error) {
	t.latest, t.found = Trial{}, extract.Found{}
	trial := new(Trial)
	for {
		run, err := job.New(&t.profile, t.options)
		if err != nil {
			return trial, err
		}
		// Credentials that are meant for the seeds' origin must not go to another.
		for _, seed := range t.seeds {
			if err := run.Credentials.NoteSeed(seed); err != nil {
				return trial, &cause.UsageError{Err: err}
			}
		}
		*trial = t.latest
		ended, err := t.queueOrRead(ctx, run.Policy, request, reach, trial)
		if ended || err != nil {
			return trial, err
		}
		if _, err := (single.Coordinator{}).Run(ctx, run); err != nil {
			return trial, job.Explain(err, &t.profile)
		}
	}
}

// queueOrRead fills in the trial if the request has ended, and otherwise puts it first in the queue.
func (t *trier) queueOrRead(
	ctx context.Context, p *policy.Policy, request part.Request, reach frontier.Reach, trial *Trial,
) (ended bool, err error) {
	s, err := state.OpenLocal(ctx, p.Profile, state.Create)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, s.Release()) }()
	var named []string
	if reach.Roles.Has(frontier.Seed) {
		named = []string{request.URL.Host()}
	} else {
		request.URL = p.Clean(request.URL)
	}
	link := p.Link(0, request.URL, reach, cause.Failure{})
	link.Request, link.Priority = request.Request, t.priority
	tried, known, err := s.Frontier.Find(ctx, link.Key())
	if known {
		trial.Line, ended = status.LineOf(p, tried)
	}
	if err != nil || !ended {
		return false, cmp.Or(err, s.Frontier.Add(ctx, frontier.Additions{Links: []frontier.Link{link}, Named: named}))
	}
	for record, err := range s.Frontier.Records(ctx) {
		if err != nil {
			return false, err
		}
		if record.Parent == tried.Final.ID {
			trial.Links = append(trial.Links, Link{
				URL: record.URL, Asset: record.Roles == frontier.Asset, Skipped: record.Result.Reason,
			})
		}
	}
	t.priority++ // what this page links to may have inherited its priority
	return true, nil
}

func (t *trier) newStep(_ context.Context, env *part.Env) (_ part.Step, err error) {
	t.extractor, err = steps.Extractor(env.Policy)
	if t.extractor == nil {
		return nil, err
	}
	return t, nil
}

func (*trier) Name() string { return "trial" }
func (*trier) Version() int { return 1 }

func (*trier) Plan(doc *part.Document) []part.PlannedOutput {
	if doc.IsStored() {
		return nil
	}
	return []part.PlannedOutput{{MaxBytes: extract.MaxPageBytes}}
}

func (t *trier) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	page, err := doc.Page()
	if err != nil {
		return part.Result{}, err
	}
	t.found, _ = t.latest.explain(ctx, t.extractor, page) // the extract step has failed a page that cannot be read
	return part.Result{}, nil
}
