package frontier_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/crawl/storage/frontier"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func urgent(url string, priority int) frontier.Link {
	return link(url, frontier.Reach{Depth: 1, Priority: priority, Roles: frontier.Page})
}

func testOrder(x *fixture) {
	x.add(page("a/z"), urgent("a/low", -1), page("a/y"), page("b/other"), page("a/z"))
	x.add(urgent("a/high", 5), page("a/x"), urgent("a/x", 2))
	first := x.take("a", 3)
	equal(x, "priority, then arrival", urlsOf(first), []string{"a/high", "a/x", "a/z"})
	x.must(x.Release(x.ctx, []int64{first[2].ID, first[2].ID + 1000}))
	x.must(x.Release(x.ctx, []int64{first[2].ID}))
	equal(x, "after a release", urlsOf(x.take("a", 9)), []string{"a/z", "a/y", "a/low"})
	equal(x, "an empty queue", urlsOf(x.take("a", 9)), nil)
	equal(x, "open", get(x.Tally(x.ctx))(x).Open(), 6)
}

func testHosts(x *fixture) {
	names := func(now time.Time, limit int) (list []string) {
		for _, host := range get(x.Hosts(x.ctx, now, limit))(x) {
			list = append(list, host.Name)
		}
		return list
	}
	now := time.Now()
	x.must(x.Add(x.ctx, frontier.Additions{
		Links: []frontier.Link{page("short/1"), page("long/1"), page("long/2"), urgent("urgent/1", 1)},
		Named: []string{"long"},
	}))
	equal(x, "priority, then backlog", names(now, 9), []string{"urgent", "long", "short"})
	equal(x, "limited", names(now, 1), []string{"urgent"})
	x.must(x.Postpone(x.ctx, []frontier.Host{{Name: "long", Due: now.Add(time.Minute)}}))
	x.take("urgent", 1)
	equal(x, "due", names(now, 9), []string{"short"})
	equal(x, "later", names(now.Add(time.Minute), 9), []string{"long", "short"})
	equal(x, "postponed", get(x.PostponedHosts(x.ctx, now, 9))(x)[0].Name, "long")
	equal(x, "named", []bool{get(x.Named(x.ctx, "long"))(x), get(x.Named(x.ctx, "short"))(x)}, []bool{true, false})
}

func testWaiting(x *fixture) {
	x.add(page("a/1"), page("a/2"))
	soon := time.UnixMilli(1_900_000_000_000)
	var endings []frontier.Completion
	for i, e := range x.take("a", 2) {
		e.State, e.Host, e.Fetch = frontier.Waiting, "mirror", frontier.FetchState{Attempts: 1, NextURL: "mirror/1"}
		endings = append(endings, frontier.Completion{Entry: e, Due: soon.Add(time.Duration(i) * time.Minute)})
	}
	x.must(x.Commit(x.ctx, endings, nil))
	equal(x, "the next retry", get(x.NextRetry(x.ctx))(x), soon)
	equal(x, "too early", get(x.Wake(x.ctx, soon.Add(-time.Millisecond)))(x), soon)
	equal(x, "on time", get(x.Wake(x.ctx, soon))(x), soon.Add(time.Minute))
	woken := x.take("mirror", 9)
	equal(x, "woken", urlsOf(woken), []string{"a/1"})
	equal(x, "its trail", woken[0].Fetch, frontier.FetchState{Attempts: 1, NextURL: "mirror/1"})
	equal(x, "none left", get(x.Wake(x.ctx, soon.Add(time.Hour)))(x), time.Time{})
}

func testNews(x *fixture) {
	var heard []string
	x.Listen(func(news frontier.QueueUpdate) {
		for _, host := range news.Hosts {
			heard = append(heard, fmt.Sprint(host.Name, " has ", host.Queued, " joined ", host.Joined))
		}
		for _, e := range news.Raised {
			heard = append(heard, fmt.Sprint(e.URL, " raised to ", e.Priority))
		}
	})
	x.add(page("a/1"), page("a/2"))
	x.add(page("a/1"))
	x.take("a", 1)
	x.add(urgent("a/1", 7))
	equal(x, "news", heard, []string{"a has 2 joined true", "a has 1 joined false", "a/1 raised to 7"})
}

func reaches() *rapid.Generator[frontier.Reach] {
	return rapid.Custom(func(t *rapid.T) frontier.Reach {
		return frontier.Reach{
			Depth: rapid.IntRange(0, 3).Draw(t, "depth"), Priority: rapid.IntRange(-1, 2).Draw(t, "priority"),
			Root: rapid.IntRange(0, 3).Draw(t, "root"),
			Roles: rapid.SampledFrom([]frontier.Role{frontier.Page, frontier.Asset, frontier.Feed, frontier.Outside,
				frontier.Seed | frontier.Page}).Draw(t, "roles"),
		}
	})
}

// property checks one on the fixture's database, under a name that no other case has had.
func (x *fixture) property(check func(t *rapid.T, x *fixture, name string)) {
	cases := 0
	rapid.Check(x.test, func(t *rapid.T) {
		each := *x
		each.t = t
		cases++
		check(t, &each, fmt.Sprint("case", cases))
	})
}

