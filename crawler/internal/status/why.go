package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/local"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// longestChain bounds the pages that a history traces back through.
const longestChain = 100

// ErrUnknownURL reports a URL that a job has never come across.
var ErrUnknownURL = errors.New("the job has not come across this URL")

// URLHistory is what a job knows of one URL.
type URLHistory struct {
	// Line is as in the manifest, but for a URL that has not ended: its Status is then
	// "pending", and its Reason says what it waits for.
	manifest.Line
	// Chain holds the URLs that led to it, from a seed or, if Cut is set, from a hundred steps back.
	Chain []Hop `json:"chain"`
	Cut   bool  `json:"cut,omitempty"`
	// Via is how the last of them led to it.
	Via Via `json:"via"`
	// FailedAttempts holds the latest attempts that did not succeed.
	FailedAttempts []frontier.FailedAttempt `json:"setbacks,omitempty"`
	// Notices are what the steps had to say of it.
	Notices []frontier.Notice `json:"notices,omitempty"`
}

// Hop is one URL on the way to another, with how it was itself reached.
type Hop struct {
	URL string `json:"url"`
	Via Via    `json:"via"`
}

// Via is how a URL was reached.
type Via string

// The ways.
const (
	ViaSeed     Via = "seed"
	ViaLink     Via = "link"
	ViaAsset    Via = "asset"
	ViaRedirect Via = "redirect"
	ViaSitemap  Via = "sitemap"
)

// spellings returns the names that a job may have for what the user typed, the likeliest first.
func spellings(p *policy.Policy, typed string) (names []string) {
	forms := []string{typed}
	if !strings.Contains(typed, "://") {
		forms = []string{"https://" + typed, "http://" + typed}
	}
	for _, form := range forms {
		if u, err := weburl.Parse(form); err == nil {
			names = append(names, u.WithRoute(form).String(), u.String(), p.Clean(u).String())
		}
	}
	if file, err := local.Resolve(typed); err == nil {
		names = append(names, local.URL(file).String())
	}
	if !strings.ContainsRune(typed, 0) {
		names = append(names, strings.ToValidUTF8(typed, "\uFFFD")) // a line of a list that was no URL
	}
	return names
}

func unknown(p *policy.Policy, typed string) error {
	more := "it is no seed, and no page that was read leads to it"
	if u, err := weburl.Parse(typed); err == nil {
		if skip := p.Excluded(u, false); !skip.IsZero() {
			more += "; it would be skipped: " + skip.Reason
		}
	}
	return fmt.Errorf("%w: %s", ErrUnknownURL, more)
}

func historyOf(
	ctx context.Context, p *policy.Policy, f *frontier.Frontier, record frontier.Record,
) (URLHistory, error) {
	history := URLHistory{Via: viaOf(record.Entry), Chain: []Hop{}}
	var ended bool
	history.Line, ended = LineOf(p, record)
	if !ended {
		history.Status, history.Cause, history.Attempts = "pending", "", record.Final.Fetch.Attempts
		switch record.Final.State {
		case frontier.Taken:
			history.Reason = "next in line, or in flight"
		case frontier.Waiting:
			history.Reason = "waiting to be tried again"
		case frontier.Skipped:
			history.Reason = "not yet reached again in this pass"
		default:
			history.Reason = "queued for " + record.Final.Host
		}
	}
	history.FailedAttempts, history.Notices = record.Final.Fetch.Failures, record.Final.Result.Notices
	// Parents can form a cycle, if a later pass reached the pages in another order.
	seen := map[string]bool{record.Key(): true}
	for record.ParentKey != "" && !seen[record.ParentKey] {
		history.Cut = len(history.Chain) == longestChain
		if history.Cut {
			break
		}
		parent, found, err := f.Find(ctx, record.ParentKey)
		if !found {
			return history, err
		}
		history.Chain = append(history.Chain, Hop{parent.URL, viaOf(parent.Entry)})
		seen[parent.Key()] = true
		record = parent
	}
	slices.Reverse(history.Chain)
	return history, nil
}

func viaOf(e *frontier.Entry) Via {
	switch {
	case e.Hops > 0:
		return ViaRedirect
	case e.Roles.Has(frontier.Feed) && !e.Roles.Has(frontier.Seed):
		return ViaSitemap
	case e.Parent == 0:
		return ViaSeed
	case e.Roles.Has(frontier.Asset) && !e.Roles.Has(frontier.Page):
		return ViaAsset
	}
	return ViaLink
}

// Why returns the history of a URL, which may lack its scheme. If the job does not know it,
// the error wraps [ErrUnknownURL].
func Why(ctx context.Context, p *policy.Policy, f *frontier.Frontier, url string) (URLHistory, error) {
	record, err := Find(ctx, p, f, url)
	if err != nil {
		return URLHistory{}, err
	}
	return historyOf(ctx, p, f, record)
}

// Find returns the record of a URL as a user has typed it.
func Find(ctx context.Context, p *policy.Policy, f *frontier.Frontier, url string) (frontier.Record, error) {
	for _, spelling := range spellings(p, url) {
		if record, found, err := f.Find(ctx, spelling); found || err != nil {
			return record, err
		}
	}
	return frontier.Record{}, unknown(p, url)
}
