package crawler

import (
	"context"
	"iter"

	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/manifest"
)

// Result is a URL that has ended, as the manifest will show it.
//
// The rows of a rule with a key, a detail page or a download depend on other URLs. They come when the run ends and
// their file is written, from every run so far. Each is then a Result of its own, whose Line has only its page's URL
// and the status done.
type Result struct {
	manifest.Line
	// Items holds what rules and steps found in it.
	Items []Item
}

// Item is one row of a file in items/.
type Item struct {
	Rule string
	// JSON is an object on one line.
	JSON []byte
}

// Results runs the job as [Job.Run] does, and yields each URL that the run fetches
// once its outputs are on disk, and at the end the rows that [Result] describes. A slow loop slows
// the crawl, and leaving the loop stops it as [Job.Stop] does. An error is the last thing yielded.
func (j *Job) Results(ctx context.Context) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		if j.started.Swap(true) {
			yield(Result{}, errRunTwice)
			return
		}
		results := make(resultChannel)
		WithSink(results)(&j.run.Options)
		j.run.Observed = true
		var err error
		go func() {
			defer close(results)
			_, err = j.runOnce(ctx)
		}()
		defer func() {
			j.Stop()
			for range results { // the run ends only if someone takes what is in flight
			}
		}()
		for result := range results {
			if !yield(result, nil) {
				return
			}
		}
		if err != nil {
			yield(Result{}, err)
		}
	}
}

// Summary returns the summary of a run that has ended, as after a loop over [Job.Results].
func (j *Job) Summary() Summary {
	if summary := j.summary.Load(); summary != nil {
		return *summary
	}
	return Summary{}
}

// resultChannel is the sink behind [Job.Results].
type resultChannel chan Result

func (c resultChannel) Committed(_ context.Context, results []Result) error {
	for _, result := range results {
		c <- result
	}
	return nil
}

func (resultChannel) Finish(context.Context, iter.Seq2[manifest.Line, error]) error { return nil }

// What a run tells of its job when it ends.
type (
	// Summary describes the whole job, over all its runs. Its Shortfalls is not empty where
	// the command would exit with 3.
	Summary = summary.Summary
	// Ending says why a run returned.
	Ending = summary.Ending
	// Counts accounts for every URL that the job knows.
	Counts = summary.Counts
	// Group is the URLs that failed, or were skipped, for one cause.
	Group = summary.Group
	// ImageTotals compares the images fetched with the files made from them.
	ImageTotals = summary.ImageTotals
	// Changes counts what the latest refresh found.
	Changes = summary.Changes
	// ItemFile is what one extract rule found.
	ItemFile = summary.ItemFile
	// BrokenLink is a link, asset or anchor that leads nowhere.
	BrokenLink = summary.BrokenLink
	// LinkSource is where a link is written.
	LinkSource = summary.LinkSource
)

// The ways that a run ends without an error. After any but the first two, running
// the job again continues it.
const (
	Finished        = summary.Finished
	AlreadyComplete = summary.AlreadyComplete
	Stopped         = summary.Stopped
	ReachedMaxPages = summary.ReachedMaxPages
	ReachedMaxTime  = summary.ReachedMaxTime
)
