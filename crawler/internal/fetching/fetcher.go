// Package fetching is the work of the fetch stage: it turns a ticket into a body to
// work on, or into the reason why there is none and what is to happen next.
package fetching

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"strconv"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/warc"
)

// Fetcher holds what the fetch stage's tasks share.
type Fetcher struct {
	Policy      *policy.Policy
	Credentials *policy.Credentials
	Client      *fetch.Client
	Dispatcher  *dispatch.Dispatcher
	Network     *Network
	Frontier    *frontier.Frontier
	Store       files.Store
	Encoder     *warc.Encoder
	Transfers   Transfers
	// Agent is the User-Agent that robots rules are read for.
	Agent string
	// OutOfFiles is called when a request could not open a file or a socket. It
	// reports whether the job can go on with fewer.
	OutOfFiles func() bool

	shortage shortage
	history  history
}

// Work handles one ticket and returns its permit. The unit is nil for a robots.txt
// ticket. An error means that the job cannot go on, or that ctx has ended.
func (f *Fetcher) Work(ctx context.Context, t *dispatch.Ticket) (*work.Unit, error) {
	defer f.Dispatcher.Finish(t, dispatch.Abandoned())
	f.history.start()
	if t.Kind == dispatch.Robots {
		return nil, f.robots(ctx, t)
	}
	u := work.New(t.Entry)
	var err error
	switch bar := f.bar(t.Entry); {
	case bar.Cause != "":
		u.End(frontier.Skipped, bar.Cause, bar.Reason)
	case t.Kind == dispatch.Local:
		err = f.reuse(ctx, u)
	case t.To.Host() != t.Host:
		f.requeue(u, t.To)
	case t.Kind == dispatch.Refused:
		f.giveUp(u, t.Refusal)
	case t.Options.Secret && !f.Credentials.Knows(u.URL):
		u.End(frontier.Failed, cause.Credentials, "its list gave it headers or a login, which are never stored: name that list again")
	default:
		err = f.request(ctx, t, u)
	}
	if err != nil {
		u.Release()
		return nil, err
	}
	if !u.Live() {
		u.Release()
	}
	return u, nil
}

// request makes one attempt, through as many redirects as need no wait.
func (f *Fetcher) request(ctx context.Context, t *dispatch.Ticket, u *work.Unit) error {
	if u.Fetch.Redirects == 0 {
		u.Fetch.Attempts++
	}
	u.Result.Attempts, u.Result.HTTPStatus = u.Fetch.Attempts, 0
	for {
		u.Final = t.To
		request := f.newRequest(ctx, t, u)
		response, met, err := f.send(ctx, t, request)
		f.Transfers.end(u.ID)
		if err != nil {
			return err
		}
		if response == nil {
			return f.unanswered(t, u, request, met)
		}
		f.Dispatcher.Finish(t, outcomeOf(response))
		u.Response, u.Result.HTTPStatus = response, response.Status
		u.SetBody(response.Body, nil)
		if response.Status/100 == 2 {
			f.history.lastBody.Store(time.Now().UnixMilli())
			return f.received(u)
		}

		if f.Policy.WARC {
			if err := u.Archive(f.Encoder, nil); err != nil {
				return err
			}
		}
		u.Release()
		switch {
		case response.Status == http.StatusNotModified && request.ETag+request.LastModified != "":
			return f.reuse(ctx, u)
		case response.Location.IsZero():
			f.unwelcome(t, u, response)
			return nil
		}
		next, err := f.redirected(ctx, u, response.Location)
		if next.IsZero() {
			return err
		}
		if !f.Dispatcher.Continue(t, next) {
			f.requeue(u, next)
			return nil
		}
	}
}

// Timeout returns the time that one attempt at a ticket may take, or 0 for no limit.
func (f *Fetcher) Timeout(t *dispatch.Ticket) time.Duration {
	if t.Kind == dispatch.Robots {
		stage := &f.Policy.Stages.Fetch
		longest := max(2*stage.StallTimeout, robotsTimeout)
		return min(cmp.Or(stage.Timeout, longest), longest)
	}
	return cmp.Or(t.Options.Timeout, f.Policy.Settings(weburl.Trusted(t.URL)).Timeout)
}

func (f *Fetcher) newRequest(ctx context.Context, t *dispatch.Ticket, u *work.Unit) fetch.Request {
	request := fetch.Request{
		URL:    t.To,
		Header: f.Credentials.Header(u.URL, t.To, t.Named),
		Named:  t.Named,
		// The count of hops keeps a server that only redirects from being asked for a range.
		Partial:  u.Entry.URL + " " + strconv.Itoa(u.Fetch.Redirects),
		Timeout:  f.Timeout(t),
		MaxBytes: int64(f.Policy.Limits.MaxDownload),
		Want:     func(r *fetch.Response) (int64, bool) { return f.want(u, r) },
		Extra:    func() (func(), bool) { return f.Dispatcher.Borrow(t) },
		Progress: func(done, total int64) { f.Transfers.update(u.ID, Transfer{u.Entry.URL, done, total}) },
	}
	if u.Prior.Round > 0 && u.Target == 0 && t.To.String() == cmp.Or(u.Prior.FinalURL, u.Entry.URL) && f.reusable(ctx, &u.Entry) {
		request.ETag, request.LastModified = u.Prior.ETag, u.Prior.LastModified
	}
	return request
}

