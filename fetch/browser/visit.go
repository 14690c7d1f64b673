package browser

import (
	"context"
	"sync"
	"time"

	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
)

const (
	// maxNavigations bounds the documents that one page may lead through, redirects included.
	maxNavigations = 10
	// maxRequests bounds the requests of one page.
	maxRequests = 2000
	// longPollShare divides a page's timeout to give the time after which a request is taken for a long poll.
	longPollShare = 3
)

// visit is one page in a tab, from its first request to its last.
type visit struct {
	browser *Browser
	tab     *tab
	fetcher Fetcher
	timeout time.Duration
	// ctx ends with the visit, or when the tab crashes.
	ctx     context.Context
	cancel  context.CancelFunc
	traffic *traffic
	cookies *cookieSync
	// handlers counts the goroutines that are answering requests.
	handlers sync.WaitGroup

	mu sync.Mutex
	// document answers the first navigation. If it is nil, the fetcher does.
	document *Response
	// location is the address of the document that the tab shows.
	location    weburl.URL
	navigations int
	requests    int
	// stay refuses navigations, once the page is being acted on or captured.
	stay     bool
	finished bool
	// streams lists the event streams that have been listened to.
	streams []weburl.URL
	// links lists where refused navigations would have led.
	links []weburl.URL
	// failure is the first script or data request that failed.
	failure error
}

// startVisit takes a tab. The caller must call finish.
func (b *Browser) startVisit(
	ctx context.Context, fetcher Fetcher, timeout time.Duration, document *Response,
) (*visit, error) {
	t, err := b.takeTab(ctx)
	if err != nil {
		return nil, err
	}
	v := &visit{browser: b, tab: t, fetcher: fetcher, timeout: timeout, document: document}
	v.traffic = newTraffic(timeout / longPollShare)
	v.cookies = &cookieSync{tab: t, jar: b.opts.Jar}
	v.ctx, v.cancel = context.WithCancel(t.alive)
	stop := context.AfterFunc(ctx, v.cancel)
	context.AfterFunc(v.ctx, func() { stop() })
	t.visit.Store(v)
	return v, nil
}

// finish ends the visit's requests, and returns once the fetcher is no longer in use. The tab of a visit that failed
// is closed.
func (v *visit) finish(failed bool) {
	v.mu.Lock()
	v.finished = true
	v.mu.Unlock()
	v.tab.visit.Store(nil)
	v.cancel()
	v.handlers.Wait()
	if failed {
		v.tab.close()
	} else {
		v.browser.releaseTab(v.tab)
	}
}

// withTimeout returns a context that ends at the visit's timeout. Time that requests wait for their turn at a host is
// added to that, up to [MaxTimeoutFactor] times the timeout in all.
func (v *visit) withTimeout() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(v.ctx, v.timeout*MaxTimeoutFactor)
	start := time.Now()
	go func() {
		defer cancel()
		for left := v.timeout; left > 0; left = v.timeout + v.traffic.timeQueued() - time.Since(start) {
			if retry.Sleep(ctx, left) != nil {
				return
			}
		}
	}()
	return ctx, cancel
}

// stayOnPage makes further navigations links instead.
func (v *visit) stayOnPage() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stay = true
}
