package render

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// firstRetryDelay doubles with each retry. A host that names a longer wait is given that by the dispatcher.
const firstRetryDelay = 250 * time.Millisecond

// fetcher answers the requests of one page. Its results may be read once the browser is done with the page.
type fetcher struct {
	policy    *policy.Policy
	requester part.Requester
	// page decides where scripts may navigate to. It is nil during a login, which may lead anywhere.
	page     *policy.Source
	recorder part.ExchangeRecorder

	mu      sync.Mutex
	records []part.Record
	// lostData is the first of the site's own scripts and data that the server failed to deliver.
	lostData error
	// absent lists the site's own data that was asked for and does not exist.
	absent []weburl.URL
	// fatal is a fault of this machine, which stops the job.
	fatal error
}

func (s *step) newFetcher(doc *part.Document) *fetcher {
	page := &policy.Source{URL: doc.URL, Reach: doc.Reach}
	page.Root = min(page.Root, len(doc.URL.Path()))
	return &fetcher{policy: s.policy, requester: s.env.Requester, page: page, recorder: s.recorder}
}

// Fetch implements [browser.Fetcher].
func (f *fetcher) Fetch(ctx context.Context, req *browser.Request) (*browser.Response, error) {
	if refusal := f.refusal(req); !refusal.IsZero() {
		return nil, refusal
	}
	if req.Kind == browser.KindEvents {
		return f.firstEvents(ctx, req)
	}
	// Third parties, most of which only watch the reader, get one attempt.
	essential := req.Method == http.MethodGet && req.Kind != browser.KindAsset && isSameSite(req.From, req.URL)
	resp, err := f.attempt(ctx, req)
	if !essential || ctx.Err() != nil {
		return resp, err
	}
	if err == nil && resp.Status == http.StatusNotFound && req.Kind == browser.KindData {
		f.noteAbsent(req.URL)
	}
	for retry := range f.policy.Settings(req.URL).Retries {
		if !mayPass(resp, err) {
			break
		}
		select {
		case <-time.After(firstRetryDelay << retry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		resp, err = f.attempt(ctx, req)
	}
	if ctx.Err() == nil && mayPass(resp, err) {
		f.noteLoss(req.URL, resp, err)
	}
	return resp, err
}

// refusal applies the job's patterns. A navigation leads to another page, so scope and robots.txt hold for it too.
func (f *fetcher) refusal(req *browser.Request) cause.Failure {
	p := f.policy
	if f.page == nil {
		return p.Excluded(req.URL, true)
	}
	if req.Kind != browser.KindNavigation {
		return p.Excluded(req.URL, false)
	}
	reach, skip := p.Reach(f.page, req.URL, policy.ViaRefresh)
	if link := p.Link(0, req.URL, reach, skip); link.State != frontier.Pending {
		return cause.Skip(link.Cause, link.Reason)
	}
	// Only this origin's robots.txt is sure to have been read. Elsewhere the URL waits for its own turn as a link.
	if !reach.Roles.Has(frontier.Page) || req.URL.Origin() != f.page.URL.Origin() {
		return cause.Skip(cause.OutOfScope, "a script is not followed to another origin")
	}
	if f.requester.RobotsForbids(req.URL) {
		return cause.Skip(cause.Robots, "robots.txt forbids it")
	}
	return cause.Failure{}
}

func isSameSite(a, b weburl.URL) bool { return scope.Within(scope.Domain, a, 0, b) }

func (f *fetcher) requestFor(req *browser.Request) fetch.Request {
	header := req.Header.Clone()
	// These two hold no secret, and as fields of their own they are kept in WARC records.
	header.Del("Accept")
	header.Del("Content-Type")
	return fetch.Request{
		URL: req.URL, Method: req.Method, Header: header, Body: req.Body,
		Accept: req.Header.Get("Accept"), ContentType: req.Header.Get("Content-Type"),
		// Another site's page must not act in the user's name where a browser would not let it.
		NoCookies: !req.HasCookies && !isSameSite(req.From, req.URL),
		MaxBytes:  int64(f.policy.Limits.MaxPageSize),
		Started:   req.Sent,
	}
}

func (f *fetcher) attempt(ctx context.Context, req *browser.Request) (*browser.Response, error) {
	request := f.requestFor(req)
	resp, err := f.requester.Request(ctx, request)
	if err != nil {
		if _, local := errors.AsType[*fetch.LocalError](err); local {
			f.stopJob(err)
		}
		return nil, err
	}
	defer resp.Body.Close()
	body, err := resp.Body.Bytes()
	if err == nil && f.recorder != nil {
		err = f.record(request, resp)
	}
	if err != nil {
		f.stopJob(err)
		return nil, err
	}
	return &browser.Response{Status: resp.Status, Header: resp.Header, Body: slices.Clone(body)}, nil
}

func (f *fetcher) record(request fetch.Request, resp *fetch.Response) error {
	doc := &part.Document{URL: request.URL, Content: part.Content{Response: resp, Body: resp.Body}}
	if request.Method != http.MethodGet {
		doc.Request = frontier.Request{Method: request.Method, Body: request.Body, ContentType: request.ContentType}
	}
	record, err := f.recorder.Record(doc)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records = append(f.records, record)
	return nil
}

// mayPass reports whether an attempt failed in a way that another might not.
func mayPass(resp *browser.Response, err error) bool {
	if failure, ok := errors.AsType[*fetch.Error](err); ok {
		return failure.Retryable
	}
	return err == nil && (resp.Status == http.StatusTooManyRequests || resp.Status >= http.StatusInternalServerError)
}

func (f *fetcher) noteLoss(u weburl.URL, resp *browser.Response, err error) {
	if err == nil {
		err = fmt.Errorf("HTTP %d", resp.Status)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lostData == nil {
		f.lostData = fmt.Errorf("%s: %w", u.WithoutQuery(), err)
	}
}

func (f *fetcher) noteAbsent(u weburl.URL) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.absent = append(f.absent, u)
}

func (f *fetcher) stopJob(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fatal = err
}
