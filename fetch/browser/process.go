package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// process is one running browser. It is driven over a pipe, and exits by itself when the pipe closes, so it does not
// outlive a program that is killed.
type process struct {
	ctx     context.Context // chromedp's, which ends when the process does
	kill    context.CancelFunc
	session *chromedp.Browser
	// profile is a private browsing session, so that no cookie or token of a page is written to disk.
	profile cdp.BrowserContextID
	dir     string
	scale   float64
	watcher sync.WaitGroup
}

func startProcess(opts Options) (*process, error) {
	if err := Check(opts); err != nil {
		return nil, err
	}
	path, err := Find(opts.Path)
	if err != nil {
		return nil, err
	}
	dir, err := emptyDir(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("making the browser's folder: %w", err)
	}

	allocator, kill := chromedp.NewExecAllocator(context.Background(),
		chromedp.ExecPath(path),
		chromedp.UserDataDir(dir),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) {
			cmd.Args = slices.DeleteFunc(cmd.Args, func(arg string) bool { return arg == "about:blank" })
			cmd.Args = append(cmd.Args, switches(opts)...)
			useOwnProcessGroup(cmd)
		}))
	discard := func(string, ...any) {}
	ctx, _ := chromedp.NewContext(allocator, chromedp.WithLogf(discard)) // kill ends it
	p := &process{ctx: ctx, kill: kill, dir: dir, scale: drawingScale(opts)}
	if err := p.connect(); err != nil {
		p.stop()
		return nil, fmt.Errorf("%s did not start: %s", path, summarize(err))
	}
	p.watcher.Go(p.watchMemory)
	return p, nil
}

func (p *process) connect() error {
	created, err := chromedp.CallBrowser(p.ctx, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	if err != nil {
		return err
	}
	p.session, p.profile = chromedp.FromContext(p.ctx).Browser, created.BrowserContextID
	_, err = cdp.Call(p.ctx, p.session, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:         browser.SetDownloadBehaviorBehaviorDeny,
		BrowserContextID: p.profile,
	})
	return err
}

func (p *process) alive() bool { return p.ctx.Err() == nil }

func (p *process) stop() {
	p.kill()
	p.watcher.Wait()
	os.RemoveAll(p.dir) // what cannot be removed now is removed at the next start
}

func emptyDir(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "crawl-browser-")
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// summarize shortens an error that holds all that the browser printed to the start of it, on one line.
func summarize(err error) string {
	const maxLength = 500
	text := strings.Join(strings.Fields(err.Error()), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxLength)], "")
}

// drawingScale returns the size at which pages are drawn. Their layout is the same at any size, and without
// screenshots nobody looks at the pixels.
func drawingScale(opts Options) float64 {
	if opts.Pictures {
		return 1
	}
	return 0.1
}

// switches returns the browser's command line.
func switches(opts Options) []string {
	args := []string{
		"--headless", "--no-startup-window", "--no-first-run", "--hide-scrollbars", "--mute-audio",
		fmt.Sprintf("--window-size=%.0f,%.0f", windowWidth*drawingScale(opts), windowHeight*drawingScale(opts)),

		// No network. The proxy takes all that is not intercepted, loopback too, and its own name does not resolve.
		"--proxy-server=http://proxy.invalid:9",
		"--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic", "--no-pings", "--block-new-web-contents",

		// Nothing of the user's desktop, and no work of the browser's own.
		"--disable-background-networking", "--disable-component-update", "--disable-default-apps",
		"--disable-extensions", "--disable-sync", "--disable-breakpad", "--deny-permission-prompts",
		"--password-store=basic", "--use-mock-keychain", "--disable-gpu", "--disable-dev-shm-usage",

		// Every tab runs at full speed.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding", "--disable-ipc-flooding-protection", "--disable-hang-monitor",

		// A page is gone before the optimizing compilers have earned back their time.
		fmt.Sprintf("--js-flags=--max-optimized-bytecode-size=0 --max-old-space-size=%d", maxScriptHeap>>20),
		"--disable-features=" + strings.Join([]string{
			// These would discard or duplicate what a tab can use again for its next page.
			"BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance",
			"SpareRendererForSitePerProcess",
			// This would put several tabs in one process, where one page's crash is that of all.
			"ProcessPerSiteUpToMainFrameThreshold",
			// These use the local network or Google's servers.
			"WebRtcHideLocalIpsWithMdns", "MediaRouter", "Translate", "OptimizationHints",
		}, ","),
	}
	if !opts.Pictures {
		// Refusing the requests instead would make pages swap in their "broken picture" placeholders.
		args = append(args, "--blink-settings=imagesEnabled=false", "--disable-remote-fonts")
	}
	return args
}
