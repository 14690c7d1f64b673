package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
)

const (
	// unfinishedWait is how long a quiet page that is blank or shows a spinner is given. It may be waiting for
	// something that cannot be watched, such as a worker or a database.
	unfinishedWait = 2 * time.Second
	// recheckInterval is the pause between two looks at a page that gives no sign of when it will change.
	recheckInterval = 50 * time.Millisecond
)

// pageState is what a quiet page may still be waiting for, as the script's settle reports it.
type pageState string

const (
	stateLoading    pageState = "loading"
	stateTimer      pageState = "timer"
	stateUnfinished pageState = "unfinished"
	stateReady      pageState = "ready"
)

// navigate returns when the tab has begun to show the page at u.
func (v *visit) navigate(ctx context.Context, u weburl.URL) error {
	result, err := cdp.Call(ctx, v.tab.session, page.Navigate, page.NavigateParams{URL: u.String()})
	if err != nil || result.ErrorText == "" {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.failure != nil {
		return v.failure
	}
	return fmt.Errorf("the browser did not open the page: %s", result.ErrorText)
}

// waitReady returns when the page has nothing more to wait for, or when ctx ends.
func (v *visit) waitReady(ctx context.Context) error {
	state := stateLoading
	quietSince := time.Now()
	for {
		before, err := v.traffic.waitIdle(ctx)
		if err != nil {
			return err
		}
		state, err = v.settle(ctx, state == stateTimer)
		if err != nil {
			return err
		}
		after := v.traffic.state()
		if after != before {
			state, quietSince = stateLoading, time.Now()
			continue
		}
		switch state {
		case stateReady:
			return nil
		case stateTimer:
			continue
		case stateUnfinished:
			if after.longPolls == 0 && time.Since(quietSince) > unfinishedWait {
				return nil
			}
		}
		if err := retry.Sleep(ctx, recheckInterval); err != nil {
			return err
		}
	}
}

// settle waits for the page to be quiet. When it returns, traffic knows of every request that the page has made.
func (v *visit) settle(ctx context.Context, runTimer bool) (pageState, error) {
	state, err := callScript[pageState](ctx, v.tab, "settle", v.traffic.takeAnswered(), runTimer)
	if isPageReplaced(err) {
		return stateLoading, nil
	}
	if err != nil {
		return "", err
	}
	// The browser reports a request only after looking up its cookies. This look-up queues behind those.
	return state, v.cookies.save(ctx)
}

// isPageReplaced reports whether a call of the page script failed because the tab went on to another document. The
// browser reports no other fault of such a call as an error of the protocol.
func isPageReplaced(err error) bool {
	_, ok := errors.AsType[*cdproto.Error](err)
	return ok
}

// waitFor returns when selector matches something in the page, or when ctx ends.
func (v *visit) waitFor(ctx context.Context, selector string) error {
	for {
		found, err := callScript[bool](ctx, v.tab, "has", selector)
		if err != nil && !isPageReplaced(err) {
			return err
		}
		if found {
			return nil
		}
		if err := retry.Sleep(ctx, recheckInterval); err != nil {
			return err
		}
	}
}
