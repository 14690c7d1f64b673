package crawler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// longestChain bounds the pages that a story traces back through.
const longestChain = 100

// ErrUnknownURL reports a URL that a job has never come across.
var ErrUnknownURL = errors.New("the job has not come across this URL")

// Story is what a job knows of one URL.
type Story struct {
	// Line is as in the manifest, but for a URL that has not ended: its Status is then
	// "pending", and its Reason says what it waits for.
	manifest.Line
	// Chain holds the URLs that led to it, from a seed or, if Cut is set, from a hundred steps back.
	Chain []Lead `json:"chain"`
	Cut   bool   `json:"cut,omitempty"`
	// Via is how the last of them led to it.
	Via Via `json:"via"`
	// Setbacks holds the latest attempts that did not succeed.
	Setbacks []Setback `json:"setbacks,omitempty"`
}

// Lead is one URL on the way to another, with how it was itself reached.
type Lead struct {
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

// Setback is one attempt that did not succeed.
type Setback struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// Why returns the story of a URL in a job, running or not. The URL may lack its scheme.
// If the job does not know it, the error wraps [ErrUnknownURL].
func Why(ctx context.Context, where *configs.Profile, url string) (story Story, err error) {
	err = withStoredJob(ctx, where, reading, func(j *Job, s *state) error {
		for _, spelling := range j.spellings(url) {
			record, found, err := s.frontier.Find(ctx, spelling)
			if found {
				story, err = j.storyOf(ctx, s.frontier, record)
			}
			if found || err != nil {
				return err
			}
		}
		return j.unknown(url)
	})
	return story, err
}

// spellings returns the names that a job may have for what the user typed, the likeliest first.
func (j *Job) spellings(typed string) (names []string) {
	forms := []string{typed}
	if !strings.Contains(typed, "://") {
		forms = []string{"https://" + typed, "http://" + typed}
	}
	for _, form := range forms {
		if u, err := weburl.Parse(form); err == nil {
			names = append(names, u.String(), j.policy.Clean(u).String())
		}
	}
	if !strings.ContainsRune(typed, 0) {
		names = append(names, strings.ToValidUTF8(typed, "\uFFFD")) // a line of a list that was no URL
	}
	return names
}

// unknownURL is ErrUnknownURL with what else can be said.
type unknownURL struct{ more string }

func (e unknownURL) Error() string { return ErrUnknownURL.Error() + ": " + e.more }
func (e unknownURL) Unwrap() error { return ErrUnknownURL }

func (j *Job) unknown(typed string) error {
	more := "it is no seed, and no page that was read leads to it"
	if u, err := weburl.Parse(typed); err == nil && j.policy.Excluded(u, false).Reason != "" {
		more += "; it would be skipped: " + j.policy.Excluded(u, false).Reason
	}
	return unknownURL{more}
}

func (j *Job) storyOf(ctx context.Context, f *frontier.Frontier, record frontier.Record) (Story, error) {
	story := Story{Via: viaOf(record.Entry), Chain: []Lead{}}
	var ended bool
	if story.Line, ended = j.lineOf(record); !ended {
		story.Status, story.Cause, story.Attempts = "pending", "", record.Final.Fetch.Attempts
		switch record.Final.State {
		case frontier.Taken:
			story.Reason = "next in line, or in flight"
		case frontier.Waiting:
			story.Reason = "waiting to be tried again"
		case frontier.Skipped:
			story.Reason = "not yet reached again in this pass"
		default:
			story.Reason = "queued for " + record.Final.Host
		}
	}
	for _, setback := range record.Final.Fetch.Failures {
		story.Setbacks = append(story.Setbacks, Setback(setback))
	}
	// Parents can form a ring, once a later pass has come another way.
	for seen := map[string]bool{record.URL: true}; record.ParentURL != "" && !seen[record.ParentURL]; seen[record.URL] = true {
		if story.Cut = len(story.Chain) == longestChain; story.Cut {
			break
		}
		parent, found, err := f.Find(ctx, record.ParentURL)
		if !found {
			return story, err
		}
		record, story.Chain = parent, append(story.Chain, Lead{parent.URL, viaOf(parent.Entry)})
	}
	slices.Reverse(story.Chain)
	return story, nil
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
