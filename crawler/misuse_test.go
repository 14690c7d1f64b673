package crawler_test

import (
	"context"
	"errors"
	"testing"

	"example.com/crawl/crawler"
)

// answering is a fetcher that handles every URL.
type answering func(context.Context, crawler.Request) (*crawler.Response, error)

func (answering) Handles(string) bool { return true }

func (f answering) Fetch(ctx context.Context, request crawler.Request) (*crawler.Response, error) {
	return f(ctx, request)
}

// unserved is a seed for a job whose fetcher answers everything.
const unserved = "http://127.0.0.1:1/"

func TestStepNamesAreChecked(t *testing.T) {
	named := func(name string, version int) crawler.Option {
		run := func(context.Context, *crawler.Document) error { return nil }
		return crawler.WithNamedStep(crawler.NamedStep{Name: name, Version: version, Run: run})
	}
	for what, options := range map[string][]crawler.Option{
		"one name twice": {named("a", 1), named("b", 1), named("a", 2)},
		"a tab":          {named("a\tb", 1)},
	} {
		_, err := crawler.New(builtinFor(t, "scrape", unserved), options...)
		if _, ok := errors.AsType[*crawler.UsageError](err); !ok {
			t.Errorf("%s: got %v, want a usage error", what, err)
		}
	}
	mustJob(t, builtinFor(t, "scrape", unserved), named("a", 1), named("a 1", 1), named("", 1), named("", 1))
}

func TestResultsOfARunningJobLeavesItRunning(t *testing.T) {
	var job *crawler.Job
	fetcher := answering(func(ctx context.Context, request crawler.Request) (*crawler.Response, error) {
		if request.URL == unserved {
			for _, err := range job.Results(ctx) {
				if err == nil {
					t.Error("a second run gave a result")
				}
			}
		}
		return &crawler.Response{Body: []byte("<html><a href=/next>next</a>")}, nil
	})
	job = mustJob(t, builtinFor(t, "site", unserved), crawler.WithFetcher(fetcher))
	summary, err := job.Run(t.Context())
	must(t, err)
	if summary.Ending != crawler.Finished {
		t.Errorf("the job ended as %v", summary.Ending)
	}
}

func TestAFetcherThatReturnsNothingFailsItsURL(t *testing.T) {
	nothing := answering(func(context.Context, crawler.Request) (*crawler.Response, error) { return nil, nil })
	got := onlyResult(t, mustJob(t, builtinFor(t, "scrape", unserved), crawler.WithFetcher(nothing)))
	if got.Cause != "fetcher" {
		t.Errorf("got the cause %q: %s", got.Cause, got.Reason)
	}
}

// onlyResult runs a job that should end one URL.
func onlyResult(t *testing.T, job *crawler.Job) crawler.Result {
	t.Helper()
	var results []crawler.Result
	for result, err := range job.Results(t.Context()) {
		must(t, err)
		results = append(results, result)
	}
	if len(results) != 1 {
		t.Fatalf("got %d results, want 1: %+v", len(results), results)
	}
	return results[0]
}
