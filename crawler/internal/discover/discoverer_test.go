package discover_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/discover"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newDiscoverer returns one with an empty frontier, for a job that saves no pages.
func newDiscoverer(t *testing.T) *discover.Discoverer {
	profile := must(configs.Builtin("markdown"))
	profile.Output = t.TempDir()
	s := must(state.OpenLocal(t.Context(), profile, state.Create))
	t.Cleanup(func() { must(0, s.Release()) })
	return &discover.Discoverer{Policy: must(policy.New(profile)), Frontier: s.Frontier, Inbox: inbox.New(s.Frontier)}
}

// seedPage returns the task of a seed whose answer was a page.
func seedPage(d *discover.Discoverer) *task.Task {
	u := weburl.Trusted("http://a.test/docs/")
	entry := &frontier.Entry{ID: 99, URL: u.String(), State: frontier.Taken, Reach: policy.SeedReach(u, 0)}
	entry.Result.ContentType, entry.Result.HasLinks = "text/html", true
	return task.New(entry, d.Policy)
}

// known lists what the frontier has been told.
func known(t *testing.T, d *discover.Discoverer) (list []string) {
	must(0, d.Inbox.Flush(t.Context()))
	for record, err := range d.Frontier.Records(t.Context()) {
		r := must(record, err)
		list = append(list, fmt.Sprintf("%s %s %s%s %s", r.URL, r.State, r.Result.Cause, r.Request.Method, r.Request.Data))
	}
	slices.Sort(list)
	return list
}

func TestLinksAndRequestsAreHeldToOneScopeAndReplayed(t *testing.T) {
	ctx, first := t.Context(), newDiscoverer(t)
	page := seedPage(first)
	page.SetBody(fetch.BodyFromBytes([]byte(`<a href=in></a><a href=in#again></a><a href=/out></a>`)), nil)
	must(0, first.Read(ctx, page))
	post := frontier.Request{Method: "POST", Body: []byte("q"), Data: []byte("carried")}
	page.Requests = []part.Request{
		{URL: weburl.Trusted("http://a.test/api"), Via: policy.ViaVisit, Request: post},
		{URL: weburl.Trusted("http://b.test/"), Via: policy.ViaVisit},
	}
	must(0, first.Follow(ctx, page))
	want := []string{
		"http://a.test/api pending POST carried", "http://a.test/docs/in pending  ",
		"http://a.test/out passed out-of-scope ", "http://b.test/ passed out-of-scope ",
	}
	if diff := cmp.Diff(want, known(t, first)); diff != "" {
		t.Fatalf("from the body (-want +got):\n%s", diff)
	}

	want = slices.Insert(want, 1, "http://a.test/docs/ done  ")
	if diff := cmp.Diff(want, known(t, replayed(t, page))); diff != "" {
		t.Errorf("from the saved links (-want +got):\n%s", diff)
	}
}

// replayed returns a new job that has had only the saved links of a page.
func replayed(t *testing.T, page *task.Task) *discover.Discoverer {
	ctx, d := t.Context(), newDiscoverer(t)
	page.End(true)
	saved := frontier.Completion{Entry: &page.Entry, SavedLinks: page.EncodedLinks}
	page.ID = must(d.Frontier.Redirect(ctx, 0, frontier.Link{URL: page.URL, Host: page.Host, State: frontier.Pending}))
	must(d.Frontier.Take(ctx, []frontier.QueueRange{{Host: page.Host, Count: 1}}))
	must(0, d.Frontier.Commit(ctx, []frontier.Completion{saved}, nil))
	unchanged := seedPage(d)
	unchanged.ID, unchanged.Result.LinksSaved = page.ID, page.Result.LinksSaved
	must(0, d.Read(ctx, unchanged))
	return d
}

func TestSavedLinksTellWhatAScanDoes(t *testing.T) {
	links := func(d *discover.Discoverer) (list []string) {
		must(0, d.Inbox.Flush(t.Context()))
		for record, err := range d.Frontier.Records(t.Context(), frontier.Pending, frontier.Unfollowed) {
			r := must(record, err)
			list = append(list, fmt.Sprint(r.URL, r.State, r.Reach, r.Hops, r.Referrer))
		}
		return list
	}
	first := newDiscoverer(t)
	page := seedPage(first)
	page.SetBody(fetch.BodyFromBytes([]byte(`<a href=a></a><a href=b rel=noreferrer></a><a href=a#x></a>`+
		`<a href=/out></a><iframe src=frame referrerpolicy=origin></iframe>`)), nil)
	must(0, first.Read(t.Context(), page))
	want := links(first)
	if diff := cmp.Diff(want, links(replayed(t, page))); diff != "" || len(want) != 4 {
		t.Errorf("the scan found %q, and the saved links differ (-want +got):\n%s", want, diff)
	}
}
