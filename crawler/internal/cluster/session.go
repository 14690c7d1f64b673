package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// session keeps a worker's pipeline supplied with work, from when it joins the job until it leaves or is evicted.
type session struct {
	db        *frontier.Postgres
	stored    *frontier.Session
	deadlines *deadlines
	source    *batchSource
	follower  *follower
	orphans   *orphanCleaner
	pack      func(context.Context, frontier.Shard) error
	log       zerolog.Logger

	client   *river.Client[pgx.Tx]
	supplier *supplier
	seeded   atomic.Bool
}

// run works until ctx ends, which is when the pipeline has drained. If the session cannot go on, it calls abort at
// once, which ends every request.
func (s *session) run(ctx context.Context, abort func(error)) {
	// River stops last. A batch's job that it cuts short is retried, which evicts the worker.
	riverCtx, stopRiver := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRiver()
	batches, err := s.prepare(ctx, riverCtx.Done())
	if err != nil {
		abort(err)
		return
	}
	alarm := time.AfterFunc(time.Until(s.deadlines.next()), func() { abort(errOutOfTouch) })
	defer alarm.Stop()
	s.source.dispatcher.ServeUntil(s.deadlines.next())

	repeat := func(group *sync.WaitGroup, interval time.Duration, step func(context.Context) error) {
		group.Go(func() {
			err := step(ctx)
			for err == nil && retry.Sleep(ctx, interval) == nil {
				err = step(ctx)
			}
			if ctx.Err() == nil {
				abort(err)
			}
		})
	}
	var loops, queue sync.WaitGroup
	repeat(&queue, viewInterval, func(context.Context) error { return s.runRiver(riverCtx) })
	repeat(&loops, viewInterval, func(ctx context.Context) error { return s.extendDeadlines(ctx, alarm) })
	repeat(&loops, viewInterval, s.synchronize)
	repeat(&loops, reviewInterval, batches.step)
	loops.Wait()

	s.supplier.limiter.allow(0)
	if errors.Is(context.Cause(ctx), context.Canceled) {
		_ = batches.saveProgress(ctx) // it stores the hosts' delays; Leave returns the permits and URLs
	}
	stopRiver()
	queue.Wait()
}

// prepare connects River's workers to the pipeline. The jobs of batches end when stopped is closed.
func (s *session) prepare(ctx context.Context, stopped <-chan struct{}) (_ *batchRunner, err error) {
	s.supplier = &supplier{db: s.db, session: s.stored, limiter: new(fetchLimiter)}
	s.supplier.workers.Store(new([]frontier.Worker))
	batches := &batchRunner{
		session: s.stored, source: s.source, deadlines: s.deadlines, supplier: s.supplier,
		onWorkersChanged: s.orphans.clear, stopped: stopped,
		running: map[int64]chan struct{}{}, arrived: map[int64]chan struct{}{},
	}
	s.stored.Listen(batches.onWrite)

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(batches.work))
	river.AddWorker(workers, river.WorkFunc(s.upkeep))
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[shardJob]) error {
		return s.packShard(ctx, job)
	}))
	s.client, err = newRiverClient(s.db, s.supplier.limiter, workers)
	s.supplier.client = s.client
	return batches, err
}

// runRiver runs jobs until ctx ends. If River cannot start for the moment, it returns nil, to be called again.
func (s *session) runRiver(ctx context.Context) error {
	if err := s.client.Start(ctx); err != nil {
		return permanentQueueError(s.db, err)
	}
	<-s.client.Stopped()
	return nil
}

func (s *session) extendDeadlines(ctx context.Context, alarm *time.Timer) error {
	if err := s.deadlines.extend(ctx); err != nil {
		return err
	}
	s.source.dispatcher.ServeUntil(s.deadlines.next())
	alarm.Reset(time.Until(s.deadlines.next()))
	return nil
}

// synchronize carries out the job's commands, and tells the other processes how this worker is doing.
func (s *session) synchronize(ctx context.Context) error {
	view, err := loadView(ctx, s.stored.Frontier)
	if err != nil {
		return err
	}
	if !s.stored.Serves(view.Job) {
		return frontier.ErrEvicted
	}
	s.seeded.Store(view.Seeded)
	s.supplier.workers.Store(&view.Workers)
	report, err := s.follower.follow(ctx, view)
	if err != nil {
		return err
	}
	return s.stored.Report(ctx, int(s.supplier.reportedLoad.Load()), report)
}
