package browser

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/headlessexperimental"
)

const frameInterval = 16 * time.Millisecond

// drawsOnRequest reports whether the browser at path is to draw a frame only when it is asked to. Most of the frames
// of a page that is loading are of no use, and they cost a third of its processor time. Only the headless shell can
// leave them out.
func drawsOnRequest(path string, opts Options) bool {
	return !opts.Pictures && runtime.GOOS == "linux" && strings.Contains(filepath.Base(path), "headless")
}

// drawFrames has the tab draw frames until stop is called, for the scripts that wait for one.
func (t *tab) drawFrames(ctx context.Context) (stop func()) {
	if !t.process.drawsOnRequest {
		return func() {}
	}
	wanted, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			// A frame that is begun must be waited for, since the browser refuses another until it has ended.
			_, err := cdp.Call(ctx, t.session, headlessexperimental.BeginFrame,
				headlessexperimental.BeginFrameParams{NoDisplayUpdates: new(true)})
			if err != nil {
				t.unfit = true
				return
			}
			if sleep(wanted, frameInterval) != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
