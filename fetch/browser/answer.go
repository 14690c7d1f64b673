package browser

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"example.com/crawl/fetch/weburl"
)

// flushQuery marks the request that flushRequests makes in the page script.
const flushQuery = "crawl-flush"

// accept starts to answer a request, or returns false if it is to be refused. It does not wait.
func (v *visit) accept(event *cdpfetch.EventRequestPaused) bool {
	u, err := weburl.Parse(event.Request.URL)
	kind, wanted := kindOf(event, v.tab.isMainFrame(event.FrameID))
	if err != nil || !wanted || u.Query() == flushQuery {
		return false
	}
	req := newRequest(event, u, kind)

	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.allows(req) {
		return false
	}
	v.requests++
	if kind == KindNavigation {
		v.navigations++
	}
	req.From = v.location
	if req.From.IsZero() {
		req.From = u
	}
	if kind == KindEvents {
		if slices.Contains(v.streams, u.WithoutQuery()) {
			return true // the page is connecting again, and is left waiting as if nothing more were sent
		}
		v.streams = append(v.streams, u.WithoutQuery())
	}
	open := v.traffic.begin(req)
	v.handlers.Go(func() { v.answer(event, req, open) })
	return true
}

// allows needs v.mu to be held.
func (v *visit) allows(req *Request) bool {
	if v.finished || v.requests >= maxRequests {
		return false
	}
	switch req.Kind {
	case KindNavigation:
		if v.stay && req.Method == http.MethodGet {
			v.links = append(v.links, req.URL)
		}
		return !v.stay && v.navigations < maxNavigations
	case KindFrame:
		// A frame's content is not part of the page, but the page's scripts may use one from their own origin.
		return req.URL.Origin() == v.location.Origin()
	default:
		return !v.location.IsZero() // until then, a request is from the tab's previous page
	}
}

// answer fetches a request and passes the outcome to the browser. open is nil for a poll.
func (v *visit) answer(event *cdpfetch.EventRequestPaused, req *Request, open *openRequest) {
	req.Sent = func() {
		if open != nil {
			v.traffic.markSent(open)
		}
	}
	v.cookies.beforeRequest(v.ctx, headerOf(event, "Cookie"))
	resp, err := v.fetch(req)
	v.record(req, resp, err)

	delivered := false
	switch {
	case err == nil:
		keep := isAsset(req) && isReusable(resp)
		delivered = send(v.tab, cdpfetch.FulfillRequest, fulfillment(event.RequestID, resp, keep))
	case req.Kind == KindNavigation || v.ctx.Err() != nil:
		v.tab.refuse(event)
	default:
		send(v.tab, cdpfetch.FailRequest, cdpfetch.FailRequestParams{
			RequestID:   event.RequestID,
			ErrorReason: network.ErrorReasonFailed,
		})
	}
	if open == nil {
		return
	}
	var deliveredURL string
	isContent := req.Kind == KindScript || req.Kind == KindEvents ||
		req.Kind == KindData && req.Method != http.MethodOptions
	if delivered && isContent && event.RedirectedRequestID == "" && v.tab.isMainFrame(event.FrameID) {
		deliveredURL = event.Request.URL
	}
	v.traffic.end(open, delivered && resp.Status < http.StatusBadRequest, deliveredURL)
}

func (v *visit) fetch(req *Request) (*Response, error) {
	switch {
	case req.Kind == KindNavigation:
		return v.fetchDocument(req)
	case isAsset(req):
		return v.browser.assets.fetch(v.ctx, v.fetcher, req)
	default:
		return v.fetcher.Fetch(v.ctx, req)
	}
}

var errNotAPage = errors.New("the answer is not a page")

// fetchDocument answers a navigation. Its error keeps the tab on the page that it shows.
func (v *visit) fetchDocument(req *Request) (resp *Response, err error) {
	v.mu.Lock()
	resp, v.document = v.document, nil
	v.mu.Unlock()
	if resp == nil {
		resp, err = v.fetcher.Fetch(v.ctx, req)
		if err != nil {
			return nil, err
		}
		if resp.Status/100 == 3 {
			return resp, nil
		}
		if resp.Status/100 != 2 {
			return nil, statusError(resp.Status)
		}
		if !strings.Contains(resp.Header.Get("Content-Type"), "html") {
			return nil, errNotAPage
		}
	}
	if err := v.cookies.enterPage(v.ctx, req.URL); err != nil {
		return nil, err
	}
	v.mu.Lock()
	v.location = req.URL
	v.mu.Unlock()
	return withOpenShadowRoots(resp), nil
}

type statusError int

func (e statusError) Error() string { return fmt.Sprintf("HTTP %d %s", int(e), phrase(int(e))) }

// record keeps what the outcome of a request says about the page.
func (v *visit) record(req *Request, resp *Response, err error) {
	if err == nil && resp.Status >= http.StatusBadRequest {
		err = statusError(resp.Status)
	}
	if err == nil || v.ctx.Err() != nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if req.Kind == KindNavigation && req.Method == http.MethodGet {
		v.links = append(v.links, req.URL)
	}
	if v.failure == nil && req.Kind != KindAsset && req.Kind != KindFrame {
		v.failure = fmt.Errorf("%s: %w", req.URL.WithoutQuery(), err)
	}
}
