package render

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

var errTurnedOff = errors.New("rendering is off")

// remedy says why a page got no browser, and what would help.
func remedy(why error) string {
	switch {
	case errors.Is(why, errTurnedOff):
		return "`render` auto uses a browser"
	case errors.Is(why, browser.ErrRoot):
		return "as root, a browser has no sandbox and needs `render` auto"
	case errors.Is(why, browser.ErrNotInstalled):
		return "install chromium-headless-shell, or name Chromium, Chrome or Edge with `browser`"
	}
	return why.Error()
}

// notRendered returns the notice of a page that needs a browser and gets none.
func (s *step) notRendered(doc *part.Document, need need, why error) frontier.Notice {
	if need == foundNothing {
		return frontier.Notice{Topic: "nothing was found, but scripts were not run (" + remedy(why) + ")"}
	}
	p := s.policy
	// A list of downloads asks for the bytes as served. So does a user who turns rendering off for a saved site, or
	// by a rule for these pages.
	wantsContent := p.ReadsAsPage(doc.Roles) || need == asked
	if errors.Is(why, errTurnedOff) {
		savesOnly := p.Kind == configs.KindSite && !p.Markdown && !p.Mirror && len(p.Extract) == 0
		wantsContent = wantsContent && !p.RuleTurnsRenderingOff(doc.URL) && (!savesOnly || p.Render != configs.RenderNever)
	}
	topic := "content that needs JavaScript was not rendered (" + remedy(why) + ")"
	return frontier.Notice{Topic: topic, Shortfall: wantsContent}
}

// isWorthRetrying reports whether a copy needed rendering and did not get it, or not all of it. A page that only
// might have needed it is left alone until there is a browser.
func isWorthRetrying(stored *frontier.Copy, hasBrowser bool) bool {
	return slices.ContainsFunc(stored.Notices, func(notice frontier.Notice) bool {
		return notice.OutputID == OutputID && (notice.Shortfall || hasBrowser && stored.RenderedIn == 0)
	})
}

// failureOf returns the failure of a page that the browser could not render.
func failureOf(err error) cause.Failure {
	if errors.Is(err, browser.ErrTooLarge) {
		return cause.Fail(cause.TooLarge, err.Error())
	}
	return cause.Failure{Cause: cause.Render, Reason: err.Error(), Temporary: true}
}

// stillEmpty fails a page that is still empty after rendering, if it is known why.
func (s *step) stillEmpty(doc *part.Document, rendered *browser.Result) cause.Failure {
	namedByUser := doc.Roles.Has(frontier.Seed) && !s.policy.LocalSite.Serves(doc.URL)
	leadsOn := len(rendered.Links) > 0 && !namedByUser
	if rendered.FailedRequest == nil || leadsOn || !browser.IsShell(rendered.HTML) {
		return cause.Failure{}
	}
	return failureOf(fmt.Errorf("the page stayed empty without %w", rendered.FailedRequest))
}

// notFound fails a page that an application does not have, although its server answers every address with the same
// shell. It takes two signs: data that is named like the page is absent, and the page says so.
func notFound(page weburl.URL, rendered *browser.Result, absent []weburl.URL) cause.Failure {
	name := func(address string) string {
		address, _, _ = strings.Cut(address, "?")
		leaf := path.Base(address)
		return strings.TrimSuffix(leaf, path.Ext(leaf))
	}
	own := name(cmp.Or(page.Route(), page.Path()))
	i := slices.IndexFunc(absent, func(u weburl.URL) bool { return name(u.Path()) == own })
	if i < 0 || !regexp.MustCompile(`(?i)>[^<>]{0,20}(\b404\b|not found)[^<>]{0,20}<`).Match(rendered.HTML) {
		return cause.Failure{}
	}
	return cause.Fail(cause.HTTP(http.StatusNotFound), fmt.Sprintf("its data, %s, is not found", absent[i].WithoutQuery()))
}

// noticesOf says what a rendered page may lack. lostData is the first of its own site's requests to fail, or nil.
func noticesOf(page weburl.URL, rendered *browser.Result, lostData error) (notices []frontier.Notice) {
	isEmpty := len(rendered.Links) == 0 && browser.IsShell(rendered.HTML)
	slow := slices.IndexFunc(rendered.Unanswered, func(u weburl.URL) bool { return isEmpty || isSameSite(page, u) })
	switch {
	case rendered.TimedOut:
		notices = append(notices, frontier.Notice{
			Topic: "the page was taken before it was ready, at stages.render.timeout", Shortfall: true,
		})
	case rendered.ActionsLeft:
		notices = append(notices, frontier.Notice{
			Topic: fmt.Sprintf("more was left after %d scrolls and clicks or stages.render.timeout", browser.MaxActions),
		})
	case slow >= 0:
		notices = append(notices, frontier.Notice{
			Topic:  "a request for data had no answer within a third of stages.render.timeout",
			Detail: rendered.Unanswered[slow].String(), Shortfall: isEmpty,
		})
	case isEmpty && rendered.TriedWebSocket:
		notices = append(notices, frontier.Notice{
			Topic: "the page stayed empty without a WebSocket, which the browser may not open", Shortfall: true,
		})
	case isEmpty && rendered.Blank:
		notices = append(notices, frontier.Notice{Topic: "the page stayed empty in the browser", Shortfall: true})
	}
	if rendered.TextReplaced {
		notices = append(notices, frontier.Notice{
			Topic: "scrolling or clicking replaced some of the page's text, and only the last is kept",
		})
	}
	if lostData != nil {
		notices = append(notices, frontier.Notice{
			Topic: "the page was rendered without some of its data", Detail: lostData.Error(), Shortfall: true,
		})
	}
	return notices
}
