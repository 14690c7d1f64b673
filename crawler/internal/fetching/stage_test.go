package fetching_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/fetching"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// answer is a fetcher that gives every request the same status, or the same error.
type answer struct {
	status   int
	location string
	err      error
}

func (a answer) Fetch(context.Context, fetch.Request) (*fetch.Response, error) {
	if a.err != nil {
		return nil, a.err
	}
	return &fetch.Response{
		Status: a.status, Header: http.Header{}, Location: weburl.Trusted(a.location), MediaType: "text/plain",
		Body: fetch.BodyFromBytes([]byte("body")),
	}, nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newStage returns the fetch stage of a download job in its second round.
func newStage(t *testing.T, fetcher part.Fetcher) *fetching.Stage {
	profile := must(configs.Builtin("download"))
	profile.Output = t.TempDir()
	s := must(state.OpenLocal(t.Context(), profile, state.Create))
	client := must(fetch.NewClient(fetch.Options{}))
	t.Cleanup(func() { must(0, errors.Join(client.Close(), s.Release())) })
	p := must(policy.New(profile))
	p.Round = 2
	return &fetching.Stage{
		Reuse: &fetching.Reuse{Policy: p, Steps: task.Steps{Store: s.Output.Store}}, Credentials: must(p.NewCredentials()),
		Fetcher: fetcher, Client: client, Frontier: s.Frontier,
		Dispatcher: dispatch.New(dispatch.Config{Frontier: s.Frontier}),
		Network:    fetching.NewNetwork(client, func() int64 { return 1 }, func(bool) {}),
	}
}

func TestWhatFollowsAnAttempt(t *testing.T) {
	type entry = frontier.Entry
	withCopy := entry{Result: frontier.Result{Copy: frontier.Copy{Round: 1, ETag: `"1"`}}}
	withMirror := entry{Options: frontier.SeedOptions{Mirrors: []string{"http://b.test/x"}}}
	withChecksum := entry{Options: frontier.SeedOptions{Algorithm: "sha-256", Checksum: "00"}}
	lastTry := entry{Fetch: frontier.FetchState{Retries: 3}}
	broken := &fetch.Error{Cause: fetch.CauseTruncated, Retryable: true}
	moved := answer{status: 302, location: "http://b.test/y"}
	for name, c := range map[string]struct {
		entry  entry
		answer answer
		want   string // the state, the cause, the change, the next URL and the retries used
	}{
		"a body":                      {entry{}, answer{status: 200}, "taken||new||0"},
		"a wrong checksum":            {withChecksum, answer{status: 200}, "failed|checksum|||0"},
		"not modified":                {withCopy, answer{status: 304}, "taken||unchanged||0"},
		"not found":                   {entry{}, answer{status: 404}, "failed|http-404|||0"},
		"not found any more":          {withCopy, answer{status: 404}, "failed|http-404|gone||0"},
		"not found, with a mirror":    {withMirror, answer{status: 404}, "pending|||http://b.test/x|0"},
		"a redirect to another host":  {entry{}, moved, "pending|||http://b.test/y|0"},
		"a server error":              {entry{}, answer{status: 500}, "waiting||||1"},
		"a server error, the last":    {lastTry, answer{status: 500}, "failed|http-500|||3"},
		"a refusal, which is free":    {entry{}, answer{status: 429}, "waiting||||0"},
		"a broken connection":         {entry{}, answer{err: broken}, "waiting||||1"},
		"a fetcher that turns it off": {entry{}, answer{err: cause.Skip(cause.Filtered, "no")}, "skipped|filtered|||0"},
	} {
		c.entry.URL, c.entry.Host, c.entry.State = "http://a.test/x", "a.test", frontier.Taken
		ticket := &dispatch.Ticket{Entry: &c.entry, Kind: dispatch.Request, To: weburl.Trusted(c.entry.URL)}
		after := must(newStage(t, c.answer).Work(t.Context(), ticket))
		got := fmt.Sprintf("%s|%s|%s|%s|%d",
			after.State, after.Result.Cause, after.Result.Change, after.Fetch.NextURL, after.Fetch.Retries)
		if got != c.want {
			t.Errorf("after %s: got %q, want %q", name, got, c.want)
		}
	}
}
