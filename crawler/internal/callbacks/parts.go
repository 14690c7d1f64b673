package callbacks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/gocolly/colly/v2"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// step calls back before each request and for each response.
type step struct {
	*Session
	policy *policy.Policy
}

// NewStep returns the step that runs all callbacks but OnError.
func (s *Session) NewStep(_ context.Context, env *part.Env) (part.Step, error) {
	if err := s.compile(); err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return &step{s, env.Policy}, nil
}

func (*step) Name() string { return "callbacks" }
func (*step) Version() int { return 1 }

// Plan asks for every new answer. Nothing is remembered, so an unchanged page is not fetched again for its callbacks.
func (s *step) Plan(doc *part.Document) []part.PlannedOutput {
	if doc.IsStored() {
		return nil
	}
	return []part.PlannedOutput{{}}
}

// call is one request as its callbacks see it.
type call struct {
	carried
	*recorder
	state    *visitState
	handlers *extract.Handlers
}

func (s *Session) newCall(url string, request frontier.Request, depth int) (c call, err error) {
	c.carried = carriedBy(url, request, depth)
	c.recorder = &recorder{session: s, set: c.Set}
	c.handlers, err = s.handlers(c.Set)
	if err != nil {
		return c, err
	}
	c.state, err = s.stateOf(c.carried)
	return c, err
}

// run gives callbacks a response for u, whose links are resolved against base. It returns what they visit.
func (c call) run(
	ctx context.Context, u, base weburl.URL, sent frontier.Request, callbacks func(*colly.Response) error,
) (visits []part.Request, err error) {
	c.base = base
	if err := c.start(u); err != nil {
		return nil, err
	}
	response, request := c.response, c.response.Request
	response.Ctx, response.Headers, response.Body, response.StatusCode = c.state.ctx, &http.Header{}, nil, 0
	request.Ctx, request.Headers, request.Depth = c.state.ctx, &c.state.header, c.Depth
	if sent.Method != "" {
		request.Method, request.Body = sent.Method, bytes.NewReader(c.session.bodyOf(c.ID, sent.Body))
	}
	err = c.session.inTurn(ctx, func() (err error) {
		visits, err = c.whileOpen(func() error { return callbacks(response) })
		return err
	})
	return visits, err
}

// fail returns the failure of a URL whose callbacks have gone wrong.
func (s *Session) fail(ctx context.Context, u weburl.URL, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.noteFailure(fmt.Errorf("%s: %w", u, err))
	return cause.Fail(cause.Page, err.Error())
}

// EditRequest implements [part.RequestEditor].
func (s *step) EditRequest(ctx context.Context, doc *part.Document, request *fetch.Request) error {
	c, err := s.newCall(doc.Requested.String(), doc.Request, doc.Depth)
	if err != nil {
		return s.fail(ctx, doc.Requested, err)
	}
	if !c.state.announced && len(c.handlers.OnRequest()) > 0 {
		_, err := c.run(ctx, doc.Requested, doc.Requested, doc.Request, func(response *colly.Response) error {
			for _, callback := range c.handlers.OnRequest() {
				callback(response.Request)
			}
			return nil
		})
		if err != nil {
			return s.fail(ctx, doc.Requested, err)
		}
		if c.response.Request.IsAbort() {
			return cause.Skip(cause.Excluded, "aborted in OnRequest")
		}
	}
	c.state.announced, c.state.origin = true, cmp.Or(c.state.origin, doc.Requested.Origin())
	request.Body = s.bodyOf(c.ID, request.Body)
	header := c.state.header
	if len(header) == 0 {
		return nil
	}
	if request.URL.Origin() != c.state.origin { // a redirect takes no credentials along
		header = http.Header{}
		if agent := c.state.header.Get("User-Agent"); agent != "" {
			header.Set("User-Agent", agent)
		}
	}
	merged := http.Header{}
	maps.Copy(merged, request.Header)
	maps.Copy(merged, header)
	request.Header = merged
	return nil
}

