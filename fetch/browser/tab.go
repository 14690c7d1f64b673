package browser

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

const (
	windowWidth  = 1280
	windowHeight = 900

	// maxPagesPerTab bounds what a tab's process can accumulate.
	maxPagesPerTab = 50
	// resetTimeout is how long a finished page may take to stop its scripts before its tab is closed instead.
	resetTimeout = 5 * time.Second
)

// tab shows one page at a time.
type tab struct {
	process *process
	session *chromedp.Target
	// close closes the tab and waits for that.
	close context.CancelFunc
	// alive ends when the tab closes or crashes.
	alive       context.Context
	markCrashed context.CancelFunc
	// visit is the page in progress, or nil.
	visit atomic.Pointer[visit]
	pages int
}

func openTab(ctx context.Context, p *process) (*tab, error) {
	t := &tab{process: p}
	var tabCtx context.Context
	tabCtx, t.close = chromedp.NewContext(p.ctx,
		chromedp.WithExistingBrowserContext(p.profile),
		chromedp.WithRuntimeDisabled(),
		chromedp.WithListener(t.onEvent))
	t.alive, t.markCrashed = context.WithCancel(tabCtx)

	stop := context.AfterFunc(ctx, t.close)
	defer stop()
	if err := t.configure(tabCtx); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tab) configure(ctx context.Context) error {
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: pageScript()})
	if err != nil {
		return err
	}
	t.session = chromedp.FromContext(ctx).Target

	// chromedp turns on reports that nothing here reads, and that cost processor time for every element and request.
	for _, command := range []string{css.Disable.Method, dom.Disable.Method, log.Disable.Method, network.Disable.Method} {
		if err := t.session.Call(ctx, command, nil, nil); err != nil {
			return err
		}
	}
	_, err = cdp.Call(ctx, t.session, page.SetLifecycleEventsEnabled, page.SetLifecycleEventsEnabledParams{})
	if err != nil {
		return err
	}
	if _, err := cdp.Call(ctx, t.session, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{}); err != nil {
		return err
	}
	_, err = cdp.Call(ctx, t.session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: windowWidth, Height: windowHeight, ScreenWidth: windowWidth, ScreenHeight: windowHeight,
		DeviceScaleFactor: 1, Scale: t.process.scale, DontSetVisibleSize: new(t.process.scale < 1),
	})
	if err != nil {
		return err
	}
	_, err = cdp.Call(ctx, t.session, cdpfetch.Enable, cdpfetch.EnableParams{})
	return err
}

// onEvent sees the tab's events in order with the answers to commands. It must not wait for the browser.
func (t *tab) onEvent(event any) {
	switch event := event.(type) {
	case *cdpfetch.EventRequestPaused:
		v := t.visit.Load()
		if v == nil || !v.accept(event) {
			go t.refuse(event)
		}
	case *page.EventJavascriptDialogOpening:
		// A question is answered with no, unless it asks whether to leave the page.
		leave := event.Type == page.DialogTypeBeforeunload
		go send(t, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: leave})
	case *inspector.EventTargetCrashed:
		t.markCrashed()
	}
}

// refuse ends a request as if it had been cancelled. A refused navigation leaves the page as it is.
func (t *tab) refuse(event *cdpfetch.EventRequestPaused) {
	send(t, cdpfetch.FailRequest, cdpfetch.FailRequestParams{
		RequestID:   event.RequestID,
		ErrorReason: network.ErrorReasonAborted,
	})
}

// send runs a command whose failure means only that the page or the request is gone, and reports whether it worked.
func send[P, R any](t *tab, command cdp.Command[P, R], params P) bool {
	_, err := cdp.Call(t.alive, t.session, command, params)
	return err == nil
}

func (t *tab) isMainFrame(frame cdp.FrameID) bool { return string(frame) == string(t.session.TargetID) }

// reset stops the page's scripts, and reports whether the tab is fit for another page.
func (t *tab) reset() bool {
	t.pages++
	if t.pages >= maxPagesPerTab {
		return false
	}
	ctx, cancel := context.WithTimeout(t.alive, resetTimeout)
	defer cancel()
	stopped, err := callScript[bool](ctx, t, "stop")
	return err == nil && stopped
}
