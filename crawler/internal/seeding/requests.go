package seeding

import (
	"context"
	"fmt"
	"iter"
	"net/http"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// requests yields the links of the program's and the profile's requests, which are seeds with a method and a body.
// It binds the credentials to their origin.
func (l *Loader) requests() iter.Seq2[frontier.Link, error] {
	return func(yield func(frontier.Link, error) bool) {
		seed := func(u weburl.URL, request frontier.Request) bool {
			if err := l.credentials.NoteSeed(u); err != nil {
				return yield(frontier.Link{}, &InputError{err})
			}
			link := l.policy.Link(0, u, policy.SeedReach(u, 0), cause.Failure{})
			link.Request = request
			return yield(link, nil)
		}
		for _, extra := range l.Extra {
			if !seed(extra.URL, extra.Request) {
				return
			}
		}
		for i, spec := range l.policy.Requests {
			request := RequestOf(spec)
			fail := func(err error) { yield(frontier.Link{}, &InputError{fmt.Errorf("requests[%d].url: %w", i, err)}) }
			addresses, err := seeds.ExpandRanges(spec.URL)
			if err != nil {
				fail(err)
				return
			}
			for address := range addresses {
				u, err := weburl.Parse(address)
				if err != nil {
					fail(err)
					return
				}
				if !seed(u, request) {
					return
				}
			}
		}
	}
}

// RequestOf returns the method and the body of one of a profile's requests.
func RequestOf(spec configs.Request) (request frontier.Request) {
	if spec.Verb() != http.MethodGet {
		request.Method = spec.Verb()
		request.ContentType, request.Body = spec.Payload()
	}
	return request
}

func (l *Loader) loadRequests(ctx context.Context, box *inbox.Inbox) error {
	if len(l.policy.Requests)+len(l.Extra) == 0 {
		return nil
	}
	for link, err := range l.requests() {
		if err == nil {
			err = box.Put(ctx, frontier.Additions{Links: []frontier.Link{link}, Named: []string{link.Host}})
		}
		if err != nil {
			return err
		}
	}
	return box.Flush(ctx)
}
