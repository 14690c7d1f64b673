package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// crawl runs the job that p describes, from its opening line to its summary.
func (a *app) crawl(ctx context.Context, p *configs.Profile) error {
	return a.runJob(ctx, p, func(options ...crawler.Option) (*crawler.Job, error) { return crawler.New(p, options...) })
}

// runJob makes a job with newJob, runs it while showing its progress, and prints its summary.
func (a *app) runJob(
	ctx context.Context, p *configs.Profile, newJob func(...crawler.Option) (*crawler.Job, error),
) error {
	log := a.console.Log
	job, err := newJob(
		crawler.WithCrashGuard(),
		crawler.WithLogger(log),
		crawler.WithWording(a.reword),
		crawler.OnStart(func(start crawler.Start) {
			log.Info().Str("detail", display.Opening(p, start)).Msg("starting")
		}),
	)
	if err != nil {
		return err
	}

	ctx, release := a.onInterrupt(ctx, job.Stop)
	go tuneMemory(ctx, p)
	stopWatching := a.console.Watch(job.Progress)
	summary, err := job.Run(ctx)
	stopWatching()
	release()
	if err != nil {
		return err
	}
	return a.conclude(summary, p)
}

// conclude prints a job's summary and returns the error that gives its exit code.
func (a *app) conclude(summary crawler.Summary, p *configs.Profile) (err error) {
	switch {
	case summary.Ending == crawler.Stopped:
		err = errInterrupted
	case len(summary.Shortfalls) > 0:
		err = errFellShort
	}
	if !a.quiet || err != nil {
		summary.Warnings = slices.DeleteFunc(slices.Clone(summary.Warnings), func(warning string) bool {
			return a.console.JustLogged(warning, os.Stdout)
		})
		display.Summary(a.prose(), display.WithFolders(summary, p), p.Output)
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		display.Annotations(a.prose(), summary)
	}
	return err
}

// onInterrupt calls stop at the first Ctrl-C or SIGTERM, and cancels the
// returned context at the second. A third ends the process.
func (a *app) onInterrupt(ctx context.Context, stop func()) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	var listener sync.WaitGroup
	listener.Go(func() {
		defer signal.Stop(signals)
		for _, step := range []struct {
			message string
			do      func()
		}{
			{"Finishing what is in flight; Ctrl-C again stops at once", stop},
			{"Stopping at once; run the same command again to continue", cancel},
		} {
			select {
			case <-signals:
				step.do()
				a.console.Log.Info().Msg(step.message)
			case <-ctx.Done():
				return
			}
		}
	})
	return ctx, func() {
		cancel()
		listener.Wait()
	}
}
