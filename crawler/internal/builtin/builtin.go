// Package builtin is the list of built-in features. A new step, sink or fetcher is one file
// and one line here.
package builtin

import (
	"cmp"
	"context"
	"slices"

	"example.com/crawl/crawler/internal/check"
	"example.com/crawl/crawler/internal/login"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/render"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/steps"
)

// A constructor returns nil if the profile does not ask for its part.
type (
	// NewStep constructs a step.
	NewStep = func(context.Context, *part.Env) (part.Step, error)
	// NewSink constructs a sink.
	NewSink = func(context.Context, *part.Env) (part.Sink, error)
	// NewFetcher constructs a fetcher that passes to next what it does not answer itself.
	NewFetcher = func(ctx context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error)
)

// Custom holds the parts that a program adds.
type Custom struct {
	Fetchers []NewFetcher
	Steps    []NewStep
	Sinks    []NewSink
}

// fetchers lists the chain from the HTTP client outwards: the last sees a request first.
func (c Custom) fetchers() []NewFetcher {
	return slices.Concat(
		[]NewFetcher{
			login.NewFetcher,
			seeding.NewLocalFetcher,
			check.NewVerifier,
			check.NewFolderFetcher,
		},
		c.Fetchers,
	)
}

func (Custom) renderSteps() []NewStep {
	return []NewStep{
		render.NewStep,
	}
}

func (Custom) discoverSteps() []NewStep {
	return []NewStep{
		render.NewShellCheck,
		steps.NewExtract,
	}
}

func (c Custom) processSteps() []NewStep {
	return slices.Concat(
		[]NewStep{
			steps.NewWARC,
			steps.NewPictures,
			steps.NewScreenshot,
			steps.NewMarkdown,
		},
		c.Steps,
		[]NewStep{steps.NewOriginal},
	)
}

// sinks lists them in the order in which they finish.
func (c Custom) sinks() []NewSink {
	return slices.Concat(
		[]NewSink{
			sinks.NewRepair,
			sinks.NewCarry,
			sinks.NewSitemapCheck,
			sinks.NewRefresh,
			render.NewRetrier,
			sinks.NewItems,
			sinks.NewPrune,
			sinks.NewShards,
			sinks.NewWARC,
			sinks.NewMarkdown,
			sinks.NewMirror,
			sinks.NewBrokenLinks,
			sinks.NewUnmatched,
		},
		c.Sinks,
		[]NewSink{sinks.NewManifest, sinks.NewEmptyPages},
	)
}

// BuildSinks builds only the sinks, for a process that fetches nothing.
func (c Custom) BuildSinks(ctx context.Context, env *part.Env) (set part.Set, err error) {
	set.Sinks, err = build(ctx, env, c.sinks())
	return set, err
}

// Build builds all parts. The caller closes them, also after an error.
func (c Custom) Build(ctx context.Context, env *part.Env) (set part.Set, err error) {
	set.Fetchers = []part.Fetcher{env.Client}
	for _, construct := range c.fetchers() {
		fetcher, err := construct(ctx, env, set.Fetcher())
		if err != nil {
			return set, err
		}
		if fetcher != nil {
			set.Fetchers = append(set.Fetchers, fetcher)
		}
	}
	var errs [4]error
	set.Render, errs[0] = build(ctx, env, c.renderSteps())
	set.Discover, errs[1] = build(ctx, env, c.discoverSteps())
	set.Process, errs[2] = build(ctx, env, c.processSteps())
	set.Sinks, errs[3] = build(ctx, env, c.sinks())
	return set, cmp.Or(errs[:]...)
}

func build[T comparable](
	ctx context.Context, env *part.Env, list []func(context.Context, *part.Env) (T, error),
) ([]T, error) {
	var built []T
	var none T
	for _, construct := range list {
		made, err := construct(ctx, env)
		if err != nil {
			return built, err
		}
		if made != none {
			built = append(built, made)
		}
	}
	return built, nil
}