// Whatever the order and batching of the links to a URL, and whether it is being fetched
// meanwhile, it ends with the same reach, and has been handled as a page if it is one.
func testWidening(x *fixture) {
	x.property(func(t *rapid.T, x *fixture, host string) {
		found := rapid.SliceOfN(reaches(), 1, 5).Draw(t, "found")
		var together []frontier.Link
		for _, reach := range found {
			together = append(together, link(host+"-batch/u", reach))
		}
		x.add(together...)
		want := x.find(host + "-batch/u").Reach

		var held []*frontier.Entry
		var handled frontier.Reach
		finish := func() {
			for _, e := range held {
				handled = e.Reach
			}
			x.end(frontier.Done, held...)
			held = nil
		}
		for _, reach := range rapid.Permutation(found).Draw(t, "order") {
			x.add(link(host+"/u", reach))
			if rapid.Bool().Draw(t, "take") {
				held = append(held, x.take(host, 1)...)
			}
			if rapid.Bool().Draw(t, "commit") {
				finish()
			}
		}
		finish()
		held = x.take(host, 1)
		finish()
		record := x.find(host + "/u")
		equal(x, "state", record.State, frontier.Done)
		equal(x, "reach", record.Reach, want)
		equal(x, "the depth last handled", handled.Depth, want.Depth)
		if want.Roles.Has(frontier.Page) && (!handled.Roles.Has(frontier.Page) || handled.Root != want.Root) {
			t.Fatalf("last handled as %+v, though it was reached as %+v", handled, want)
		}
	})
}

func testReopening(x *fixture) {
	asPage, asAsset := frontier.Reach{Depth: 2, Roles: frontier.Page, Root: 5}, frontier.Reach{
		Depth: 2, Roles: frontier.Asset,
	}
	row := func(l *frontier.Link) { l.Row = &frontier.Row{Key: "k", Position: -1} }
	for i, c := range []struct {
		name    string
		first   frontier.Reach
		ended   frontier.State
		leads   bool
		again   func(*frontier.Link)
		reopens bool
	}{
		{"the same", asPage, frontier.Done, true, func(*frontier.Link) {}, false},
		{"more urgent", asPage, frontier.Done, true, func(l *frontier.Link) { l.Priority++ }, false},
		{"deeper", asPage, frontier.Done, true, func(l *frontier.Link) { l.Depth++ }, false},
		{"shallower", asPage, frontier.Done, true, func(l *frontier.Link) { l.Depth-- }, true},
		{"shallower, but leads nowhere", asPage, frontier.Done, false, func(l *frontier.Link) { l.Depth-- }, false},
		{"wider scope", asPage, frontier.Done, true, func(l *frontier.Link) { l.Root-- }, true},
		{"asset, then page", asAsset, frontier.Done, true, func(l *frontier.Link) { l.Reach = asPage }, true},
		{"page, then asset", asPage, frontier.Done, true, func(l *frontier.Link) { l.Reach = asAsset }, false},
		{"checked, then wanted", frontier.Reach{Roles: frontier.Outside}, frontier.Done, false, func(l *frontier.Link) {
			l.Reach = asAsset
		}, true},
		{"a new row", asAsset, frontier.Done, false, row, true},
		{"failed, then shallower", asPage, frontier.Failed, true, func(l *frontier.Link) { l.Depth-- }, false},
		{"failed, then mirrored", asPage, frontier.Failed, false, func(l *frontier.Link) {
			l.Options = &frontier.SeedOptions{Mirrors: []string{"m/u"}}
		}, true},
		{"skipped, then a seed", asAsset, frontier.Skipped, false, func(l *frontier.Link) { l.Roles = frontier.Seed }, true},
	} {
		for _, inFlight := range []bool{false, true} {
			l := link(fmt.Sprint("h", i, inFlight, "/u"), c.first)
			x.add(l)
			e := x.take(l.Host, 1)[0]
			e.State, e.Result.HasLinks = c.ended, c.leads
			c.again(&l)
			steps := []func(){func() { x.must(x.Commit(x.ctx, []frontier.Completion{{Entry: e}}, nil)) }, func() { x.add(l) }}
			if inFlight {
				slices.Reverse(steps)
			}
			steps[0]()
			steps[1]()
			equal(x, fmt.Sprint(c.name, ", in flight ", inFlight), x.find(l.URL).State == frontier.Pending, c.reopens)
		}
	}
}

func testPassed(x *fixture) {
	passed := func(url string) frontier.Link {
		l := page(url)
		l.State, l.Cause = frontier.Unfollowed, "out-of-scope"
		return l
	}
	x.add(passed("a/never"), passed("a/later"), page("a/wanted"))
	x.add(passed("a/wanted"), link("a/later", frontier.Reach{Depth: 4, Roles: frontier.Asset}))
	equal(x, "the cause", x.find("a/never").Result.Cause, "out-of-scope")
	equal(x, "the reach of the link that wanted it", x.find("a/later").Reach,
		frontier.Reach{Depth: 4, Roles: frontier.Asset})
	equal(x, "queued", urlsOf(x.take("a", 9)), []string{"a/later", "a/wanted"})
}

