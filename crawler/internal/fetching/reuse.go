package fetching

import (
	"cmp"
	"context"
	"encoding/hex"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// bar applies the user's patterns to a seed, which may have been queued before they were given.
func (f *Fetcher) bar(e *frontier.Entry) policy.SkipReason {
	if !e.Roles.Has(frontier.Seed) {
		return policy.SkipReason{}
	}
	return f.Policy.Excluded(weburl.Trusted(e.URL), true)
}

// Local reports whether an entry needs no request: it is barred, or the server has
// vouched for its copy in this round and the copy serves for all that is wanted now.
func (f *Fetcher) Local(ctx context.Context, e *frontier.Entry) bool {
	if f.bar(e).Cause != "" {
		return true
	}
	if e.Result.Round != f.Policy.Round || e.Fetch.Attempts > 0 {
		return false
	}
	if e.Target != 0 {
		return !f.Policy.Carries(e)
	}
	return f.reusable(ctx, e)
}

// reusable reports whether e's copy would serve if it were known to be current.
func (f *Fetcher) reusable(ctx context.Context, e *frontier.Entry) bool {
	had := &e.Result.Copy
	if f.Policy.WARC && !had.Archived {
		return false
	}
	if original, ok := policy.Made(had, policy.OriginalSlot); ok {
		return policy.Holds(ctx, f.Store, original)
	}
	return !f.needsBody(ctx, work.New(e))
}

// needsBody reports whether anything is wanted of the unit that its copy does not yet hold.
func (f *Fetcher) needsBody(ctx context.Context, u *work.Unit) bool {
	p, had := f.Policy, &u.Result.Copy
	u.Final = weburl.Trusted(cmp.Or(had.FinalURL, u.Entry.URL))
	switch reading := p.Reading(u.Roles, had.ContentType); {
	case reading == policy.AsPage && had.Recipe != p.PageRecipe(), reading != policy.Unread && had.HasLinks && !had.LinksSaved:
		return true
	case u.Options.Checksum != "" && u.Options.Checksum != had.SHA256:
		return true
	}
	wants := p.Wants(&u.Entry, u.Subject(p), had.ContentType, had.SourceWidth > 0 || p.MayBeImage(had.ContentType))
	return len(p.Missing(ctx, f.Store, wants, had)) > 0
}

// reuse carries on with the copy that the job has, in place of an answer.
func (f *Fetcher) reuse(ctx context.Context, u *work.Unit) error {
	if u.Target != 0 {
		next, err := f.redirected(ctx, u, weburl.Trusted(u.Prior.FinalURL))
		if !next.IsZero() {
			f.refetch(u)
		}
		return err
	}
	current := u.Prior
	current.Round = f.Policy.Round
	f.adopt(u, current, true)
	if !f.needsBody(ctx, u) {
		return nil
	}
	if f.openOriginal(ctx, u) {
		return f.verify(u)
	}
	f.refetch(u)
	return nil
}

// openOriginal gives the unit its saved file as a body, unless that is gone or no
// longer as it was served.
func (f *Fetcher) openOriginal(ctx context.Context, u *work.Unit) bool {
	if u.Prior.Path == "" {
		return false
	}
	path, release, err := f.Store.Local(ctx, u.Prior.Path)
	if err != nil {
		return false
	}
	body, err := f.Client.Replay(path)
	u.SetBody(body, release)
	return err == nil && hex.EncodeToString(body.SHA256[:]) == u.Prior.SHA256
}

// refetch queues the unit for a plain request, since its copy does not serve after all.
func (f *Fetcher) refetch(u *work.Unit) {
	u.Prior.Round, u.Prior.SHA256, u.Target, u.Fetch.Redirects = 0, "", 0, 0
	f.requeue(u, u.URL)
}
