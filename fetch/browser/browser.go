// Package browser runs a page's scripts in Chromium and returns the page that results. It is a part of the crawler,
// and not meant for import by other programs.
//
// The browser has no network of its own. Each request of a page is paused and answered by a [Fetcher]. What cannot be
// paused, such as a WebSocket, a preconnect or WebRTC, meets a proxy that does not exist and a resolver that knows
// no name.
//
// A page is ready when no request is open, its document has stopped changing, and no short timer is pending. Short
// timers are run early instead of being waited for. Repeated requests and long polls do not count as open.
// scripts/ready.js holds the page's half of this, and ready.go the other.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// The errors that fail one page.
var (
	ErrCrashed  = errors.New("the page crashed the browser's tab or used too much memory")
	ErrHung     = errors.New("the page's scripts did not let the browser answer")
	ErrTooLarge = errors.New("the rendered page is larger than limits.max_page_size")
)

// StartError says why there is no browser. It is the same for every page.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Jar holds the cookies that the [Fetcher] sends. A [*fetch.Client] is one.
type Jar interface {
	Cookies(u weburl.URL) []fetch.Cookie
	SetCookies(u weburl.URL, cookies []fetch.Cookie)
}

// Options configures a [Browser].
type Options struct {
	// Path is the program to run. By default an installed browser is looked for, the headless shell first.
	Path string
	// Dir is the folder for the browser's own files. It is emptied at the start and removed by Close. By default it
	// is a temporary folder.
	Dir string
	// AllowRoot lets the browser start under the root user, where it has no sandbox.
	AllowRoot bool
	// Pictures loads pictures and fonts, which only a screenshot needs.
	Pictures bool
	// MaxPageSize bounds a rendered page, in bytes. Default none.
	MaxPageSize int64
	// Jar receives the cookies that scripts set, and supplies those that they read. It is required.
	Jar Jar

	// These replace maxScriptHeap and maxTabMemory, so that a test can reach them quickly.
	scriptHeap, tabMemory int64
}

// Browser renders pages, each in a tab of its own, as many at once as it is asked to. It starts its process for the
// first page, and again if the process dies. It is safe for concurrent use.
type Browser struct {
	opts   Options
	assets *assetCache

	mu       sync.Mutex
	process  *process // nil before the first page
	startErr error
	idle     []*tab
}

// New returns a browser that has not started yet. The caller closes it.
func New(opts Options) *Browser {
	opts.scriptHeap = cmp.Or(opts.scriptHeap, maxScriptHeap)
	opts.tabMemory = cmp.Or(opts.tabMemory, maxTabMemory)
	return &Browser{opts: opts, assets: newAssetCache()}
}

// Close ends the browser's processes, and with them any page in progress.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.startErr = &StartError{errors.New("the browser is closed")}
	b.stop()
}

// ensureRunning needs b.mu to be held.
func (b *Browser) ensureRunning() error {
	if b.startErr != nil {
		return b.startErr
	}
	if b.process != nil && b.process.alive() {
		return nil
	}
	b.stop()
	p, err := startProcess(b.opts)
	if err != nil {
		b.startErr = &StartError{err}
		return b.startErr
	}
	b.process = p
	return nil
}

// stop needs b.mu to be held.
func (b *Browser) stop() {
	if b.process != nil {
		b.process.stop()
	}
	b.process, b.idle = nil, nil
}

// takeTab returns an idle tab, or opens one.
func (b *Browser) takeTab(ctx context.Context) (*tab, error) {
	p, t, err := b.takeIdleTab()
	if t != nil || err != nil {
		return t, err
	}
	t, err = openTab(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	return t, nil
}

// takeIdleTab returns the running process and one of its idle tabs, or a nil tab if it has none.
func (b *Browser) takeIdleTab() (*process, *tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.ensureRunning(); err != nil {
		return nil, nil, err
	}
	for len(b.idle) > 0 {
		t := b.idle[len(b.idle)-1]
		b.idle = b.idle[:len(b.idle)-1]
		if t.alive.Err() == nil {
			return b.process, t, nil
		}
	}
	return b.process, nil, nil
}

// releaseTab keeps a tab for the next page, since a used tab has the site's scripts compiled already.
func (b *Browser) releaseTab(t *tab) {
	if !t.reset() {
		t.close()
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, t)
}
