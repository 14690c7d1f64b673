package render

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"example.com/crawl/fetch"
	"example.com/crawl/fetch/browser"
)

// listenTime is how long an event stream is listened to.
const listenTime = time.Second

// firstEvents answers for an event stream with what it sends at once, which is often the page's content. A stream
// that ends within that time is an ordinary answer.
func (f *fetcher) firstEvents(ctx context.Context, req *browser.Request) (*browser.Response, error) {
	listening, stop := context.WithCancel(ctx)
	defer stop()
	var events bytes.Buffer
	request := f.requestFor(req)
	request.Stream = &events
	request.Started = sync.OnceFunc(func() {
		req.Sent()
		time.AfterFunc(listenTime, stop)
	})
	answer := &browser.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}}
	request.Want = func(resp *fetch.Response) (maxBytes int64, read bool) {
		answer.Header = resp.Header
		return 0, true
	}
	resp, err := f.requester.Request(listening, request)
	if err == nil {
		answer.Status, answer.Header = resp.Status, resp.Header
		resp.Body.Close()
	} else if listening.Err() == nil || ctx.Err() != nil {
		return nil, err
	}
	answer.Body = events.Bytes()
	return answer, nil
}
