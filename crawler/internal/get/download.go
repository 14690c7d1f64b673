package get

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/suspect"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
)

// download is one URL and how far it has come.
type download struct {
	url      weburl.URL
	checksum seeds.Checksum

	done, total atomic.Int64
	// resumedAt is how much an earlier run had left.
	resumedAt atomic.Int64
	ended     atomic.Bool
}

func (d *download) report(done, total int64) {
	if d.total.Load() == 0 {
		d.resumedAt.Store(done)
	}
	d.done.Store(done)
	d.total.Store(total)
}

// Progress returns how far the files have come. It may be called at any time, from any goroutine.
func (g *Getter) Progress() status.Progress {
	progress := status.Progress{TotalKnown: true}
	for _, d := range g.downloads {
		transfer := status.Transfer{URL: d.url.String(), Done: d.done.Load(), Total: d.total.Load()}
		progress.Bytes += max(transfer.Done-d.resumedAt.Load(), 0)
		if d.ended.Load() {
			progress.Counts.Done++
			progress.Ended++
			continue
		}
		progress.Counts.Pending++
		if transfer.Total != 0 { // its answer has begun
			progress.Transfers = append(progress.Transfers, transfer)
		}
	}
	return progress
}

// statusError is an answer that is neither a file nor a redirect.
type statusError struct {
	status     int
	retryAfter time.Duration
}

func (e *statusError) Error() string { return cause.StatusText(e.status) }

// withRetries calls try until it succeeds or the retry rule gives up. An attempt that gets further than all before it
// uses up no retry.
func (g *Getter) withRetries(ctx context.Context, d *download, try func() error) error {
	limits := retry.LimitsFor(g.policy.Stages.Fetch.Retries)
	var used retry.Counts
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		kind, retryAfter := retry.Final, time.Duration(0)
		if answer, ok := errors.AsType[*statusError](err); ok {
			kind, retryAfter = retry.ForStatus(answer.status, answer.retryAfter), answer.retryAfter
		}
		if failure, ok := errors.AsType[*fetch.Error](err); ok && failure.Retryable {
			if failure.Progressed {
				continue
			}
			kind = retry.Temporary
		}
		wait, again := limits.Next(&used, kind, retryAfter)
		if !again {
			return err
		}
		g.log.Info().Stringer("url", d.url).Str("reason", err.Error()).Msg("will try again")
		if err := retry.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// follow makes one attempt, through any redirects, and returns a 2xx answer. Each attempt starts at the URL itself,
// since a signed URL that it led to may have expired. prepare completes each request.
func (g *Getter) follow(ctx context.Context, d *download, prepare func(*fetch.Request)) (*fetch.Response, error) {
	to := d.url
	for hops := 0; hops <= policy.MaxRedirects; hops++ {
		named := g.namedHosts[to.Host()]
		request := fetch.Request{
			URL: to, Header: g.credentials.Header(d.url, to, named), Named: named,
			Partial: d.url.String() + " " + strconv.Itoa(hops),
			Timeout: g.policy.Stages.Fetch.Timeout, MaxBytes: int64(g.policy.Limits.MaxDownload),
			Extra: g.borrowConnection, Progress: d.report,
		}
		prepare(&request)
		response, err := g.client.Fetch(ctx, request)
		if err != nil || response.Status/100 == 2 {
			return response, err
		}
		response.Body.Close()
		if response.Location.IsZero() {
			return nil, &statusError{response.Status, fetch.RetryAfter(response.Header, time.Now())}
		}
		to = response.Location
	}
	return nil, fmt.Errorf("more than %d redirects", policy.MaxRedirects)
}

func (g *Getter) borrowConnection() (release func(), ok bool) {
	select {
	case g.connections <- struct{}{}:
		return func() { <-g.connections }, true
	default:
		return nil, false
	}
}

// checkIsFile refuses the page, usually for a login, that the address of a file was redirected to.
func checkIsFile(asked, final weburl.URL, response *fetch.Response) error {
	if final != asked && policy.IsHTML(response.MediaType) && response.Filename == "" &&
		scope.NamesFile(asked) && !scope.NamesFile(final.WithoutQuery()) {
		return fmt.Errorf("it redirects to a web page, perhaps for a login, and not to a file: %s", final.WithoutQuery())
	}
	return nil
}

// fetchWhole fetches and verifies a file. The caller closes the body. accept sees each 2xx answer with the URL that
// gave it, and may decline its body or fail the download.
func (g *Getter) fetchWhole(
	ctx context.Context, d *download, accept func(final weburl.URL, response *fetch.Response) (bool, error),
) (response *fetch.Response, err error) {
	var rejection error
	err = g.withRetries(ctx, d, func() (err error) {
		response, err = g.follow(ctx, d, func(request *fetch.Request) {
			request.Want = func(answer *fetch.Response) (_ int64, read bool) {
				read, rejection = true, checkIsFile(d.url, request.URL, answer)
				if rejection == nil && accept != nil {
					read, rejection = accept(request.URL, answer)
				}
				return 0, read && rejection == nil
			}
		})
		return err
	})
	if err != nil {
		g.place.keepPartials.Store(true)
		return nil, err
	}
	if rejection == nil && !response.Declined {
		d.report(response.Body.Size, response.Body.Size)
		rejection = verify(d.checksum, response.Body)
		if suspect.StandsInForFile(d.url, response) {
			rejection = errors.New("it answers with a login page or a notice, and not with a file")
		}
	}
	if rejection != nil {
		return nil, errors.Join(rejection, response.Body.Close())
	}
	return response, nil
}
