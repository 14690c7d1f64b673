package browser

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"strings"

	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"example.com/crawl/fetch/weburl"
)

// Fetcher answers the requests of a page. It is called from many goroutines at once.
type Fetcher interface {
	// Fetch makes one request, and returns a redirect instead of following it. It sends the cookies of
	// [Options.Jar], and stores there those that it receives. The page sees an error as a network failure.
	Fetch(ctx context.Context, req *Request) (*Response, error)
}

// Kind says what a page wants a response for.
type Kind uint8

// The kinds of request.
const (
	KindNavigation Kind = iota // a document that would replace the page
	KindFrame                  // a document to show inside the page
	KindScript
	KindData   // asked for by a script
	KindEvents // an event stream, to be answered with its first events
	KindAsset  // a style sheet, picture or font
)

// Request is one request of a page.
type Request struct {
	URL  weburl.URL
	Kind Kind
	// From is the page that makes the request.
	From   weburl.URL
	Method string
	// Header holds what the page and the browser set, less cookies and what describes the HTTP client.
	Header http.Header
	Body   []byte
	// HasCookies says that the browser, which knows the page's wishes and the SameSite rules, would send cookies.
	HasCookies bool
	// Sent is to be called when the request has had to wait for its turn at the host, and now goes out. Time spent
	// before that does not count against the page's timeout.
	Sent func()
}

// Response is the answer to a [Request], with any content encoding undone.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// kindOf returns false for a request that is never made: it cannot add to the page's content.
func kindOf(event *cdpfetch.EventRequestPaused, inMainFrame bool) (Kind, bool) {
	switch event.ResourceType {
	case network.ResourceTypeDocument:
		if inMainFrame {
			return KindNavigation, true
		}
		return KindFrame, true
	case network.ResourceTypeScript:
		return KindScript, true
	case network.ResourceTypeStylesheet, network.ResourceTypeImage, network.ResourceTypeFont:
		return KindAsset, true
	case network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypePreflight,
		network.ResourceTypeEventSource, network.ResourceTypeOther:
		if headerOf(event, "Accept") == "text/event-stream" {
			return KindEvents, true
		}
		isPrefetch := headerOf(event, "Sec-Purpose") != "" || headerOf(event, "Purpose") != ""
		return KindData, !isPrefetch
	}
	return 0, false
}

func headerOf(event *cdpfetch.EventRequestPaused, name string) string {
	for key, value := range event.Request.Headers {
		if strings.EqualFold(key, name) {
			text, _ := value.(string)
			return text
		}
	}
	return ""
}

// newRequest translates the browser's request.
func newRequest(event *cdpfetch.EventRequestPaused, u weburl.URL, kind Kind) *Request {
	req := &Request{URL: u, Kind: kind, Method: event.Request.Method, Header: http.Header{}}
	for name, value := range event.Request.Headers {
		text, _ := value.(string)
		switch name := http.CanonicalHeaderKey(name); name {
		case "Cookie":
			req.HasCookies = true
		case "User-Agent", "Accept-Encoding", "If-None-Match", "If-Modified-Since", "Upgrade-Insecure-Requests":
		default:
			if !strings.HasPrefix(name, "Sec-Ch-") {
				req.Header.Set(name, text)
			}
		}
	}
	for _, part := range event.Request.PostDataEntries {
		req.Body = append(req.Body, part.Bytes...)
	}
	return req
}

// fulfillment translates a response for the browser. With keep, the tab may use it again without asking.
func fulfillment(id cdpfetch.RequestID, resp *Response, keep bool) cdpfetch.FulfillRequestParams {
	// The page's own wishes are replaced, because no-store would also hide from the page script that an answer came.
	caching := &cdpfetch.HeaderEntry{Name: "Cache-Control", Value: "no-cache"}
	if keep {
		caching.Value = "max-age=31536000, immutable"
	}
	headers := []*cdpfetch.HeaderEntry{caching}
	for name, values := range resp.Header {
		switch name {
		case "Cache-Control", "Pragma", "Expires", "Age", "Date", "Content-Length", "Content-Encoding":
			continue
		case "Cross-Origin-Opener-Policy": // it would cost each page a new process
			continue
		}
		for _, value := range values {
			headers = append(headers, &cdpfetch.HeaderEntry{Name: name, Value: value})
		}
	}
	return cdpfetch.FulfillRequestParams{
		RequestID:       id,
		ResponseCode:    int64(resp.Status),
		ResponsePhrase:  phrase(resp.Status),
		ResponseHeaders: headers,
		Body:            resp.Body,
	}
}

// phrase names every status, since the browser refuses one that it does not know unless it has a name.
func phrase(status int) string {
	if text := http.StatusText(status); text != "" {
		return text
	}
	return "Unknown"
}

// withOpenShadowRoots returns a document whose declared shadow roots are all open. The page script can reach a closed
// root only if a script has made it.
func withOpenShadowRoots(resp *Response) *Response {
	if !bytes.Contains(resp.Body, []byte("shadowrootmode")) {
		return resp
	}
	closed := regexp.MustCompile(`(<template\s[^>]*shadowrootmode=["']?)closed`)
	return &Response{Status: resp.Status, Header: resp.Header, Body: closed.ReplaceAll(resp.Body, []byte("${1}open"))}
}
