package part

import (
	"context"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// Fetcher makes one attempt at one request, and follows no redirect. Fetchers form a
// chain that ends in the HTTP client: each answers a request itself or passes it on.
//
// A [*fetch.Error] is retried as one from the network would be.
type Fetcher interface {
	Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error)
}

// LocalFetcher is a Fetcher that serves some URLs without the network. No robots.txt and
// no host's pace applies to those.
type LocalFetcher interface {
	Fetcher
	Serves(u weburl.URL) bool
}

// FileServer is a LocalFetcher whose Fetch does more than read files, such as convert them.
type FileServer interface {
	// FetchFile answers the request of a page's script with a file as it is.
	FetchFile(request fetch.Request) (*fetch.Response, error)
}

// FailureEditor is a Fetcher that has a say in how a URL ends once its attempts are used up.
type FailureEditor interface {
	EditFailure(failure cause.Failure) cause.Failure
}

// Requester makes a request that is no URL of the job, such as one for a page's script.
// The job's patterns, credentials, address guard and the host's pace all hold for it.
type Requester interface {
	// Request waits for its turn at the host and makes one attempt. It follows no redirect.
	// The caller closes the response's body.
	Request(ctx context.Context, request fetch.Request) (*fetch.Response, error)
	// RobotsForbids reports whether a robots.txt that has already been read forbids u.
	RobotsForbids(u weburl.URL) bool
}