// want decides from an answer's header whether its body is of any use, and how large it may be.
func (f *Fetcher) want(u *work.Unit, r *fetch.Response) (maxBytes int64, read bool) {
	p := f.Policy
	bound := func(limit int64) int64 { return min(limit, cmp.Or(int64(p.Limits.MaxDownload), limit)) }
	reading := p.Reading(u.Roles, r.MediaType)
	switch {
	case f.optedOut(r):
		return 0, false
	case reading == policy.AsPage || reading == policy.AsStyle || u.Roles.Has(frontier.Feed):
		return bound(int64(p.Limits.MaxPageSize)), true
	case p.OnlyImages() && p.Accepts(u.Subject(p)):
		return bound(policy.MaxImageBytes), true
	}
	return 0, reading != policy.Unread || p.WARC || p.Custom ||
		len(p.Wants(&u.Entry, u.Subject(p), r.MediaType, p.MayBeImage(r.MediaType))) > 0
}

func (f *Fetcher) tag(r *fetch.Response) robots.Directives {
	return robots.ParseTag(r.Header.Values("X-Robots-Tag"), f.Agent)
}

func (f *Fetcher) optedOut(r *fetch.Response) bool {
	return f.Policy.Kind == configs.KindDataset && f.tag(r).NoDatasets()
}

// received takes in a 2xx answer.
func (f *Fetcher) received(u *work.Unit) error {
	r := u.Response
	switch {
	case f.optedOut(r):
		u.End(frontier.Skipped, cause.OptedOut, "its X-Robots-Tag header opts out of datasets")
		return nil
	case r.Declined && !f.Policy.Accepts(u.Subject(f.Policy)):
		u.End(frontier.Skipped, cause.NotAccepted, "matches no --accept pattern")
		return nil
	case r.Declined && f.Policy.Kind != configs.KindCheck && u.Roles != frontier.Outside:
		u.End(frontier.Skipped, cause.NotWanted, "this job makes nothing of "+r.MediaType)
		return nil
	}

	fresh := frontier.Copy{
		ContentType: r.MediaType, Charset: r.Charset, Round: f.Policy.Round,
		ETag: r.Header.Get("Etag"), LastModified: r.Header.Get("Last-Modified"),
		HasLinks: f.Policy.Reading(frontier.Page, r.MediaType) != policy.Unread || u.Roles.Has(frontier.Feed),
		NoFollow: f.tag(r).NoFollow(),
	}
	if u.Final != u.URL {
		fresh.FinalURL = u.Final.String()
	}
	if !r.Declined {
		fresh.Bytes, fresh.SHA256 = r.Body.Size, hex.EncodeToString(r.Body.SHA256[:])
	}
	same := u.Prior.Round > 0 && fresh.SHA256 == u.Prior.SHA256
	if same {
		fresh.Path, fresh.Outputs, fresh.Clash = u.Prior.Path, u.Prior.Outputs, u.Prior.Clash
		fresh.SourceWidth, fresh.SourceHeight = u.Prior.SourceWidth, u.Prior.SourceHeight
	}
	f.adopt(u, fresh, same)
	if r.Declined {
		u.State = frontier.Done
		return nil
	}
	return f.verify(u)
}

// adopt makes a copy the unit's, and notes how it compares with the one before.
func (f *Fetcher) adopt(u *work.Unit, adopted frontier.Copy, same bool) {
	change := u.Result.Change
	switch {
	case f.Policy.Round == 1:
	case u.Prior.Round == 0 || change == frontier.Gone:
		change = frontier.New
	case !same:
		change = frontier.Changed
	case u.Prior.Round < f.Policy.Round || change == "":
		change = frontier.Unchanged
	}
	u.Target = 0
	u.Result = frontier.Result{HTTPStatus: u.Result.HTTPStatus, Attempts: u.Result.Attempts, Change: change, Copy: adopted}
}

func outcomeOf(r *fetch.Response) dispatch.Outcome {
	if r.Status != http.StatusTooManyRequests && r.Status != http.StatusServiceUnavailable {
		return dispatch.Outcome{Outcome: hosts.Outcome{Kind: hosts.Answered, Latency: r.Latency}}
	}
	wait := fetch.RetryAfter(r.Header, time.Now())
	outcome := dispatch.Outcome{
		Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: wait},
		Refusal: dispatch.Refusal{State: frontier.Failed, Cause: cause.RateLimited, Reason: "the host keeps answering " + statusText(r.Status)},
	}
	if r.Status == http.StatusServiceUnavailable {
		outcome.Refusal.Cause = cause.HTTP(r.Status)
	}
	if wait > hosts.MaxRetryAfter {
		outcome.Refusal.Reason = "the host asks for a wait of " + wait.Round(time.Second).String() + ": run crawl retry after it"
	}
	return outcome
}
