package frontier_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/frontier/postgrestest"
)

// TestContract holds every database to the same contract.
func TestContract(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		runContract(t, func(t *testing.T) opener {
			path := filepath.Join(t.TempDir(), "state.db")
			return func() (frontier.DB, error) { return frontier.OpenSQLite(context.Background(), path) }
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		server := postgrestest.New(t)
		runContract(t, func(*testing.T) opener {
			url := server.URL()
			return func() (frontier.DB, error) {
				return frontier.OpenPostgres(context.Background(), url, frontier.PostgresOptions{})
			}
		})
	})
}

// opener opens one database, as often as it is called.
type opener func() (frontier.DB, error)

func runContract(t *testing.T, newDatabase func(*testing.T) opener) {
	for name, test := range map[string]func(*fixture){
		"order": testOrder, "hosts": testHosts, "waiting": testWaiting, "news": testNews,
		"widening": testWidening, "reopening": testReopening, "passed": testPassed, "any history": testAnyHistory,
		"redirects": testRedirects, "passes": testPasses, "amending": testAmending,
		"names": testNames, "items": testItems, "shards": testShards, "lengths": testLengths,
		"listings": testListings, "adopted rows": testAdoptedRows, "left-out samples": testLeftOutSamples,
		"odd text": testOddText, "seeds": testSeeds, "paging": testPaging,
		"reopened": testReopened, "failed write": testFailedWrite, "unreadable": testUnreadable,
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, newDatabase(t))
			test(x)
			x.checkCounts()
		})
	}
}

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is a frontier in the first pass of a job, whose methods fail the test on any error.
type fixture struct {
	*frontier.Frontier
	t    failer
	test *testing.T
	ctx  context.Context
	open opener
	db   frontier.DB
}

func newFixture(t *testing.T, open opener) *fixture {
	x := &fixture{t: t, test: t, ctx: t.Context(), open: open}
	x.reopen()
	t.Cleanup(func() { _ = x.Close() })
	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Kind, job.Pass, job.DepthLimited = "site", 1, true }))
	return x
}

func (x *fixture) reopen() {
	x.t.Helper()
	if x.Frontier != nil {
		x.must(x.Close())
	}
	var err error
	x.db, err = x.open()
	x.must(err)
	x.Frontier, err = frontier.Open(x.ctx, x.db)
	x.must(err)
}

func (x *fixture) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatalf("%v", err)
	}
}

// get unwraps what a call returns: get(x.Tally(ctx))(x).
func get[T any](value T, err error) func(*fixture) T {
	return func(x *fixture) T {
		x.t.Helper()
		x.must(err)
		return value
	}
}

func equal[T any](x *fixture, what string, got, want T) {
	x.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(frontier.Entry{})); diff != "" {
		x.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (x *fixture) sql(statement string) {
	x.t.Helper()
	x.must(x.db.Write(x.ctx, func(tx frontier.Tx) error {
		_, err := tx.Exec(statement, 1, func(int) []any { return nil })
		return err
	}))
}

func hostOf(url string) string {
	host, _, _ := strings.Cut(url, "/")
	return host
}

// link returns a link to a URL, which tests write as host/path.
func link(url string, reach frontier.Reach) frontier.Link {
	return frontier.Link{URL: url, Host: hostOf(url), State: frontier.Pending, Reach: reach}
}

func page(url string) frontier.Link { return link(url, frontier.Reach{Depth: 1, Roles: frontier.Page}) }
func seed(url string) frontier.Link {
	return link(url, frontier.Reach{Roles: frontier.Seed | frontier.Page})
}

func (x *fixture) add(links ...frontier.Link) {
	x.t.Helper()
	x.must(x.Add(x.ctx, frontier.Additions{Links: links}))
}

func (x *fixture) take(host string, n int) []*frontier.Entry {
	x.t.Helper()
	return get(x.Take(x.ctx, []frontier.QueueRange{{Host: host, Count: n}}))(x)
}

// end commits entries as ones that may lead to others.
func (x *fixture) end(state frontier.State, entries ...*frontier.Entry) {
	x.t.Helper()
	var endings []frontier.Completion
	for _, e := range entries {
		e.State, e.Result.HasLinks = state, true
		endings = append(endings, frontier.Completion{Entry: e})
	}
	x.must(x.Commit(x.ctx, endings, nil))
}

func (x *fixture) find(url string) frontier.Record {
	x.t.Helper()
	record, found, err := x.Find(x.ctx, url)
	x.must(err)
	if !found {
		x.t.Fatalf("%.80s is not known", url)
	}
	return record
}

func urlsOf(entries []*frontier.Entry) (urls []string) {
	for _, e := range entries {
		urls = append(urls, e.URL)
	}
	return urls
}

// checkCounts compares the tally and the hosts with a recount.
func (x *fixture) checkCounts() {
	x.t.Helper()
	states, queues, heads := frontier.Tally{}, map[string]int64{}, map[string]int{}
	for record, err := range x.Records(x.ctx) {
		x.must(err)
		states[record.State]++
		if record.State == frontier.Pending {
			queues[record.Host]++
			if queues[record.Host] == 1 || record.Priority > heads[record.Host] {
				heads[record.Host] = record.Priority
			}
		}
	}
	tally := get(x.Tally(x.ctx))(x)
	for state, n := range tally {
		if n == 0 {
			delete(tally, state)
		}
	}
	equal(x, "the tally", tally, states)
	queued := map[string]int64{}
	for _, host := range get(x.Hosts(x.ctx, time.Now().Add(time.Hour), 1<<20))(x) {
		queued[host.Name] = host.Queued
		if host.Priority < heads[host.Name] {
			x.t.Fatalf("%s has priority %d, below the %d of its first entry", host.Name, host.Priority, heads[host.Name])
		}
	}
	equal(x, "the queues", queued, queues)
}
