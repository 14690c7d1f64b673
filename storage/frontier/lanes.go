package frontier

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"
)

// Lanes is the number of groups that hosts are divided into among workers.
const Lanes = 64

// LaneOf returns the lane of a host and port.
func LaneOf(host string) int { return int(sha256.Sum256([]byte(host))[0]) % Lanes }

// laneOfURL is LaneOf for a row of urls.
const laneOfURL = `get_byte(sha256(host), 0) % 64`

// lapsed holds for a row of workers whose lease has run out, by the server's clock.
const lapsed = `seen + lease < clock_timestamp()`

// ErrFenced reports that a worker's term is over: it was evicted, or the job's settings have changed.
var ErrFenced = errors.New("the worker no longer holds its lanes")

// Member is one term of a worker in a shared database. Its ID is the epoch of the
// lanes that it holds: no two terms have the same, and each write checks it.
type Member struct {
	// Frontier shows only the hosts in the member's lanes, and once the term is over
	// every write through it fails with ErrFenced. It is not to be closed.
	*Frontier
	ID int64

	whole  *Frontier
	joined Job
}

// Worker is a member as others see it.
type Worker struct {
	ID   int64
	Name string
	// Busy and Report are as it last gave them to Renew.
	Busy   int
	Report string
	// Silence is the time since it did, and Lapsed is set when that is longer than its lease.
	Silence time.Duration
	Lapsed  bool
}

// Enlist begins a term, on the job as it now is, that lasts for lease unless it is renewed.
func (f *Frontier) Enlist(ctx context.Context, name string, lease time.Duration) (*Member, error) {
	m := &Member{Frontier: newFrontier(f.db), whole: f}
	err := f.write(ctx, func(c *change) error {
		m.joined = c.job
		return query(c, `INSERT INTO workers (name, lease) VALUES ($1, $2) RETURNING id`,
			func(r Scanner) error { return r.Scan(&m.ID) }, name, lease)
	})
	m.member, m.job = m, m.joined
	return m, err
}

// Serves reports whether job is still the one that the term began with.
func (m *Member) Serves(job Job) bool {
	return job.Pass == m.joined.Pass && job.WorkerProfile == m.joined.WorkerProfile
}

// catchUp begins a write to a shared database.
func (f *Frontier) catchUp(tx Tx) error {
	if err := f.loadJob(tx); err != nil || f.member == nil {
		return err
	}
	enlisted := false
	err := query(tx, `SELECT TRUE FROM workers WHERE id = $1`, func(r Scanner) error { return r.Scan(&enlisted) }, f.member.ID)
	if err == nil && (!enlisted || !f.member.Serves(f.job)) {
		return ErrFenced
	}
	return err
}

// Renew extends the lease, and tells the others in how many lanes the member has work.
// It waits for no other write, so that a long one costs nobody a lease.
func (m *Member) Renew(ctx context.Context, busy int, report string) error {
	return m.shared.autocommit(ctx, writes, func(tx Tx) error {
		renewed, err := changes(tx, `UPDATE workers SET seen = clock_timestamp(), busy = $2, report = $3 WHERE id = $1`, m.ID, busy, report)
		if err == nil && !renewed {
			return ErrFenced
		}
		return err
	})
}

// changes runs a statement once, and reports whether it changed any row.
func changes(tx Tx, statement string, args ...any) (bool, error) {
	changed, err := tx.Exec(statement, 1, func(int) []any { return args })
	return err == nil && changed[0], err
}

// Adopt takes a lane, and reports whether it was vacant.
func (m *Member) Adopt(ctx context.Context, lane int) (adopted bool, err error) {
	err = m.write(ctx, func(c *change) (err error) {
		adopted, err = changes(c, `UPDATE lanes SET worker = $2 WHERE number = $1 AND worker IS NULL`, lane, m.ID)
		return err
	})
	return adopted, err
}

// Cede gives up a lane, unless some entry in it is still taken.
func (m *Member) Cede(ctx context.Context, lane int) (ceded bool, err error) {
	err = m.write(ctx, func(c *change) (err error) {
		ceded, err = changes(c, `UPDATE lanes SET worker = NULL WHERE number = $1 AND worker = $2
			AND NOT EXISTS (SELECT FROM urls WHERE state = 'taken' AND `+laneOfURL+` = $1)`, lane, m.ID)
		return err
	})
	return ceded, err
}

// Resign ends the term, if it is not over yet. The member must have no request in flight.
func (m *Member) Resign(ctx context.Context) error { return m.whole.dismiss(ctx, `id = $1`, m.ID) }

// Evict ends the terms whose leases have run out.
func (f *Frontier) Evict(ctx context.Context) error {
	return f.dismiss(ctx, lapsed)
}

// dismiss ends terms. Their lanes become vacant, with all that was taken from them put back.
func (f *Frontier) dismiss(ctx context.Context, which string, args ...any) error {
	return f.write(ctx, func(c *change) error {
		if some, err := changes(c, `DELETE FROM workers WHERE `+which, args...); !some {
			return err
		}
		entries, err := selectEntries(c, `SELECT `+entryColumns+` FROM urls WHERE state = 'taken'
			AND `+laneOfURL+` = ANY (ARRAY (SELECT number FROM lanes WHERE worker IS NULL))`)
		if err != nil {
			return err
		}
		return c.move(entries, Pending)
	})
}

// Workers returns the members, oldest first. A database that is not shared has none.
func (f *Frontier) Workers(ctx context.Context) ([]Worker, error) {
	if f.shared == nil {
		return nil, nil
	}
	return read(ctx, f.db, `SELECT id, name, busy, report, clock_timestamp() - seen, `+lapsed+` FROM workers ORDER BY id`, func(r Scanner) (w Worker, err error) {
		err = r.Scan(&w.ID, &w.Name, &w.Busy, &w.Report, &w.Silence, &w.Lapsed)
		return w, err
	})
}

// VacantLanes returns the lanes that have pending entries and no worker.
func (f *Frontier) VacantLanes(ctx context.Context) ([]int, error) {
	return read(ctx, f.db, `SELECT number FROM lanes WHERE worker IS NULL
		AND (SELECT TRUE FROM hosts WHERE lane = number AND queued > 0 LIMIT 1)`, func(r Scanner) (lane int, err error) {
		err = r.Scan(&lane)
		return lane, err
	})
}
