// Package render is the step that runs pages' scripts. It decides which pages need that, hands them to package
// browser, answers their requests under the job's rules, and reports the pages that needed a browser and got none.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/fetch/local"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// OutputID identifies a page's rendered copy. It is marked for every page that the step has looked into.
const OutputID = "rendered"

type step struct {
	env    *part.Env
	policy *policy.Policy
	// browser is nil in a job that renders nothing.
	browser *browser.Browser
	// hasBrowser says that one is installed and may be started.
	hasBrowser bool
	// extractor is nil unless the job has extract rules.
	extractor *extract.Extractor
	// recorder is nil unless the job writes WARC files.
	recorder part.ExchangeRecorder
}

// NewStep returns the step of the render stage, in a job that may render. It also sets [part.Env.SignIn].
func NewStep(ctx context.Context, env *part.Env) (part.Step, error) {
	if !env.Policy.MayRender() {
		return nil, nil
	}
	s, err := newStep(ctx, env)
	if err != nil {
		return nil, err
	}
	options := browserOptions(env.Policy)
	options.Dir, options.Jar = filepath.Join(env.Dir, "browser"), env.Client
	unusable := browser.Check(options)
	if unusable != nil && s.policy.Browser != "" {
		return nil, cause.Usagef("`browser`: %w", unusable)
	}
	s.browser, s.hasBrowser = browser.New(options), unusable == nil
	env.SignIn = s.signIn
	return s, nil
}

// NewShellCheck returns the step for a job that renders nothing. It only reports the pages that need rendering, and
// so can do without a stage of its own.
func NewShellCheck(ctx context.Context, env *part.Env) (part.Step, error) {
	if env.Policy.MayRender() {
		return nil, nil
	}
	return newStep(ctx, env)
}

func newStep(ctx context.Context, env *part.Env) (*step, error) {
	s := &step{env: env, policy: env.Policy}
	warc, err := steps.NewWARC(ctx, env)
	s.recorder, _ = warc.(part.ExchangeRecorder)
	if err == nil && len(s.policy.Extract) > 0 {
		s.extractor, err = extract.Compile(extract.Config{Rules: s.policy.Extract})
	}
	return s, err
}

func browserOptions(p *policy.Policy) browser.Options {
	return browser.Options{
		Path: p.Browser, AllowRoot: p.AsksForRendering(), Pictures: p.Screenshot,
		MaxPageSize: int64(p.Limits.MaxPageSize),
	}
}

func (*step) Name() string { return "render" }
func (*step) Version() int { return 1 }

func (s *step) Close() error {
	if s.browser != nil {
		s.browser.Close()
	}
	return nil
}

func (s *step) Plan(doc *part.Document) []part.PlannedOutput {
	if !policy.IsHTML(doc.ContentType) || !doc.Roles.Has(frontier.Page|frontier.Detail) {
		return nil
	}
	if doc.URL.Scheme() == local.Scheme {
		return nil // the browser would read the disk for it, past the fetcher
	}
	settings := s.policy.Rendering(doc.URL)
	seenBefore := slices.ContainsFunc(doc.Copy.Marks, func(mark frontier.Mark) bool { return mark.OutputID == OutputID })
	if !seenBefore && settings.Mode != configs.RenderAlways && (doc.Body == nil || !s.mayNeedBrowser(doc, settings)) {
		return nil
	}
	recipe := s.policy.RenderRecipe(settings)
	if doc.IsStored() && settings.Mode != configs.RenderNever && s.isDue(doc.Copy) {
		recipe += " again" // which no stored output has
	}
	return []part.PlannedOutput{{ID: OutputID, Recipe: recipe, MaxBytes: int64(s.policy.Limits.MaxPageSize)}}
}

// isDue reports whether a stored copy must be rendered even if the page is unchanged: in a refresh, since the page's
// ETag says nothing of its data, and if the last attempt fell short.
func (s *step) isDue(stored *frontier.Copy) bool {
	return stored.RenderedIn != 0 && stored.RenderedIn != s.policy.Round || isWorthRetrying(stored, s.hasBrowser)
}

func (s *step) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	settings := s.policy.Rendering(doc.URL)
	need := s.need(ctx, doc, settings)
	if need == none {
		return part.Result{}, nil
	}
	if settings.Mode == configs.RenderNever {
		return part.Result{Notices: []frontier.Notice{s.notRendered(doc, need, errTurnedOff)}}, nil
	}

	fetcher := s.newFetcher(doc)
	rendered, err := s.render(ctx, doc, settings, fetcher)
	result := part.Result{Records: fetcher.records}
	_, noBrowser := errors.AsType[*browser.StartError](err)
	switch {
	case fetcher.fatal != nil:
		return result, fetcher.fatal
	case ctx.Err() != nil:
		return result, ctx.Err()
	case noBrowser && doc.Previous.RenderedIn != 0:
		// The page as served must not replace what an earlier run made of the rendered one.
		return result, cause.Failure{Cause: cause.Render, Reason: remedy(err), Temporary: true}
	case noBrowser:
		result.Notices = []frontier.Notice{s.notRendered(doc, need, err)}
		return result, nil
	case err != nil:
		return result, failureOf(err)
	}
	failure := cmp.Or(notFound(doc.URL, rendered, fetcher.absent), s.stillEmpty(doc, rendered))
	if !failure.IsZero() {
		return result, failure
	}
	result.Rendering = &part.Rendering{URL: doc.URL, HTML: rendered.HTML, Screenshot: rendered.Screenshot}
	result.Requests = linksOf(rendered)
	result.Notices = noticesOf(doc.URL, rendered, fetcher.lostData)
	if !s.policy.KeepsOriginal(false) || !s.policy.Saves(doc.Subject, doc.Roles) {
		return result, nil
	}
	file, err := steps.NewFile(s.env.Output.Spool, doc, OutputID, policy.RenderedName(doc.Subject), rendered.HTML)
	result.Files = []part.File{file}
	return result, err
}

func (s *step) render(
	ctx context.Context, doc *part.Document, settings configs.Rendering, fetcher *fetcher,
) (*browser.Result, error) {
	body, err := doc.Body.Bytes()
	if err != nil {
		fetcher.fatal = fmt.Errorf("reading a page to render it: %w", err)
		return nil, err
	}
	return s.browser.Render(ctx, browser.Page{
		URL: doc.URL, Header: doc.Header(), Body: body, Fetcher: fetcher, Timeout: s.policy.Stages.Render.Timeout,
		WaitFor: settings.WaitFor, Scroll: settings.Scroll, Click: settings.Click, Screenshot: s.policy.Screenshot,
	})
}

// linksOf returns the pages that scripts or clicks tried to go to. A page with no content of its own is a redirect.
func linksOf(rendered *browser.Result) (requests []part.Request) {
	via := policy.ViaLink
	if len(rendered.Links) > 0 && browser.IsShell(rendered.HTML) {
		via = policy.ViaForward
	}
	for _, link := range rendered.Links {
		requests = append(requests, part.Request{URL: link, Via: via})
	}
	return requests
}

// signIn sends a login form in the browser. Nothing of it is recorded, since the requests hold the password.
func (s *step) signIn(ctx context.Context, login browser.Login, via part.Requester) error {
	login.Fetcher, login.Timeout = &fetcher{policy: s.policy, requester: via}, s.policy.Stages.Render.Timeout
	err := s.browser.SignIn(ctx, login)
	if errors.Is(err, browser.ErrRoot) {
		return fmt.Errorf("%w: set `render` auto", err)
	}
	return err
}
