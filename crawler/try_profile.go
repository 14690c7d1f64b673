package crawler

import (
	"context"
	"os"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/trial"
)

// Trial is what a profile makes of one page.
type Trial = trial.Trial

// TrialLink is one URL on a tried page.
type TrialLink = trial.Link

// Try shows what a profile makes of one page, and saves nothing.
//
// A URL is fetched as the profile's job would fetch it, and so are the first detail page and the next page that it
// leads to. It must be in the scope of the profile's seeds, if it is under one of them, and is otherwise a seed
// itself. With no URL, Try takes the profile's first request or seed.
//
// A saved file is read as if it were the first seed, whatever the rules' match keys say. Nothing is fetched for it.
func Try(ctx context.Context, profile *configs.Profile, urlOrFile string, options ...Option) (Trial, error) {
	if info, err := os.Stat(urlOrFile); err == nil && info.Mode().IsRegular() {
		return trial.File(ctx, profile, urlOrFile)
	}
	return trial.URL(ctx, profile, urlOrFile, optionsOf(options))
}
