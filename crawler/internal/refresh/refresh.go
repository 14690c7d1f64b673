// Package refresh decides what became of the URLs that a later pass did not reach, and prunes what is gone.
package refresh

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/frontier"
)

// batchSize is how many entries change in one transaction.
const batchSize = 1024

func ended() []frontier.State {
	return []frontier.State{frontier.Done, frontier.Failed, frontier.Skipped, frontier.Redirected}
}

// MarkUnreached marks as skipped the URLs that no link reached in this pass, and as gone those
// of them that a refresh did not see. It leaves as they were those that a page which could
// not be read this time may well still lead to, and returns a note for the user if there are any.
func MarkUnreached(ctx context.Context, f *frontier.Frontier) (note string, err error) {
	job := f.Job()
	if job.Pass == 1 {
		return "", nil
	}
	s := sweeper{frontier: f, job: job, shelters: map[string]bool{}}
	if s.unread, err = s.findUnread(ctx); err != nil {
		return "", err
	}
	if err = s.sweep(ctx); s.keptAny && s.unread != "" {
		note = "URLs that no link reached are kept as they were, since " + s.unread + " could not be read and may lead to them"
	}
	return note, err
}

// findUnread returns a page that gave links before and has failed in this pass, or "". Only
// the first page to lead to a URL is on record, so such a page may lead to any.
func (s *sweeper) findUnread(ctx context.Context) (string, error) {
	for record, err := range s.frontier.Records(ctx, frontier.Failed) {
		if err != nil {
			return "", err
		}
		// A seed that is gone is likelier a site in disorder than one that has removed everything.
		had := &record.Result
		if record.Pass == s.job.Pass && had.Round > 0 && had.HasLinks && (had.Change != frontier.Gone || record.Roles.Has(frontier.Seed)) {
			return record.URL, nil
		}
	}
	return "", nil
}

func (s *sweeper) sweep(ctx context.Context) error {
	f := s.frontier
	var unlinked, kept []int64
	flush := func() error {
		defer func() { unlinked, kept = nil, nil }()
		if err := f.Update(ctx, kept, keep); err != nil {
			return err
		}
		return f.Update(ctx, unlinked, s.unlink)
	}
	for record, err := range f.Records(ctx, ended()...) {
		if err != nil {
			return err
		}
		if record.Pass == s.job.Pass || record.Host == "" {
			continue
		}
		sheltered, err := s.sheltered(ctx, record.ParentKey)
		setAside := record.State == frontier.Skipped && record.Result.Cause == ""
		worthKeeping := record.State != frontier.Skipped || setAside && record.Result.Round > 0
		if sheltered && worthKeeping {
			kept, s.keptAny = append(kept, record.ID), true
		} else if !sheltered || setAside {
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

type sweeper struct {
	frontier *frontier.Frontier
	job      frontier.Job
	shelters map[string]bool // the latest answers of sheltered
	unread   string
	keptAny  bool
}

// keep leaves an entry with the copy that it has, also if it was queued when the pass began.
func keep(e *frontier.Entry) {
	switch e.Result.Change = ""; {
	case e.State != frontier.Skipped:
	case e.Target != 0:
		e.State = frontier.Redirected
	default:
		e.State = frontier.Done
	}
}

func (s *sweeper) unlink(e *frontier.Entry) {
	if e.State != frontier.Skipped || e.Result.Cause == "" {
		e.Result.Cause, e.Result.Reason = cause.Unlinked, "no link leads to it any more"
	}
	e.State, e.Result.Change = frontier.Skipped, ""
	hasCopy := e.Target == 0 || len(pathsOf(e)) > 0 // a redirect may still have what it served before
	if hasCopy && e.Result.Round > 0 && e.Result.Round < s.job.Round {
		e.Result.Change = frontier.Gone
	}
}

// sheltered reports whether the nearest page that this pass reached, going up from
// parent, is one whose links are unknown.
func (s *sweeper) sheltered(ctx context.Context, parent string) (sheltered bool, err error) {
	if s.unread != "" {
		return true, nil
	}
	if len(s.shelters) > 65536 {
		clear(s.shelters)
	}
	var chain []string
	for parent != "" && !slices.Contains(chain, parent) {
		var known bool
		if sheltered, known = s.shelters[parent]; known {
			break
		}
		chain = append(chain, parent)
		record, found, err := s.frontier.Find(ctx, parent)
		if !found {
			return false, err
		}
		if parent = record.ParentKey; record.Pass == s.job.Pass {
			landing := record.Final
			sheltered = landing.State != frontier.Done && landing.Result.Change != frontier.Gone && !cause.Chosen(landing.Result.Cause)
			break
		}
	}
	for _, url := range chain {
		s.shelters[url] = sheltered
	}
	return sheltered, nil
}
