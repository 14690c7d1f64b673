package check

import (
	"context"
	"net/http"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/suspect"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// verifier makes the requests of a link check. It asks afresh, and tells a site that refuses robots from a broken link.
type verifier struct{ next part.Fetcher }

// NewVerifier returns the fetcher that a link check's requests pass through first.
func NewVerifier(_ context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error) {
	if !env.Policy.ChecksLinks() {
		return nil, nil
	}
	return &verifier{next}, nil
}

func (v *verifier) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	// A date in seconds can miss a page that was built again, and builds often give all files one date.
	request.ETag, request.LastModified = "", ""
	response, err := v.next.Fetch(ctx, request)
	if err != nil || request.Named { // the user's own site must let the check in
		return response, err
	}
	reason := refusal(request.URL, response)
	switch {
	case reason == "":
		return response, nil
	case request.URL.Path() == "/robots.txt":
		response.Status = http.StatusForbidden // which allows all, so that each link gets its own answer
		return response, nil
	}
	response.Body.Close()
	return nil, cause.Skip(cause.Unverified, reason)
}

// EditFailure implements [part.FailureEditor]. A link whose host keeps asking for a slower pace may well be good.
func (*verifier) EditFailure(failure cause.Failure) cause.Failure {
	failure.Skipped = failure.Skipped || failure.Cause == cause.RateLimited
	return failure
}

// refusal says how an answer turns a robot away, or returns "" if it tells of the URL itself.
func refusal(u weburl.URL, r *fetch.Response) string {
	status := cause.StatusText(r.Status)
	switch {
	case r.Status == http.StatusNotFound || r.Status == http.StatusGone:
		return ""
	case suspect.IsChallenge(u, r):
		return "the site answers with a bot challenge: " + status
	case r.Status == http.StatusForbidden && strings.HasSuffix(r.MediaType, "/xml"):
		return "" // this is how a bucket says that it has no such file
	}
	switch r.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusTeapot, http.StatusUnavailableForLegalReasons:
	default:
		if r.Status < 600 {
			return ""
		}
	}
	return "the site refuses robots or visitors without a login: " + status
}
