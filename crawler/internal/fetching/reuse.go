package fetching

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Reuse decides whether a URL can do without a request to its host. Both the dispatcher and
// the fetch stage call it, so it depends on neither.
type Reuse struct {
	Policy *policy.Policy
	// Steps holds those of all stages.
	Steps         task.Steps
	LocalFetchers []part.LocalFetcher
}

// NeedsNoTurn reports whether an entry can be handled without waiting for its host.
func (r *Reuse) NeedsNoTurn(ctx context.Context, e *frontier.Entry) bool {
	return !r.excluded(e).IsZero() || r.servedLocally(weburl.Trusted(cmp.Or(e.Fetch.NextURL, e.URL))) ||
		r.copyIsCurrent(ctx, e)
}

// excluded applies the user's patterns to a seed, which may have been queued before they were given. Any
// other URL may have been queued before it was known to be unsafe.
func (r *Reuse) excluded(e *frontier.Entry) cause.Failure {
	if !e.Roles.Has(frontier.Seed) {
		return r.Policy.Unsafe(weburl.Trusted(e.URL))
	}
	return r.Policy.Excluded(weburl.Trusted(e.URL), true)
}

func (r *Reuse) servedLocally(u weburl.URL) bool {
	return slices.ContainsFunc(r.LocalFetchers, func(f part.LocalFetcher) bool { return f.Serves(u) })
}

// copyIsCurrent reports whether the server has sent or confirmed the entry's copy in this
// round, and the copy will do for all that is wanted now.
func (r *Reuse) copyIsCurrent(ctx context.Context, e *frontier.Entry) bool {
	if e.Result.Round != r.Policy.Round || e.Fetch.Attempts > 0 {
		return false
	}
	if e.Options.ETag != "" && e.Options.ETag != e.Result.ETag { // a local file that has changed
		return false
	}
	if e.Target != 0 {
		return !r.Policy.FollowsRedirects(e)
	}
	return r.storedNeed(ctx, e) != task.NeedResponse
}

// storedNeed returns what an entry's copy would need if it were known to be current. It is NeedBody only if the saved
// file can supply that.
func (r *Reuse) storedNeed(ctx context.Context, e *frontier.Entry) task.Need {
	need := r.need(ctx, task.New(e, r.Policy))
	if need != task.NeedBody {
		return need
	}
	if original, ok := e.Result.Output(frontier.OriginalID); ok && task.Intact(ctx, r.Steps.Store, original) {
		return task.NeedBody
	}
	return task.NeedResponse
}

// need returns what it takes to make all that is wanted of a task from its stored copy.
func (r *Reuse) need(ctx context.Context, t *task.Task) task.Need {
	stored := &t.Result.Copy
	t.Final = weburl.Trusted(cmp.Or(stored.FinalURL, t.URL))
	need := r.Steps.Need(ctx, t.Document())
	reading := r.Policy.Reading(t.Roles, stored.ContentType)
	readDifferently := reading == policy.AsPage && stored.Recipe != r.Policy.PageRecipe()
	linksOnlyInBody := reading != policy.Unread && stored.HasLinks && !stored.LinksSaved && !r.mayCarry(t)
	// A checksum is held against the saved file, where there is one.
	unverified := t.Options.Checksum != "" && (stored.Path != "" || t.Options.Checksum != stored.SHA256)
	if readDifferently || linksOnlyInBody || unverified {
		return max(need, task.NeedBody)
	}
	return need
}

// mayCarry reports whether an unchanged page's links need not be read now. They must be at hand in case they are read
// after all. And a list of seeds may have signed the job in since the pass began, so that their texts are needed.
func (r *Reuse) mayCarry(t *task.Task) bool {
	atHand := t.Result.LinksSaved || t.Result.Path != ""
	return t.Fetch.MayCarry && atHand && !t.Roles.Has(frontier.Feed) && !r.Policy.AvoidsUnsafe()
}

// reuse goes on with the copy that the job has, in place of an answer. If complete is set, the copy has just been found
// to need nothing.
func (s *Stage) reuse(ctx context.Context, t *task.Task, complete bool) error {
	if t.Target != 0 {
		next, err := s.redirected(ctx, t, weburl.Trusted(t.Previous.FinalURL))
		if !next.IsZero() {
			refetch(t)
		}
		return err
	}
	current := t.Previous
	current.Round = s.Policy.Round
	s.adopt(t, current, true)
	need := task.NeedNothing
	if !complete {
		need = s.need(ctx, t)
	}
	if need == task.NeedNothing {
		mustReplay := t.Result.LinksSaved && !s.mayCarry(t)
		t.Result.LinksCarried = t.Fetch.MayCarry && t.Result.HasLinks && !mustReplay
		return nil
	}
	if need == task.NeedBody && s.openOriginal(ctx, t) {
		return s.verify(t)
	}
	refetch(t)
	return nil
}

// openOriginal gives the task its saved file as a body, unless that is gone or no longer as it was served.
func (s *Stage) openOriginal(ctx context.Context, t *task.Task) bool {
	if t.Previous.Path == "" {
		return false
	}
	path, release, err := s.Steps.Store.Local(ctx, t.Previous.Path)
	if err != nil {
		return false
	}
	body, err := s.Client.Replay(path)
	t.SetBody(body, release)
	return err == nil && hex.EncodeToString(body.SHA256[:]) == t.Previous.SHA256
}

// refetch queues the task for a plain request, since its copy will not do after all.
func refetch(t *task.Task) {
	t.Previous.Round, t.Previous.SHA256, t.Target, t.Fetch.Redirects = 0, "", 0, 0
	requeue(t, t.Requested)
}
