package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"example.com/crawl/storage/frontier"
)

const (
	// reviewInterval is how often a worker looks at its own batches, which takes no database.
	reviewInterval = 10 * time.Millisecond
	// pollInterval is how often it asks the database for new work, and for the Retry-After that other workers got.
	pollInterval = 100 * time.Millisecond
)

// batchJob asks a worker to run a batch, whose entries are in the frontier.
type batchJob struct {
	Batch int64 `json:"batch"`
}

func (batchJob) Kind() string { return "batch" }

// batchRunner passes the batches that River delivers to the dispatcher, and stores what becomes of them. One loop does
// so for all batches, so that many share a transaction.
type batchRunner struct {
	session   *frontier.Session
	source    *batchSource
	deadlines *deadlines
	supplier  *supplier
	// onWorkersChanged is called before any URL is requested that an evicted worker may have had.
	onWorkersChanged func(context.Context) error
	stopped          <-chan struct{} // is closed once the loop has ended

	knownSessions []int64
	polledWaits   time.Time

	running map[int64]chan struct{} // each is closed when its batch has finished

	mu      sync.Mutex
	arrived map[int64]chan struct{}
}

// work is the body of a batch's job. It returns nil only once the batch is gone from the frontier, since River lets a
// late attempt complete a job that another attempt is running.
func (r *batchRunner) work(ctx context.Context, job *river.Job[batchJob]) error {
	if job.Attempt > 1 { // the first attempt failed, or River has rescued the job from it
		r.supplier.limiter.release(1)
		return r.session.Evict(ctx, job.Args.Batch)
	}
	defer r.deadlines.track(job.JobRow)()
	finished := make(chan struct{})
	r.mu.Lock()
	r.arrived[job.Args.Batch] = finished
	r.mu.Unlock()
	select { // ctx is ignored: it ends at the job's first deadline, which may have been extended
	case <-finished:
		return nil
	case <-r.stopped:
		return frontier.ErrEvicted
	}
}

// step is one round of the loop.
func (r *batchRunner) step(ctx context.Context) error {
	if err := r.startArrived(ctx); err != nil {
		return err
	}
	if err := r.saveProgress(ctx); err != nil {
		return err
	}
	room, reserve := r.source.room()
	if err := r.supplier.refill(ctx, room, reserve, len(r.running)); err != nil {
		return err
	}
	return r.pollWaits(ctx)
}

func (r *batchRunner) startArrived(ctx context.Context) error {
	r.mu.Lock()
	arrived := maps.Clone(r.arrived)
	clear(r.arrived)
	r.mu.Unlock()
	if len(arrived) == 0 {
		return nil
	}
	defer r.supplier.limiter.release(len(arrived))
	started, sessions, err := r.session.StartBatches(ctx, slices.Sorted(maps.Keys(arrived)))
	if err == nil && !slices.Equal(sessions, r.knownSessions) {
		r.knownSessions = sessions
		err = r.onWorkersChanged(ctx)
	}
	if err != nil {
		return err
	}
	for _, batch := range started {
		r.running[batch.ID] = arrived[batch.ID]
		delete(arrived, batch.ID)
		r.source.add(ctx, batch)
	}
	for _, finished := range arrived { // these were undone while they waited in the queue
		close(finished)
	}
	return nil
}

// onWrite is the frontier's listener.
func (r *batchRunner) onWrite(update frontier.QueueUpdate) {
	if len(update.Hosts) > 0 {
		r.supplier.queuesChanged.Store(true)
	}
	r.source.committed(update.Committed)
}

// saveProgress returns the permits that are no longer needed, and ends the batches that have nothing left.
func (r *batchRunner) saveProgress(ctx context.Context) error {
	progress := r.source.review()
	if progress.IsEmpty() {
		return nil
	}
	// The source reports each change only once, so the write must not be cancelled.
	if err := r.session.SaveProgress(context.WithoutCancel(ctx), progress); err != nil {
		return err
	}
	for _, id := range progress.Finished {
		close(r.running[id])
		delete(r.running, id)
	}
	return nil
}

// pollWaits makes the dispatcher obey a Retry-After that another worker has received.
func (r *batchRunner) pollWaits(ctx context.Context) error {
	now := time.Now()
	if len(r.running) == 0 || now.Sub(r.polledWaits) < pollInterval {
		return nil
	}
	r.polledWaits = now
	hosts, err := r.session.WaitingHosts(ctx, now)
	r.source.delay(hosts)
	return err
}
