// Package refresh settles a job after a later pass over it: what became of the URLs that
// the pass did not reach, of the files that it replaced, and of what is gone.
package refresh

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/frontier"
)

const (
	// batchSize is how many entries change in one transaction.
	batchSize = 1024
	// rememberedParents bounds the cache of [unreached.mayBeLinked].
	rememberedParents = 65536
)

func ended() []frontier.State {
	return []frontier.State{frontier.Done, frontier.Failed, frontier.Skipped, frontier.Redirected}
}

// MarkUnreached marks as skipped the URLs that no link reached in this pass, and as gone
// those of them that a refresh did not see. It leaves as they were those that a page which
// could not be read this time may well still lead to, and returns a warning if there are any.
func MarkUnreached(ctx context.Context, f *frontier.Frontier) (warning string, err error) {
	u := unreached{frontier: f, job: f.Job(), linksUnknown: map[string]bool{}}
	if u.job.Pass == 1 {
		return "", nil
	}
	u.unreadPage, err = u.findUnreadPage(ctx)
	if err != nil {
		return "", err
	}
	err = u.mark(ctx)
	if u.keptAny && u.unreadPage != "" {
		warning = "URLs that no link reached are kept as they were, since " + u.unreadPage +
			" could not be read and may lead to them"
	}
	return warning, err
}

type unreached struct {
	frontier *frontier.Frontier
	job      frontier.Job
	// linksUnknown holds the latest answers of mayBeLinked.
	linksUnknown map[string]bool
	unreadPage   string
	keptAny      bool
}

// findUnreadPage returns a page that gave links before and has failed in this pass, or "". Only
// the first page to lead to a URL is on record, so such a page may lead to any.
func (u *unreached) findUnreadPage(ctx context.Context) (string, error) {
	for record, err := range u.frontier.Records(ctx, frontier.Failed) {
		if err != nil {
			return "", err
		}
		result := &record.Result
		// A seed that is gone is more likely a broken site than one that has removed everything.
		stillThere := result.Change != frontier.Gone || record.Roles.Has(frontier.Seed)
		if record.Pass == u.job.Pass && result.Round > 0 && result.HasLinks && stillThere {
			return record.URL, nil
		}
	}
	return "", nil
}

func (u *unreached) mark(ctx context.Context) error {
	var unlinked, kept []int64
	flush := func() error {
		defer func() { unlinked, kept = nil, nil }()
		if err := u.frontier.Update(ctx, kept, keep); err != nil {
			return err
		}
		return u.frontier.Update(ctx, unlinked, u.unlink)
	}
	for record, err := range u.frontier.UnreachedRecords(ctx) {
		if err != nil {
			return err
		}
		if !slices.Contains(ended(), record.State) || record.Host == "" {
			continue
		}
		mayBeLinked, err := u.mayBeLinked(ctx, record.ParentKey)
		// One that was open when the pass began has been skipped with no cause.
		wasOpen := record.State == frontier.Skipped && record.Result.Cause == ""
		worthKeeping := record.State != frontier.Skipped || wasOpen && record.Result.Round > 0
		if mayBeLinked && worthKeeping {
			kept, u.keptAny = append(kept, record.ID), true
		} else if !mayBeLinked || wasOpen {
			unlinked = append(unlinked, record.ID)
		}
		if err == nil && len(kept)+len(unlinked) >= batchSize {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// keep leaves an entry with the copy that it has, also if it was queued when the pass began.
func keep(e *frontier.Entry) {
	e.Result.Change = ""
	switch {
	case e.State != frontier.Skipped:
	case e.Target != 0:
		e.State = frontier.Redirected
	default:
		e.State = frontier.Done
	}
}

func (u *unreached) unlink(e *frontier.Entry) {
	if e.State != frontier.Skipped || e.Result.Cause == "" {
		e.Result.Cause, e.Result.Reason = cause.Unlinked, "no link leads to it any more"
	}
	e.State, e.Result.Change = frontier.Skipped, ""
	hasCopy := e.Target == 0 || len(e.Result.Files()) > 0 // a redirect may still have what it served before
	if hasCopy && e.Result.Round > 0 && e.Result.Round < u.job.Round || e.Result.PrunedIn == u.job.Round {
		e.Result.Change = frontier.Gone
	}
}

// mayBeLinked reports whether the nearest page that this pass reached, going up from
// parent, is one whose links are unknown.
func (u *unreached) mayBeLinked(ctx context.Context, parent string) (unknown bool, err error) {
	if u.unreadPage != "" {
		return true, nil
	}
	if len(u.linksUnknown) > rememberedParents {
		clear(u.linksUnknown)
	}
	var chain []string
	for parent != "" && !slices.Contains(chain, parent) {
		if answer, remembered := u.linksUnknown[parent]; remembered {
			unknown = answer
			break
		}
		chain = append(chain, parent)
		record, found, err := u.frontier.Find(ctx, parent)
		if !found {
			return false, err
		}
		if record.Pass == u.job.Pass {
			final := record.Final
			unknown = final.State != frontier.Done && final.Result.Change != frontier.Gone && !cause.Chosen(final.Result.Cause)
			break
		}
		parent = record.ParentKey
	}
	for _, key := range chain {
		u.linksUnknown[key] = unknown
	}
	return unknown, nil
}
