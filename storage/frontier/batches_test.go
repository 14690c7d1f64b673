package frontier_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/frontier/postgrestest"
)

func (x *fixture) join() *frontier.Session {
	return get(x.db.(*frontier.Postgres).Join(x.ctx, "worker"))(x)
}

// startBatches creates as many batches as it can, and starts them.
func (x *fixture) startBatches(s *frontier.Session) []frontier.WorkBatch {
	var queued []int64
	get(s.CreateBatches(x.ctx, time.Now(), 99, func(_ context.Context, _ pgx.Tx, ids []int64) error {
		queued = ids
		return nil
	}))(x)
	batches, _, err := s.StartBatches(x.ctx, queued)
	x.must(err)
	return batches
}

func testPermits(t *testing.T, server *postgrestest.Server) {
	x := sharing(t, server.URL(), frontier.PostgresOptions{})
	for i := range 30 {
		x.add(page(fmt.Sprint("a/", i)))
	}
	first, second := x.join(), x.join()
	report := func(s *frontier.Session, host frontier.HostProgress, returned ...int64) {
		host.Name, host.PermitsReturned = "a", len(returned)
		x.must(s.SaveProgress(x.ctx, frontier.BatchProgress{PermitsReturned: returned, Hosts: []frontier.HostProgress{host}}))
	}
	opening := x.startBatches(first)
	equal(x, "batches of a host whose limit is unknown", len(opening), 1)
	report(first, frontier.HostProgress{Permits: 3, BatchSize: 5})
	more := x.startBatches(second)
	equal(x, "further batches, and their size", []int{len(more), len(more[0].Entries)}, []int{2, 5})

	report(second, frontier.HostProgress{Due: time.Now().Add(time.Hour)}, more[0].ID)
	equal(x, "batches during a Retry-After", len(x.startBatches(first)), 0)
	equal(x, "hosts that the other must wait for", len(get(first.WaitingHosts(x.ctx, time.Now()))(x)), 1)

	later := time.Now().Add(2 * time.Hour)
	equal(x, "a permit is free", get(first.Supply(x.ctx, later))(x).CanCreate, true)
	report(first, frontier.HostProgress{Exclusive: true})
	report(second, frontier.HostProgress{Permits: 3}, more[1].ID)
	equal(x, "a host with a delay gets a second batch", get(first.Supply(x.ctx, later))(x).CanCreate, false)
	x.must(errors.Join(first.Leave(x.ctx), second.Leave(x.ctx)))
	equal(x, "pending once all have left", get(x.Tally(x.ctx))(x)[frontier.Pending], 30)
	equal(x, "the permit is back", get(first.Supply(x.ctx, later))(x).CanCreate, true)
	x.checkCounts()
}

func testEviction(t *testing.T, server *postgrestest.Server) {
	x := sharing(t, server.URL(), frontier.PostgresOptions{})
	refused := func(err error) {
		t.Helper()
		if !errors.Is(err, frontier.ErrEvicted) {
			t.Fatalf("got %v, want the worker to be evicted", err)
		}
	}
	x.add(seed("a/"), seed("b/"))
	late, successor := x.join(), x.join()
	lost := x.startBatches(late)
	x.must(x.ForgetIdleWorkers(x.ctx, time.Hour))
	x.must(successor.Evict(x.ctx, lost[0].ID))
	equal(x, "batches taken over", len(x.startBatches(successor)), 2)
	x.must(successor.Evict(x.ctx, lost[1].ID))

	e := lost[0].Entries[0]
	e.State = frontier.Done
	refused(late.Commit(x.ctx, []frontier.Completion{{Entry: e}}, nil))
	refused(late.Add(x.ctx, frontier.Additions{Links: []frontier.Link{page("a/2")}}))
	refused(late.Report(x.ctx, 0, ""))
	x.must(late.Leave(x.ctx))
	x.join()
	x.must(x.ForgetIdleWorkers(x.ctx, 0))
	workers := get(x.Workers(x.ctx))(x)
	equal(x, "workers, and their batches", []int{len(workers), workers[0].Batches}, []int{1, 2})
	equal(x, "the successor's entry", x.find(e.URL).State, frontier.Taken)

	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Pass++ }))
	refused(successor.Commit(x.ctx, []frontier.Completion{{Entry: e}}, nil))
	x.must(successor.Leave(x.ctx))
	x.checkCounts()
}
