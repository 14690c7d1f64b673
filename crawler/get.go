package crawler

import (
	"context"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/get"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
)

type (
	// GetOptions says where a [Getter] puts its files.
	GetOptions = get.Options
	// GetResult is how one URL of a [Getter] ended.
	GetResult = get.Result
)

// ErrExists is in the result of a URL whose name is taken by a different file.
var ErrExists = get.ErrExists

// Getter saves the files that a profile's seeds name, as "crawl get" does. Unlike a [Job], it has no output folder,
// state or manifest. Of the profile it uses the seeds, the checksums, the limits and the HTTP settings.
type Getter struct {
	getter  *get.Getter
	policy  *policy.Policy
	options job.Options
	began   time.Time
}

// NewGetter checks a profile whose seeds are all URLs. Its error is a [*configs.Error] or a [*UsageError].
func NewGetter(profile *configs.Profile, where GetOptions, options ...Option) (*Getter, error) {
	own := *profile
	own.Files = configs.FilesFlat
	if err := own.Validate(); err != nil {
		return nil, err
	}
	p, err := policy.New(&own)
	if err != nil {
		return nil, &UsageError{Err: err}
	}
	g := &Getter{policy: p, options: optionsOf(options), began: time.Now()}
	g.getter, err = get.New(p, where, g.options.Log)
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Run fetches the files, once, and returns a result for each URL. A URL that fails is no error. When ctx ends, what
// has arrived is kept for the next Getter with the same URLs.
func (g *Getter) Run(ctx context.Context) ([]GetResult, error) {
	return g.getter.Run(ctx, func(partials string) (*fetch.Client, error) {
		return g.options.NewClient(g.policy, partials)
	})
}

// Progress returns how far the files have come. It has no stages.
func (g *Getter) Progress() Progress {
	progress := g.getter.Progress()
	progress.Elapsed = time.Since(g.began)
	return progress
}
