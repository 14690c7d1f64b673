package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/rivertype"
)

const (
	// rescueAfter is how long after its start River takes a job for stuck, and gives it to another worker. River looks
	// for such jobs every 30 seconds.
	rescueAfter = 20 * time.Second
	// extendAfter is the age at which a running job is given more time. Most batches have ended by then.
	extendAfter = 3 * time.Second
	// safetyMargin is how long before a rescue a worker stops its requests. Clocks may differ by as much.
	safetyMargin = 2 * time.Second
)

// errOutOfTouch reports that a worker could not extend its jobs in time, so that River may have rescued them.
var errOutOfTouch = errors.New("the worker was out of touch with the database for too long")

// deadlines keeps River from rescuing the jobs of a worker that is alive, such as a batch with a long transfer.
//
// River judges a job by its column attempted_at alone, and checks that again in the statement that rescues it. Moving
// it forward therefore gives the job another rescueAfter.
type deadlines struct {
	pool *pgxpool.Pool

	mu        sync.Mutex
	started   map[*rivertype.JobRow]time.Time // or was last extended
	safeUntil time.Time
}

func newDeadlines(pool *pgxpool.Pool) *deadlines {
	return &deadlines{pool: pool, started: map[*rivertype.JobRow]time.Time{}, safeUntil: safeUntil(time.Now())}
}

// safeUntil returns when a rescue could be near, if at the given time no job was older than extendAfter. It goes by the
// wall clock, since Go's own may stand still while the machine is suspended.
func safeUntil(checked time.Time) time.Time {
	return checked.Add(rescueAfter - extendAfter - safetyMargin).Round(0)
}

// track extends a job until forget is called.
func (d *deadlines) track(job *rivertype.JobRow) (forget func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.started[job] = time.Now()
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.started, job)
	}
}

// next returns the time until which none of the worker's jobs can have been rescued.
func (d *deadlines) next() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.safeUntil
}

func (d *deadlines) missed() bool { return time.Now().After(d.next()) }

// extend gives more time to the jobs that need it. A failure of the database is no error until the deadline has passed.
func (d *deadlines) extend(ctx context.Context) error {
	now := time.Now()
	old := d.olderThan(now.Add(-extendAfter))
	err := d.store(ctx, old)
	if d.missed() {
		return errOutOfTouch
	}
	if err != nil {
		return nil //nolint:nilerr // the next call tries again
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.safeUntil = safeUntil(now)
	for _, job := range old {
		if _, isRunning := d.started[job]; isRunning {
			d.started[job] = now
		}
	}
	return nil
}

func (d *deadlines) olderThan(limit time.Time) (jobs []*rivertype.JobRow) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for job, started := range d.started {
		if started.Before(limit) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (d *deadlines) store(ctx context.Context, jobs []*rivertype.JobRow) error {
	if len(jobs) == 0 {
		return nil
	}
	ids, attempts := make([]int64, len(jobs)), make([]int, len(jobs))
	for i, job := range jobs {
		ids[i], attempts[i] = job.ID, job.Attempt
	}
	ctx, cancel := context.WithDeadline(ctx, d.next())
	defer cancel()
	_, err := d.pool.Exec(ctx, `UPDATE river_job SET attempted_at = now()
		FROM unnest($1::bigint[], $2::bigint[]) AS mine (id, attempt)
		WHERE river_job.id = mine.id AND river_job.attempt = mine.attempt AND state = 'running'`, ids, attempts)
	return err
}
