package crawler

import (
	"context"
	"errors"
	"os"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Trial is what a profile makes of one page.
type Trial struct {
	// Result is the page's, after any redirects, with its items.
	Result
	// Links holds the URLs that the page refers to, in its order.
	Links []TrialLink
	// Warnings tells of values that could not be read.
	Warnings []string
}

// TrialLink is one URL on a tried page.
type TrialLink struct {
	URL string
	// Asset is set for a file that the page needs, as opposed to a link.
	Asset bool
	// Skipped says why it would not be fetched, and is empty if it would.
	Skipped string
}

// Try fetches one page as the profile's job would, and saves nothing. The page is held to
// the scope of the profile's seeds, if it is under one of them, and is otherwise a seed itself.
func Try(ctx context.Context, profile *configs.Profile, url string, options ...Option) (trial Trial, err error) {
	page, ok := seedURL(ctx, url)
	if !ok {
		return trial, cause.Usagef("%q is not the URL of a page", weburl.Redact(url))
	}
	p := *profile
	if p.Output, err = os.MkdirTemp("", "crawl-try-"); err != nil {
		return trial, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(p.Output)) }()
	p.Seeds, p.Inputs, p.Input, p.State, p.Cluster, p.Metrics = []string{url}, nil, configs.Input{HashAlgorithm: p.Input.HashAlgorithm}, "", configs.SecretURL{}, ""
	p.Scope.Sitemap, p.Refresh, p.Prune, p.PruneMost, p.Limits.MaxPages = false, false, false, false, 1

	// Each run fetches one URL, so it takes one more for each redirect.
	for ended := false; !ended; {
		job, err := New(&p, options...)
		if err != nil {
			return trial, err
		}
		if err := job.placeAmong(ctx, page, profile.Seeds); err != nil {
			return trial, err
		}
		for result, err := range job.Results(ctx) {
			if err != nil {
				return trial, err
			}
			trial.Items = result.Items
		}
		trial.Warnings = job.Summary().Warnings
		for _, notice := range job.Summary().Notices {
			trial.Warnings = append(trial.Warnings, notice.Reason)
		}
		if ended, err = job.readTrial(ctx, page, &trial); err != nil {
			return trial, err
		}
	}
	return trial, nil
}

// seedURL returns the URL that a seed names, unless it names a file or nothing.
func seedURL(ctx context.Context, arg string) (weburl.URL, bool) {
	if source, err := seeds.Classify(arg); err == nil && source.Kind == seeds.KindURL {
		for seed, err := range seeds.Read(ctx, source, seeds.Options{}) {
			return seed.URL, err == nil && !seed.URL.IsZero()
		}
	}
	return weburl.URL{}, false
}

// placeAmong gives a tried page the scope of the seeds that it is under, and keeps
// the credentials that are meant for their origin from going to another.
func (j *Job) placeAmong(ctx context.Context, page weburl.URL, args []string) error {
	reach := policy.SeedReach(page, 0)
	for _, arg := range args {
		seed, ok := seedURL(ctx, arg)
		if !ok {
			continue
		}
		if err := j.run.Credentials.NoteSeed(seed); err != nil {
			return &UsageError{Err: err}
		}
		if scope.Within(scope.Prefix, seed, scope.RootOf(seed), page) {
			reach = reach.Widen(policy.SeedReach(seed, 0))
		}
	}
	s, err := state.OpenLocal(ctx, j.run.Policy.Profile, state.Create)
	if err != nil {
		return err
	}
	err = s.Frontier.Add(ctx, frontier.Batch{Links: []frontier.Link{j.run.Policy.Link(0, page, reach, cause.Failure{})}, Named: []string{page.Host()}})
	return errors.Join(err, s.Release())
}

// readTrial fills in a trial if its page has ended.
func (j *Job) readTrial(ctx context.Context, page weburl.URL, trial *Trial) (ended bool, err error) {
	s, err := state.OpenLocal(ctx, j.run.Policy.Profile, state.Create)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, s.Release()) }()
	tried, _, err := s.Frontier.Find(ctx, page.String())
	if err != nil {
		return false, err
	}
	if trial.Line, ended = status.LineOf(j.run.Policy, tried); !ended {
		return false, nil
	}
	for record, err := range s.Frontier.Records(ctx) {
		if err != nil {
			return false, err
		}
		if record.Parent == tried.Final.ID {
			trial.Links = append(trial.Links, TrialLink{URL: record.URL, Asset: record.Roles == frontier.Asset, Skipped: record.Result.Reason})
		}
	}
	return true, nil
}
