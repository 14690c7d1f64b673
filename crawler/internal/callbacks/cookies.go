package callbacks

import (
	"cmp"
	"context"
	"net/http"
	"sync"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// Cookies carries cookies from one job to the next, as from a program's login to its crawl. The zero value is ready.
type Cookies struct {
	mu     sync.Mutex
	client *fetch.Client // of the latest job
	// places holds a URL for each cookie that was set, to which that cookie is sent.
	places map[weburl.URL]bool
}

// NewFetcher gives a job the cookies of the one before, and returns the fetcher that notes new ones.
func (c *Cookies) NewFetcher(_ context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for u := range c.places {
		env.Client.SetCookies(u, c.client.Cookies(u))
	}
	c.client = env.Client
	return &cookieWatcher{c, next}, nil
}

type cookieWatcher struct {
	*Cookies
	next part.Fetcher
}

func (w *cookieWatcher) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	response, err := w.next.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.places == nil {
		w.places = map[weburl.URL]bool{}
	}
	for _, cookie := range (&http.Response{Header: response.Header}).Cookies() {
		if place, err := request.URL.Resolve(cmp.Or(cookie.Path, ".")); err == nil {
			w.places[place] = true
		}
	}
	return response, nil
}
