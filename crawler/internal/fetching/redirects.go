package fetching

import (
	"context"
	"fmt"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// MaxRedirects is how many redirects in a row are followed, as in browsers.
const MaxRedirects = 20

// redirected returns where the unit itself must go next. If that is the zero URL, the
// unit has ended: the target is not to be fetched, or is now a URL of the crawl.
func (f *Fetcher) redirected(ctx context.Context, u *work.Unit, to weburl.URL) (weburl.URL, error) {
	earlier := u.Hops
	if u.Roles.Has(frontier.Feed) && !u.Roles.Has(frontier.Seed) { // its hops count the feeds before it too
		earlier = max(earlier-policy.MaxFeedHops, 0)
	}
	if earlier+u.Fetch.Redirects >= MaxRedirects {
		f.giveUp(u, dispatch.Refusal{State: frontier.Failed, Cause: cause.Redirects, Reason: fmt.Sprintf("more than %d redirects", MaxRedirects)})
		return weburl.URL{}, nil
	}
	var bar policy.SkipReason
	if f.Policy.Carries(&u.Entry) {
		bar = f.Policy.Excluded(to, false)
	} else {
		link := f.Policy.Redirect(&u.Entry, f.Policy.Clean(to))
		if bar = (policy.SkipReason{Cause: link.Cause, Reason: link.Reason}); bar.Cause == "" {
			if handed, err := f.handOver(ctx, u, link); handed || err != nil {
				return weburl.URL{}, err
			}
		}
	}
	if bar.Cause != "" {
		u.End(frontier.Skipped, bar.Cause, "redirects to "+to.String()+": "+bar.Reason)
		if u.Prior.Round == 0 {
			u.Result.FinalURL = to.String()
		}
		return weburl.URL{}, nil
	}
	u.Fetch.Redirects++
	return to, nil
}

// handOver ends the unit as a redirect to link, unless that leads back to it.
func (f *Fetcher) handOver(ctx context.Context, u *work.Unit, link frontier.Link) (bool, error) {
	target, err := f.Frontier.Redirect(ctx, u.ID, link)
	if target == 0 {
		return false, err
	}
	u.End(frontier.Redirected, "", "")
	// What it served before it began to redirect stays until it is pruned, but its items go.
	u.Target, u.Extracted = target, u.Prior.Round > 0
	u.Result.Copy = frontier.Copy{
		FinalURL: link.URL, Round: f.Policy.Round, HasLinks: true,
		ContentType: u.Prior.ContentType, Bytes: u.Prior.Bytes, SHA256: u.Prior.SHA256, Path: u.Prior.Path, Outputs: u.Prior.Outputs,
	}
	if u.Prior.Path != "" || len(u.Prior.Outputs) > 0 {
		u.Result.Change = frontier.Gone
	}
	return true, err
}
