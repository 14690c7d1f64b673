package fetching

import (
	"cmp"
	"context"
	"fmt"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// redirected returns where the task itself must go next. If that is the zero URL, the
// task has ended: the target is not to be fetched, or is now a URL of the crawl.
func (s *Stage) redirected(ctx context.Context, t *task.Task, to weburl.URL) (weburl.URL, error) {
	earlier := t.Hops
	if t.Roles.Has(frontier.Feed) && !t.Roles.Has(frontier.Seed) { // its hops count the feeds before it too
		earlier = max(earlier-policy.MaxFeedHops, 0)
	}
	if earlier+t.Fetch.Redirects >= policy.MaxRedirects {
		s.failAttempt(t, cause.Fail(cause.Redirects, fmt.Sprintf("more than %d redirects", policy.MaxRedirects)))
		return weburl.URL{}, nil
	}
	t.RedirectsTo = to
	var skip cause.Failure
	if t.FollowsRedirects {
		skip = cmp.Or(s.Policy.Excluded(to, false), s.Policy.Unsafe(to))
	} else {
		link := s.Policy.Redirect(&t.Entry, s.Policy.Clean(to))
		skip = cause.Skip(link.Cause, link.Reason)
		if skip.IsZero() {
			if handed, err := s.handOver(ctx, t, link); handed || err != nil {
				return weburl.URL{}, err
			}
		}
	}
	if !skip.IsZero() {
		t.Fail(cause.Skip(skip.Cause, "redirects to "+to.String()+": "+skip.Reason))
		if t.Previous.Round == 0 {
			t.Result.FinalURL = to.String()
		}
		return weburl.URL{}, nil
	}
	t.Fetch.Redirects++
	t.RedirectsTo = weburl.URL{}
	return to, nil
}

// handOver ends the task as a redirect to link, unless that leads back to it.
func (s *Stage) handOver(ctx context.Context, t *task.Task, link frontier.Link) (bool, error) {
	target, err := s.Frontier.Redirect(ctx, t.ID, link)
	if target == 0 {
		return false, err
	}
	t.Abandon(frontier.Redirected)
	// What it served before it began to redirect stays until it is pruned, but its items go.
	old := &t.Previous
	t.Target, t.ReplaceItems = target, old.Items != ""
	t.Result.Copy = frontier.Copy{
		FinalURL: link.URL, Round: s.Policy.Round, HasLinks: true,
		ContentType: old.ContentType, Bytes: old.Bytes, SHA256: old.SHA256, Path: old.Path, Outputs: old.Outputs,
	}
	if len(old.Files()) > 0 {
		t.Result.Change = frontier.Gone
	}
	return true, err
}
