package browser

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"example.com/crawl/fetch/weburl"
)

const (
	// MaxActions is the most scrolls and clicks on one page.
	MaxActions = 100
	// MaxTimeoutFactor is how many times its timeout a page may take while its requests wait for their turn.
	MaxTimeoutFactor = 10

	// captureTimeout is how long a page that is ready may take to hand over its content, or a screenshot.
	captureTimeout = 30 * time.Second
	// graceTime is how long something is waited for that should have been there already.
	graceTime = 5 * time.Second
	// maxLostText is how much text scrolling and clicking may take away unreported, in characters.
	maxLostText = 200
	// maxScreenshotHeight is the greatest height that every picture format can hold.
	maxScreenshotHeight = 16383
)

// Page is a page to render.
type Page struct {
	// URL is the page's address, with its route if it has one.
	URL weburl.URL
	// Header and Body are the page as served. It is not requested again.
	Header http.Header
	Body   []byte
	// Fetcher answers the page's requests. It is not used after Render has returned.
	Fetcher Fetcher
	// Timeout is how long the page is given to become ready. After it, the page is taken as it is.
	Timeout time.Duration
	// WaitFor is a CSS selector that must match before the page is ready.
	WaitFor string
	// Scroll scrolls to the end for as long as that brings more.
	Scroll bool
	// Click is a CSS selector. Each element that it matches is clicked for as long as that brings more.
	Click string
	// Screenshot asks for a picture of the whole page. It needs [Options.Pictures].
	Screenshot bool
}

// Result is a rendered page.
type Result struct {
	// HTML is the page in UTF-8, with the content of shadow roots in place. If its scripts have changed its address,
	// it has a <base> that keeps its links right.
	HTML []byte
	// Screenshot is a PNG file, if one was asked for.
	Screenshot []byte
	// Links lists the pages that the page tried to go to and did not.
	Links []weburl.URL
	// TimedOut says that the page was taken before it was ready.
	TimedOut bool
	// ActionsLeft says that scrolling or clicking still brought more after [MaxActions], or at the timeout.
	ActionsLeft bool
	// TextReplaced says that scrolling or clicking took away text. The rows of a list are kept, and do not count.
	TextReplaced bool
	// Blank says that the page shows no more than a word or two.
	Blank bool
	// TriedWebSocket says that the page tried to open a WebSocket, which cannot work.
	TriedWebSocket bool
	// Unanswered lists the requests for data that the page was taken without, in case they were long polls.
	Unanswered []weburl.URL
	// FailedRequest describes the first request for a script, data or another page that failed, or is nil.
	FailedRequest error
}

// Render runs a page's scripts and returns what they make of it. A [*StartError] means that no page can be rendered.
// Any other error concerns this page alone.
func (b *Browser) Render(ctx context.Context, p Page) (*Result, error) {
	result, err := b.renderOnce(ctx, p)
	if errors.Is(err, ErrCrashed) {
		// Another page may have been the cause, by ending the whole browser.
		return b.renderOnce(ctx, p)
	}
	return result, err
}

func (b *Browser) renderOnce(ctx context.Context, p Page) (*Result, error) {
	header := p.Header.Clone()
	header.Del("Set-Cookie") // the jar may hold newer ones by now
	header.Del("Content-Disposition")
	v, err := b.startVisit(ctx, p.Fetcher, p.Timeout, &Response{Status: http.StatusOK, Header: header, Body: p.Body})
	if err != nil {
		return nil, err
	}
	result, err := v.render(p)
	err = v.explain(ctx, err)
	v.finish(err != nil)
	if err != nil {
		return nil, err
	}
	result.Links, result.FailedRequest = v.links, v.failure
	return result, nil
}

// explain replaces the error of a visit that was interrupted with the cause of that.
func (v *visit) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case v.tab.alive.Err() != nil || errors.Is(err, context.Canceled):
		return ErrCrashed
	case errors.Is(err, context.DeadlineExceeded):
		return ErrHung
	}
	return err
}

func (v *visit) render(p Page) (*Result, error) {
	ctx, cancel := v.withTimeout()
	defer cancel()
	if err := v.navigate(ctx, p.URL); err != nil {
		if ctx.Err() != nil {
			return nil, context.DeadlineExceeded
		}
		return nil, err
	}
	result := &Result{}
	err := v.prepare(ctx, p, result)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	result.TimedOut = err != nil && !result.ActionsLeft
	v.stayOnPage()

	allowed := captureTimeout
	if result.TimedOut {
		allowed = graceTime
	}
	result.Unanswered = v.traffic.unanswered()
	err = v.capture(p.URL, allowed, result)
	if err == nil && p.Screenshot {
		result.Screenshot, err = v.screenshot()
	}
	return result, err
}

// prepare waits for the page, and scrolls and clicks as asked.
func (v *visit) prepare(ctx context.Context, p Page, result *Result) error {
	if err := v.waitReady(ctx); err != nil {
		return err
	}
	if p.WaitFor != "" {
		if err := v.waitFor(ctx, p.WaitFor); err != nil {
			return err
		}
		if err := v.waitReady(ctx); err != nil {
			return err
		}
	}
	v.stayOnPage()
	for range MaxActions {
		acted, err := v.act(ctx, p)
		result.ActionsLeft = acted || err != nil
		if err != nil || !acted {
			return err
		}
		if err := v.waitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// act scrolls or clicks once, and returns false if neither can bring more.
func (v *visit) act(ctx context.Context, p Page) (acted bool, err error) {
	v.traffic.forgetPolls()
	if p.Scroll {
		acted, err = callScript[bool](ctx, v.tab, "scrollToEnd")
	}
	if p.Click != "" && !acted && err == nil {
		acted, err = callScript[bool](ctx, v.tab, "clickNext", p.Click)
	}
	return acted, err
}

func (v *visit) capture(requested weburl.URL, timeout time.Duration, result *Result) error {
	ctx, cancel := context.WithTimeout(v.ctx, timeout)
	defer cancel()
	type captured struct {
		HTML           string `json:"html"`
		TooLarge       bool   `json:"tooLarge"`
		LostText       int    `json:"lostText"`
		Blank          bool   `json:"blank"`
		TriedWebSocket bool   `json:"triedWebSocket"`
	}
	c, err := callScript[captured](ctx, v.tab, "capture", requested.String(), v.browser.opts.MaxPageSize)
	if err != nil {
		return err
	}
	if c.TooLarge {
		return ErrTooLarge
	}
	result.HTML, result.TextReplaced = []byte(c.HTML), c.LostText > maxLostText
	result.Blank, result.TriedWebSocket = c.Blank, c.TriedWebSocket
	return nil
}

func (v *visit) screenshot() ([]byte, error) {
	ctx, cancel := context.WithTimeout(v.ctx, captureTimeout)
	defer cancel()
	height, err := callScript[float64](ctx, v.tab, "loadPictures")
	if err != nil {
		return nil, err
	}
	loading, stopLoading := context.WithTimeout(ctx, graceTime)
	defer stopLoading()
	_ = v.waitReady(loading) // a picture that is late is left out

	shot, err := cdp.Call(ctx, v.tab.session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Clip:                  &page.Viewport{Width: windowWidth, Height: min(height, maxScreenshotHeight), Scale: 1},
		CaptureBeyondViewport: new(true),
		OptimizeForSpeed:      new(true),
	})
	return shot.Data, err
}
