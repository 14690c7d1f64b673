package frontier

import (
	"context"
	"errors"
	"time"
)

// ErrEvicted reports that a worker's session is over: its batches went to others, or the job's settings have changed.
var ErrEvicted = errors.New("the worker's session has ended")

// Session is one worker's part in a shared job, from when it joins until it leaves or is evicted.
type Session struct {
	// Frontier refuses every write with ErrEvicted once the session is over. It is not to be closed.
	*Frontier
	// ID is never used for another session.
	ID int64

	joined Job
}

// Worker is a session as others see it.
type Worker struct {
	ID   int64
	Name string
	// Batches counts those that it is running.
	Batches int
	// Load and Report are as it last gave them to [Session.Report], and Silence is the time since it did.
	Load    int
	Report  string
	Silence time.Duration
}

// Join begins a session on the job as it now is.
func (db *Postgres) Join(ctx context.Context, name string) (*Session, error) {
	s := &Session{Frontier: db.Frontier()}
	err := s.writeConcurrently(ctx, func(c *change) error {
		s.joined = c.job
		return query(c, `INSERT INTO workers (name) VALUES ($1) RETURNING id`,
			func(r Scanner) error { return r.Scan(&s.ID) }, name)
	})
	s.session = s
	return s, err
}

// Serves reports whether job is still the one that the session began with.
func (s *Session) Serves(job Job) bool {
	return job.Pass == s.joined.Pass && job.WorkerProfile == s.joined.WorkerProfile
}

// beginSharedWrite reads what other processes may have changed: the job, and whether the session still stands. Only
// an exclusive write changes either, so they hold until this write ends.
func (f *Frontier) beginSharedWrite(tx *postgresTx) error {
	if f.session == nil {
		return f.loadJob(tx)
	}
	isListed := false
	tx.holding = true // the answer comes with that of loadJob
	err := query(tx, `SELECT TRUE FROM workers WHERE id = $1`,
		func(r Scanner) error { return r.Scan(&isListed) }, f.session.ID)
	tx.holding = false
	if err == nil {
		err = f.loadJob(tx)
	}
	if err == nil && (!isListed || !f.session.Serves(f.job)) {
		return ErrEvicted
	}
	return err
}

// Report tells the other processes how the worker is doing.
func (s *Session) Report(ctx context.Context, load int, report string) error {
	return s.shared.autocommit(ctx, writes, func(tx Tx) error {
		isListed, err := changes(tx, `UPDATE workers SET seen = clock_timestamp(), busy = $2, report = $3 WHERE id = $1`,
			s.ID, load, report)
		if err == nil && !isListed {
			return ErrEvicted
		}
		return err
	})
}

// Leave ends the session, if it is not over yet. The worker must have no request in flight. The batches that nobody
// has started are undone too, so that no URL stays taken once the last worker has left.
func (s *Session) Leave(ctx context.Context) error {
	return s.shared.Frontier().write(ctx, func(c *change) error {
		if err := exec(c, `DELETE FROM workers WHERE id = $1`, s.ID); err != nil {
			return err
		}
		return c.undoBatches(`worker = $1 OR worker IS NULL`, s.ID)
	})
}

// Evict undoes a batch that was not finished in time. If a worker had started it, that worker's session ends and all
// of its batches are undone, so that it can store nothing if it wakes up.
func (f *Frontier) Evict(ctx context.Context, batch int64) error {
	const findWorker = `SELECT coalesce(worker, 0) FROM batches WHERE id = $1`
	workers, err := read(ctx, f.db, findWorker, scanValue[int64], batch)
	if err != nil || len(workers) == 0 {
		return err
	}
	return f.write(ctx, func(c *change) error {
		workers, err := collect(c, findWorker, scanValue[int64], batch)
		if err != nil || len(workers) == 0 {
			return err
		}
		if err := exec(c, `DELETE FROM workers WHERE id = $1`, workers[0]); err != nil {
			return err
		}
		return c.undoBatches(`id = $1 OR worker = $2`, batch, workers[0])
	})
}

// ForgetIdleWorkers ends the sessions that hold no batch and have been silent for longer than silence.
func (f *Frontier) ForgetIdleWorkers(ctx context.Context, silence time.Duration) error {
	const gone = ` FROM workers WHERE seen < clock_timestamp() - $1::interval
		AND NOT EXISTS (SELECT FROM batches WHERE worker = workers.id)`
	ids, err := read(ctx, f.db, `SELECT id`+gone, scanValue[int64], silence)
	if err != nil || len(ids) == 0 {
		return err
	}
	return f.write(ctx, func(c *change) error { return exec(c, `DELETE`+gone, silence) })
}

// Workers returns the sessions, oldest first. A database that is not shared has none.
func (f *Frontier) Workers(ctx context.Context) ([]Worker, error) {
	if f.shared == nil {
		return nil, nil
	}
	return read(ctx, f.db, `SELECT id, name, (SELECT count(*) FROM batches WHERE worker = workers.id), busy, report,
		clock_timestamp() - seen FROM workers ORDER BY id`,
		func(r Scanner) (w Worker, err error) {
			err = r.Scan(&w.ID, &w.Name, &w.Batches, &w.Load, &w.Report, &w.Silence)
			return w, err
		})
}

// changes runs a statement once, and reports whether it changed any row.
func changes(tx Tx, statement string, args ...any) (bool, error) {
	changed, err := tx.Exec(statement, 1, func(int) []any { return args })
	return err == nil && changed[0], err
}
