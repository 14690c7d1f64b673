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
	p.watcher.Go(func() { p.watchMemory(opts.tabMemory) })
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
