package fetching

import (
	"cmp"
	"context"
	"maps"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// Requester implements [part.Requester].
type Requester struct {
	Policy      *policy.Policy
	Credentials *policy.Credentials
	Client      *fetch.Client
	Dispatcher  *dispatch.Dispatcher
	// Reuse knows the fetchers that serve URLs without the network.
	Reuse *Reuse
}

// RobotsForbids implements [part.Requester].
func (r *Requester) RobotsForbids(u weburl.URL) bool { return r.Dispatcher.RobotsForbids(u) }

// Request returns a [cause.Failure] if the URL is excluded or its host is down.
func (r *Requester) Request(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	if skip := r.Policy.Excluded(request.URL, true); !skip.IsZero() {
		return nil, skip
	}
	for _, local := range r.Reuse.LocalFetchers {
		if !local.Serves(request.URL) {
			continue
		}
		if server, ok := local.(part.FileServer); ok {
			return server.FetchFile(request)
		}
		return local.Fetch(ctx, request)
	}
	ticket, err := r.Dispatcher.Acquire(ctx, request.URL)
	if err != nil {
		return nil, err
	}
	defer r.Dispatcher.Finish(ticket, dispatch.Abandoned())
	if ticket.Kind == dispatch.Refused {
		return nil, ticket.Failure
	}
	if header := r.Credentials.Header(request.URL, request.URL, ticket.Named); len(header) > 0 {
		maps.Copy(header, request.Header)
		request.Header = header
	}
	request.Named = ticket.Named
	request.Timeout = cmp.Or(request.Timeout, r.Policy.Settings(request.URL).Timeout)
	request.MaxBytes = cmp.Or(request.MaxBytes, int64(r.Policy.Limits.MaxDownload))
	response, err := r.Client.Fetch(ctx, request)
	if err == nil {
		r.Dispatcher.Finish(ticket, outcomeOf(response))
	}
	return response, err
}