func (s *step) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (result part.Result, err error) {
	c, err := s.newCall(doc.Requested.String(), doc.Request, doc.Depth)
	if err != nil {
		return result, s.fail(ctx, doc.URL, err)
	}
	isPage := policy.IsHTML(doc.ContentType) && doc.Roles.Has(frontier.Page)
	if !isPage && !c.handlers.WantsEveryResponse() {
		return result, nil
	}
	if doc.Body.Size > int64(s.policy.Limits.MaxPageSize) {
		return result, cause.Fail(cause.TooLarge, "larger than limits.max_page_size, the most that is handed to callbacks")
	}
	page, err := doc.Page()
	if err != nil {
		return result, err
	}
	delivery, err := c.handlers.Prepare(page)
	if err != nil {
		return result, cause.Fail(cause.Page, err.Error())
	}
	c.permit = s.permitFrom(doc, page)
	result.Requests, err = c.run(ctx, page.URL, delivery.Base, doc.Request, func(response *colly.Response) error {
		header := page.Header.Clone()
		response.StatusCode, response.Headers = page.Status, &header
		return delivery.Run(ctx, response)
	})
	if err != nil {
		return part.Result{}, s.fail(ctx, doc.URL, err)
	}
	return result, nil
}

// permitFrom returns the function that says why the job would not follow a visit from a page.
func (s *step) permitFrom(doc *part.Document, page *extract.Page) func(weburl.URL) error {
	from := &policy.Source{URL: page.URL, Reach: doc.Reach, NoFollow: doc.Copy.NoFollow}
	from.Root = min(from.Root, len(from.URL.Path()))
	if !s.policy.Scope.IgnoreNofollow {
		from.NoFollow = from.NoFollow || robots.ParseTag(page.Meta("robots"), "").NoFollow()
	}
	return func(to weburl.URL) error {
		reach, skip := s.policy.Reach(from, to, policy.ViaVisit)
		link := s.policy.Link(0, s.policy.Clean(to), reach, skip)
		if link.State == frontier.Pending {
			return nil
		}
		return errorOf(&frontier.Result{Cause: link.Cause, Reason: link.Reason})
	}
}

// errorOf returns the error that Colly has for how a URL ended.
func errorOf(result *frontier.Result) error {
	switch result.Cause {
	case cause.HTTP(result.HTTPStatus):
		return errors.New(http.StatusText(result.HTTPStatus))
	case cause.Robots:
		return colly.ErrRobotsTxtBlocked
	case cause.OutOfScope:
		return fmt.Errorf("%w: %s", colly.ErrForbiddenDomain, result.Reason)
	case cause.TooDeep:
		return fmt.Errorf("%w: %s", colly.ErrMaxDepth, result.Reason)
	case cause.Excluded, cause.NoFollow, cause.Trap:
		return fmt.Errorf("%w: %s", colly.ErrForbiddenURL, result.Reason)
	}
	return errors.New(result.Reason)
}

// sink calls OnError.
type sink struct{ *Session }

// NewSink returns the sink that runs OnError.
func (s *Session) NewSink(context.Context, *part.Env) (part.Sink, error) { return sink{s}, nil }

func (sink) Finish(context.Context, *part.RunEnd) error { return nil }

// Committed implements [part.BatchSink].
func (s sink) Committed(ctx context.Context, batch []frontier.Completion) error {
	for _, completion := range batch {
		e := completion.Entry
		if e.State.Open() || e.State == frontier.Redirected {
			continue
		}
		if e.State == frontier.Failed || e.State == frontier.Skipped && !cause.Chosen(e.Result.Cause) {
			s.onError(ctx, e)
		}
		s.forget(carriedBy(e.URL, e.Request, e.Depth).ID)
	}
	return nil
}

func (s sink) onError(ctx context.Context, e *frontier.Entry) {
	failure := errorOf(&e.Result)
	if e.Roles.Has(frontier.Seed) {
		s.noteFailure(failure)
	}
	c, err := s.newCall(e.URL, e.Request, e.Depth)
	if err != nil || len(c.handlers.OnError()) == 0 {
		return // the URL has failed for that error
	}
	u := weburl.Trusted(e.URL)
	_, err = c.run(ctx, u, u, e.Request, func(response *colly.Response) error {
		response.StatusCode = e.Result.HTTPStatus
		for _, callback := range c.handlers.OnError() {
			callback(response, failure)
		}
		return nil
	})
	if err != nil && !errors.Is(err, extract.ErrUnsupported) { // which the callback was told
		s.noteFailure(err)
	}
}