// No sequence of calls makes the counts differ from the rows.
func testAnyHistory(x *fixture) {
	x.property(func(t *rapid.T, x *fixture, _ string) {
		for _, table := range []string{"urls", "hosts", "tally"} {
			x.sql("DELETE FROM " + table)
		}
		hosts := rapid.SampledFrom([]string{"a", "b"})
		links := rapid.Custom(func(t *rapid.T) frontier.Link {
			l := link(fmt.Sprint(hosts.Draw(t, "host"), "/", rapid.IntRange(0, 3).Draw(t, "path")), reaches().Draw(t, "reach"))
			l.State = rapid.SampledFrom([]frontier.State{frontier.Pending, frontier.Pending, frontier.Unfollowed,
				frontier.Failed}).Draw(t, "state")
			return l
		})
		var held []*frontier.Entry
		for range rapid.IntRange(5, 20).Draw(t, "steps") {
			switch step := rapid.IntRange(0, 9).Draw(t, "step"); {
			case step < 3:
				x.add(rapid.SliceOfN(links, 1, 4).Draw(t, "links")...)
			case step < 5:
				held = append(held, x.take(hosts.Draw(t, "host"), 2)...)
			case step == 5:
				get(x.Wake(x.ctx, time.Now()))(x)
			case len(held) == 0 && step == 6:
				x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Pass++ }))
			case len(held) == 0:
				x.must(x.Update(x.ctx, []int64{1, 2}, func(e *frontier.Entry) { e.State = frontier.Pending }))
			case step == 6:
				x.must(x.Release(x.ctx, []int64{held[0].ID}))
				held = held[1:]
			case step == 7:
				held[0].Target = get(x.Redirect(x.ctx, held[0].ID, links.Draw(t, "target")))(x)
				if held[0].Target != 0 {
					x.end(frontier.Redirected, held[0])
					held = held[1:]
				}
			default:
				states := []frontier.State{frontier.Done, frontier.Failed, frontier.Skipped, frontier.Waiting, frontier.Pending}
				x.end(rapid.SampledFrom(states).Draw(t, "ending"), held...)
				held = nil
			}
			x.checkCounts()
		}
	})
}

func testRedirects(x *fixture) {
	redirect := func(from *frontier.Entry, to string) int64 {
		from.Target = get(x.Redirect(x.ctx, from.ID, page(to)))(x)
		if from.Target != 0 {
			x.end(frontier.Redirected, from)
		}
		return from.Target
	}
	x.add(page("a/1"), page("a/2"))
	both := x.take("a", 2)
	equal(x, "one target", redirect(both[0], "b/"), redirect(both[1], "b/"))
	redirect(x.take("b", 9)[0], "c/")
	last := x.take("c", 9)[0]
	equal(x, "a loop", redirect(last, "a/1"), 0)
	equal(x, "to itself", redirect(last, "c/"), 0)
	x.end(frontier.Done, last)
	equal(x, "landing", []string{x.find("a/2").Final.URL, x.find("c/").Final.URL}, []string{"c/", "c/"})

	// Two that are in flight together and lead to each other.
	x.add(page("d/1"), page("d/2"))
	both = x.take("d", 2)
	equal(x, "the first", get(x.Redirect(x.ctx, both[0].ID, page("d/2")))(x), both[1].ID)
	equal(x, "the second", get(x.Redirect(x.ctx, both[1].ID, page("d/1")))(x), 0)
}

func testPasses(x *fixture) {
	x.add(seed("a/"), page("a/kept"), page("a/dropped"), page("a/unfinished"))
	x.end(frontier.Done, x.take("a", 3)...)
	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Round++ }))
	equal(x, "within a pass", get(x.Tally(x.ctx))(x).Open(), 1)
	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Pass++ }))
	x.checkCounts()
	equal(x, "a new pass", urlsOf(x.take("a", 9)), []string{"a/"})
	x.add(link("a/kept", frontier.Reach{Depth: 3, Roles: frontier.Page}))
	kept := x.take("a", 9)
	equal(x, "reached again", urlsOf(kept), []string{"a/kept"})
	equal(x, "its new depth", kept[0].Depth, 3)
	equal(x, "its old result", kept[0].Result.HasLinks, true)
	equal(x, "passes", []int{kept[0].Pass, x.find("a/dropped").Pass}, []int{2, 1})
}

func testAmending(x *fixture) {
	x.add(page("a/failed"), page("a/done"), page("a/taken"))
	taken := x.take("a", 3)
	x.end(frontier.Failed, taken[0])
	x.end(frontier.Done, taken[1])
	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Complete = true }))
	changed := get(x.UpdateWhere(x.ctx, []frontier.State{frontier.Failed, frontier.Taken},
		func(*frontier.Entry) bool { return true }, func(e *frontier.Entry) { e.State = frontier.Pending }))(x)
	equal(x, "changed", changed, 1)
	equal(x, "complete", x.Job().Complete, false)
	equal(x, "queued", urlsOf(x.take("a", 9)), []string{"a/failed"})
}
