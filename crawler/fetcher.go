package crawler

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// Fetcher answers some of a job's requests in place of the network, as from a cache or an
// archive. No robots.txt and no host's pace applies to those. Its methods are called from
// many goroutines.
type Fetcher interface {
	Handles(url string) bool
	// Fetch answers a request. An error fails that URL alone. See also [Skip] and [Temporary].
	// A [*fetch.Error] keeps its cause, and is retried as the job's own would be.
	Fetch(ctx context.Context, request Request) (*Response, error)
}

// Request is something to fetch.
type Request struct {
	URL string
	// Method is GET if it is empty. A request with another may be sent more than once, so it must only ask.
	Method      string
	ContentType string
	Body        []byte
	// Data is stored with the request, and comes back as [Document.Data].
	Data []byte
}

// Response is a [Fetcher]'s answer, which the job treats as a server's.
type Response struct {
	// Status is 200 if it is zero.
	Status int
	Header http.Header
	Body   []byte
}

// WithFetcher adds a fetcher. Of several that handle a URL, the last given answers.
func WithFetcher(fetcher Fetcher) Option {
	return func(o *job.Options) {
		o.Custom.Fetchers = append(slices.Clip(o.Custom.Fetchers),
			func(_ context.Context, _ *part.Env, next part.Fetcher) (part.Fetcher, error) {
				return &customFetcher{fetcher, next}, nil
			})
	}
}

// customFetcher adapts a Fetcher to the engine.
type customFetcher struct {
	fetcher Fetcher
	next    part.Fetcher
}

func (f *customFetcher) Serves(u weburl.URL) bool { return f.fetcher.Handles(u.String()) }

func (f *customFetcher) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	if !f.Serves(request.URL) {
		return f.next.Fetch(ctx, request)
	}
	answer, err := f.fetcher.Fetch(ctx, Request{
		URL: request.URL.String(), Method: request.Method, ContentType: request.ContentType, Body: request.Body,
	})
	if err == nil && answer == nil {
		err = errors.New("the fetcher returned neither a response nor an error")
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fetcherError(err))
	}
	response := &fetch.Response{
		Status: cmp.Or(answer.Status, http.StatusOK), Proto: "HTTP/1.1", Header: answer.Header,
		Length: int64(len(answer.Body)), Body: fetch.BodyFromBytes(answer.Body),
	}
	contentType := cmp.Or(answer.Header.Get("Content-Type"), http.DetectContentType(answer.Body))
	mediaType, parameters, _ := mime.ParseMediaType(contentType) // one that is malformed is no type
	response.MediaType, response.Charset = mediaType, strings.ToLower(parameters["charset"])
	if location := answer.Header.Get("Location"); response.Status/100 == 3 && location != "" {
		response.Location, response.LocationErr = request.URL.Resolve(location)
	}
	return response, nil
}

// fetcherError turns the error of a program's fetcher into one that the fetch stage knows.
func fetcherError(err error) error {
	failure := failureOf(err, cause.Fetcher)
	passed, isFetchError := errors.AsType[*fetch.Error](err)
	switch {
	case failure.Skipped:
		return failure
	case isFetchError && passed.Cause != fetch.CauseCanceled: // which would stop the job
		own := *passed
		own.Err, own.Retryable = errors.New(failure.Reason), passed.Retryable || failure.Temporary
		// The job would wait for its own client to reach the host, which may never happen.
		own.Offline = false
		return &own
	case failure.Temporary:
		return &fetch.Error{Cause: fetch.Cause(cause.Fetcher), Retryable: true, Err: errors.New(failure.Reason)}
	}
	return failure
}
