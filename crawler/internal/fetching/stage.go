// Package fetching is the work of the fetch stage: it turns a ticket into a task with a
// body to work on, or with the reason why there is none and what is to happen next.
package fetching

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Stage holds what the fetch stage's tasks share.
type Stage struct {
	*Reuse
	Credentials *policy.Credentials
	// Fetcher makes the requests. Client is the end of its chain, and keeps the partial downloads.
	Fetcher    part.Fetcher
	Client     *fetch.Client
	Dispatcher *dispatch.Dispatcher
	Network    *Network
	Frontier   *frontier.Frontier
	// Recorders are the steps that see the answers which go no further than this stage.
	Recorders      []part.ExchangeRecorder
	RequestEditors []part.RequestEditor
	FailureEditors []part.FailureEditor
	// OutOfFiles is called when a request could not open a file or a socket. It
	// reports whether the job can go on with fewer.
	OutOfFiles func() bool

	Transfers    Transfers
	fileShortage fileShortage
	history      history
}

// Work handles one ticket and returns its permit. The task is nil for a ticket without
// an entry. An error means that the job cannot go on, or that ctx has ended.
func (s *Stage) Work(ctx context.Context, ticket *dispatch.Ticket) (*task.Task, error) {
	defer s.Dispatcher.Finish(ticket, dispatch.Abandoned())
	s.history.start()
	switch ticket.Kind {
	case dispatch.Robots:
		return nil, s.robots(ctx, ticket)
	case dispatch.Probe:
		return nil, s.probe(ctx, ticket)
	}
	t := task.New(ticket.Entry, s.Policy)
	var err error
	switch excluded := s.excluded(ticket.Entry); {
	case !excluded.IsZero():
		t.Fail(excluded)
	case ticket.Kind == dispatch.Local && s.copyIsCurrent(ctx, ticket.Entry):
		err = s.reuse(ctx, t, false)
	case ticket.Kind == dispatch.Local && !s.servedLocally(ticket.To): // a file has gone since the ticket was made
		requeue(t, ticket.To)
	case ticket.To.Host() != ticket.Host:
		requeue(t, ticket.To)
	case ticket.Kind == dispatch.Refused:
		s.failAttempt(t, ticket.Failure)
	case ticket.Options.Secret && !s.Credentials.Knows(t.Requested):
		t.Fail(cause.Fail(cause.Credentials,
			"its list gave it headers or a login, which are never stored: name that list again"))
	default:
		err = s.request(ctx, ticket, t)
	}
	if err != nil {
		t.Release()
		return nil, err
	}
	if !t.Active() {
		t.Release()
	}
	return t, nil
}

// request makes one attempt, through as many redirects as need no wait.
func (s *Stage) request(ctx context.Context, ticket *dispatch.Ticket, t *task.Task) error {
	if t.Fetch.Redirects == 0 {
		t.Fetch.Attempts++
	}
	t.Result.Attempts, t.Result.HTTPStatus = t.Fetch.Attempts, 0
	for {
		t.Final = ticket.To
		request := s.newRequest(ticket, t)
		need := s.makeConditional(ctx, &request, t)
		if err := s.edit(ctx, t, &request); err != nil || !t.Active() {
			return err
		}
		response, failed, err := s.send(ctx, ticket, request)
		s.Transfers.end(t.ID)
		if failure, ok := errors.AsType[cause.Failure](err); ok {
			t.Fail(failure)
			return nil
		}
		if err != nil {
			return err
		}
		if response == nil {
			return s.unanswered(ticket, t, request, failed)
		}
		excused := s.finish(ticket, request, response)
		t.Response, t.Result.HTTPStatus = response, response.Status
		t.SetBody(response.Body, nil)
		if response.Status/100 == 2 {
			s.history.lastBody.Store(time.Now().UnixMilli())
			return s.received(ctx, t)
		}
		if err := s.record(t); err != nil {
			return err
		}
		t.Release()

		switch {
		case response.Status == http.StatusNotModified && request.ETag+request.LastModified != "":
			return s.reuse(ctx, t, need == task.NeedNothing)
		case response.Location.IsZero():
			s.badStatus(ticket, t, response, excused)
			return nil
		}
		next, err := s.redirected(ctx, t, response.Location)
		if next.IsZero() {
			return err
		}
		if response.Status != http.StatusTemporaryRedirect && response.Status != http.StatusPermanentRedirect {
			t.Fetch.AsGet = t.Request.Method != ""
		}
		if s.servedLocally(next) || !s.Dispatcher.Continue(ticket, next) {
			requeue(t, next)
			return nil
		}
	}
}

// edit lets the steps change a request, or end its task.
func (s *Stage) edit(ctx context.Context, t *task.Task, request *fetch.Request) error {
	for _, editor := range s.RequestEditors {
		err := editor.EditRequest(ctx, t.Document(), request)
		if failure, ok := errors.AsType[cause.Failure](err); ok {
			t.Fail(failure)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) record(t *task.Task) error {
	for _, recorder := range s.Recorders {
		record, err := recorder.Record(t.Document())
		if err != nil {
			return err
		}
		t.Records = append(t.Records, record)
	}
	return nil
}

// Timeout returns the time that one attempt at a ticket may take, or 0 for no limit.
func (s *Stage) Timeout(ticket *dispatch.Ticket) time.Duration {
	if ticket.Entry == nil {
		stage := &s.Policy.Stages.Fetch
		longest := max(2*stage.StallTimeout, robotsTimeout)
		return min(cmp.Or(stage.Timeout, longest), longest)
	}
	return s.Policy.Settings(weburl.Trusted(ticket.URL)).Timeout
}

func (s *Stage) newRequest(ticket *dispatch.Ticket, t *task.Task) fetch.Request {
	var resumable bool
	request := fetch.Request{
		URL:      ticket.To,
		Header:   s.Credentials.Header(t.Requested, ticket.To, ticket.Named),
		Accept:   s.Policy.AcceptHeader(&t.Entry, ticket.To),
		Referrer: weburl.Trusted(t.Referrer),
		Named:    ticket.Named,
		// The count of redirects keeps a server that only redirects from being asked for a range.
		Partial:      t.Key() + " " + strconv.Itoa(t.Fetch.Redirects),
		Timeout:      s.Timeout(ticket),
		StallTimeout: t.Options.Timeout,
		MaxBytes:     int64(s.Policy.Limits.MaxDownload),
		Want:         func(r *fetch.Response) (int64, bool) { return s.wantBody(t, r) },
		Extra:        func() (func(), bool) { return s.Dispatcher.Borrow(ticket) },
		Resumable:    func(can bool) { resumable = can },
		Progress: func(done, total int64) {
			s.Transfers.update(t.ID, Transfer{status.Transfer{URL: t.URL, Done: done, Total: total}, resumable})
		},
	}
	if t.Request.Method != "" && !t.Fetch.AsGet {
		request.Method, request.Body, request.ContentType = t.Request.Method, t.Request.Body, t.Request.ContentType
	}
	return request
}

// makeConditional has a GET ask whether the job's copy is still current, if that would do. It returns what the copy
// would then need.
func (s *Stage) makeConditional(ctx context.Context, request *fetch.Request, t *task.Task) task.Need {
	sameURL := request.URL.String() == cmp.Or(t.Previous.FinalURL, t.URL)
	if request.Method != "" || t.Previous.Round == 0 || t.Target != 0 || !sameURL {
		return task.NeedResponse
	}
	need := s.storedNeed(ctx, &t.Entry)
	if need != task.NeedResponse {
		request.ETag, request.LastModified = t.Previous.ETag, t.Previous.LastModified
	}
	return need
}
