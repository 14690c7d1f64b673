package crawler_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/net/html"

	"example.com/crawl/crawler"
	"example.com/crawl/fetch"
)

func servePage(context.Context, crawler.Request) (*crawler.Response, error) {
	header := http.Header{"Content-Type": {"text/html; charset=windows-1252"}}
	return &crawler.Response{Header: header, Body: []byte("<h1>Caf\xe9</h1>")}, nil
}

func TestErrorsOfStepsAndFetchers(t *testing.T) {
	busy := errors.New("busy")
	cut := &fetch.Error{Cause: fetch.CauseConnect, Retryable: true, Unreachable: true, Offline: true, Err: busy}
	for name, c := range map[string]struct {
		inFetcher bool
		err       error
		want      string
		// calls is how often the code is called in the first run, and in each later one.
		calls [2]int
	}{
		"step fails":        {false, busy, "failed step busy", [2]int{1, 0}},
		"step skips":        {false, fmt.Errorf("a: %w", crawler.Skip("old")), "skipped filtered a: old", [2]int{1, 0}},
		"step temporary":    {false, crawler.Temporary(busy), "failed step busy", [2]int{1, 1}},
		"fetcher fails":     {true, busy, "failed fetcher busy", [2]int{1, 0}},
		"fetcher skips":     {true, crawler.Skip("old"), "skipped filtered old", [2]int{1, 0}},
		"fetcher temporary": {true, crawler.Temporary(busy), "failed fetcher busy", [2]int{2, 2}},
		"passed on":         {true, fmt.Errorf("a: %w", cut), "failed connect a: busy", [2]int{2, 2}},
		"passed on, final":  {true, &fetch.Error{Cause: fetch.CauseTLS, Err: busy}, "failed tls busy", [2]int{1, 0}},
		"its own context":   {true, &fetch.Error{Cause: fetch.CauseCanceled}, "failed fetcher canceled", [2]int{1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := builtinFor(t, "scrape", unserved)
			p.Stages.Fetch.Retries = 1
			calls, fault := 0, c.err
			options := []crawler.Option{
				crawler.WithFetcher(answering(func(ctx context.Context, request crawler.Request) (*crawler.Response, error) {
					if c.inFetcher && fault != nil {
						calls++
						return nil, fault
					}
					return servePage(ctx, request)
				})),
				crawler.WithStep(func(context.Context, *crawler.Document) error {
					calls++
					return fault
				}),
			}
			got := onlyResult(t, mustJob(t, p, options...))
			if line := fmt.Sprint(got.Status, " ", got.Cause, " ", got.Reason); line != c.want || calls != c.calls[0] {
				t.Errorf("got %q after %d calls, want %q after %d", line, calls, c.want, c.calls[0])
			}
			calls = 0
			_, err := crawler.Run(t.Context(), p, options...)
			must(t, err)
			if calls != c.calls[1] {
				t.Errorf("the second run made %d calls, want %d", calls, c.calls[1])
			}
			fault = nil
			summary, err := crawler.Run(t.Context(), p, options...)
			must(t, err)
			if recovered := summary.Counts.Done == 1; recovered != (c.calls[1] > 0) {
				t.Errorf("once the fault had gone, the counts were %+v", summary.Counts)
			}
		})
	}
}

func TestStepsShareThePagesTree(t *testing.T) {
	var headings []*html.Node
	step := crawler.WithStep(func(_ context.Context, doc *crawler.Document) error {
		page, err := doc.HTML()
		if err == nil {
			headings = append(headings, page.Find("h1:contains(Café)").Nodes...)
		}
		return err
	})
	onlyResult(t, mustJob(t, builtinFor(t, "scrape", unserved), crawler.WithFetcher(answering(servePage)), step, step))
	if len(headings) != 2 || headings[0] != headings[1] {
		t.Errorf("two steps found the headings %v, want the same one twice", headings)
	}

	got := onlyResult(t, mustJob(t, builtinFor(t, "scrape", newRecorder(t).URL), step))
	if got.Reason != "the body is application/json, not HTML" {
		t.Errorf("JSON ended as %s: %s", got.Status, got.Reason)
	}
}
