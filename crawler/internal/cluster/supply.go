package cluster

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"example.com/crawl/storage/frontier"
)

const (
	// fullLoad is the load that a worker reports while it has no room for another batch.
	fullLoad = -1
	// longestSilence is how long a worker may be unheard of and still be counted on to take its share.
	longestSilence = 2 * time.Second
	// rescuedInterval is how often a worker fetches a job although no batch is unstarted, in order to find rescued jobs.
	rescuedInterval = time.Second
)

// supplier keeps River's queue stocked with as many batches as its worker has room for, and lets River fetch them.
// Batches are made only on demand, so that an urgent URL does not wait behind a long queue. Any worker may get them.
type supplier struct {
	db      *frontier.Postgres
	session *frontier.Session
	client  *river.Client[pgx.Tx]
	limiter *fetchLimiter

	// queuesChanged is set when this worker has added URLs or returned permits.
	queuesChanged atomic.Bool
	workers       atomic.Pointer[[]frontier.Worker]
	// reportedLoad is what the other workers are told.
	reportedLoad atomic.Int64

	polled, fetched time.Time
	lastWanted      int
}

// refill is given what [batchSource.room] returns, and the number of batches that the worker has.
func (s *supplier) refill(ctx context.Context, room, reserve, load int) error {
	s.reportedLoad.Store(int64(load))
	if room <= 0 {
		s.reportedLoad.Store(fullLoad)
	}
	wanted := min(room+reserve, maxBatches-load)
	wantsMore := wanted > s.lastWanted
	s.lastWanted = wanted
	if wanted <= 0 {
		s.limiter.allow(0)
		return nil
	}
	now := time.Now()
	queuesChanged := s.queuesChanged.Swap(false)
	if !wantsMore && !queuesChanged && now.Sub(s.polled) < pollInterval {
		return nil
	}
	s.polled = now
	unstarted, err := s.stock(ctx, wanted)
	if err != nil {
		return err
	}
	if unstarted < wanted { // work is scarce, so this worker leaves some to those that have less
		wanted = min(wanted, room, unstarted, fairShare(*s.workers.Load(), s.session.ID, load, unstarted)-load)
	}
	if room > 0 && now.Sub(s.fetched) > rescuedInterval {
		s.fetched = now
		wanted = max(wanted, 1)
	}
	s.limiter.allow(wanted)
	return nil
}

// stock creates batches until n of them wait to be started, if it can, and returns how many do.
func (s *supplier) stock(ctx context.Context, n int) (int, error) {
	supply, err := s.session.Supply(ctx, time.Now())
	if err != nil || !supply.CanCreate || supply.Unstarted >= n {
		return supply.Unstarted, err
	}
	created, err := s.session.CreateBatches(ctx, time.Now(), n-supply.Unstarted, s.enqueue)
	return supply.Unstarted + created, err
}

func (s *supplier) enqueue(ctx context.Context, tx pgx.Tx, batches []int64) error {
	jobs := make([]river.InsertManyParams, len(batches))
	for i, id := range batches {
		jobs[i] = river.InsertManyParams{Args: batchJob{id}, InsertOpts: &river.InsertOpts{Queue: batchQueue}}
	}
	_, err := s.client.InsertManyTx(ctx, tx, jobs)
	return cmp.Or(permanentQueueError(s.db, err), err)
}

// fairShare returns how many batches each worker would have if those with room had equal shares. load is the present
// number for the worker self, whose entry in workers may be out of date.
func fairShare(workers []frontier.Worker, self int64, load, unstarted int) int {
	total, among := load+unstarted, 1
	for _, w := range workers {
		if w.ID != self && w.Load != fullLoad && w.Silence < longestSilence {
			total += w.Load
			among++
		}
	}
	return (total + among - 1) / among
}
