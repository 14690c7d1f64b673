package frontier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrUnreachable reports a shared database that cannot be reached, refuses the login or stays read-only.
var ErrUnreachable = errors.New("cannot reach the database")

// PostgreSQL's codes for the errors that are acted on.
const (
	undefinedTable   = "42P01"
	lockNotAvailable = "55P03"
	deadlockDetected = "40P01"
	readOnly         = "25006"
)

// accessMode says whether statements need a server that accepts writes.
type accessMode bool

const (
	reads  accessMode = false
	writes accessMode = true
)

// outage is a time in which transactions do not get through. All of them share it, or each would wait anew.
type outage struct {
	began time.Time
	// readOnly is set while the server answers but takes no writes, as during a failover.
	readOnly atomic.Bool
	reported atomic.Bool
}

// retry calls attempt, with a connection, until it ends for another reason than an outage or a lock.
func (db *Postgres) retry(ctx context.Context, mode accessMode, attempt attemptFunc) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		result, err := db.try(ctx, attempt)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if result == answered {
			db.endOutage(mode)
			switch codeOf(err) {
			case lockNotAvailable:
				db.disconnectStalledWriters(ctx)
				continue
			case deadlockDetected:
				continue
			case undefinedTable:
				return ErrNoJob
			}
			return err
		}
		timedOut := db.noteOutage(result, err)
		err = db.unreachable(err)
		if timedOut {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		case <-db.lifetime.Done():
			return err
		}
	}
}

type attemptFunc func(context.Context, *pgxpool.Conn) error

// attemptResult is what one attempt showed of the server.
type attemptResult int

const (
	answered       attemptResult = iota
	lostConnection               // which alone is not worth telling the user
	unavailable
)

func (db *Postgres) try(ctx context.Context, attempt attemptFunc) (attemptResult, error) {
	ctx, release := db.whileAnswering(ctx)
	defer release()
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return unavailable, cmp.Or(context.Cause(ctx), err)
	}
	defer conn.Release()
	link := conn.Conn()
	err = attempt(ctx, conn)
	switch {
	case err == nil:
		return answered, nil
	case ctx.Err() != nil:
		return unavailable, context.Cause(ctx)
	case codeOf(err) == readOnly:
		db.pool.Reset() // a new connection may lead to the new primary server
		return unavailable, err
	case link.IsClosed():
		return lostConnection, err
	}
	return answered, err
}

// noteOutage begins or continues an outage, and reports whether it has lasted too long.
func (db *Postgres) noteOutage(result attemptResult, err error) (timedOut bool) {
	db.outage.CompareAndSwap(nil, &outage{began: time.Now()})
	current := db.outage.Load()
	if current == nil {
		return false // another transaction has just got through
	}
	current.readOnly.Store(codeOf(err) == readOnly)
	if result == unavailable && db.OnOutage != nil && current.reported.CompareAndSwap(false, true) {
		db.OnOutage(db.unreachable(err))
	}
	return time.Since(current.began) > db.OutageTimeout
}

func (db *Postgres) endOutage(mode accessMode) {
	current := db.outage.Load()
	if current == nil || mode == reads && current.readOnly.Load() {
		return
	}
	if db.outage.CompareAndSwap(current, nil) && current.reported.Load() {
		db.OnOutage(nil)
	}
}

// whileAnswering returns a context that ends if the server has fallen silent, as behind a broken network. A statement
// may rightly take long, so the test is whether a new connection gets an answer.
func (db *Postgres) whileAnswering(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(db.StallTimeout, func() {
		for ctx.Err() == nil {
			_, err, _ := db.probes.Do("", func() (any, error) { return nil, db.probe() })
			if err != nil {
				cancel(err)
			}
			select {
			case <-time.After(db.StallTimeout):
			case <-ctx.Done():
			}
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// probe returns an error if a new connection gets no answer, not even a refusal.
func (db *Postgres) probe() error {
	conn, err := pgconn.ConnectConfig(db.lifetime, &db.pool.Config().ConnConfig.Config)
	if err == nil {
		_ = conn.Close(db.lifetime) // it has answered
	} else if isTimeout(err) || db.lifetime.Err() != nil {
		return err
	}
	return nil
}

func isTimeout(err error) bool {
	return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// disconnectStalledWriters ends the connections of writers that have kept the server waiting for too long. The server
// does so itself only between statements, and a process can freeze while it sends one or reads its answer.
func (db *Postgres) disconnectStalledWriters(ctx context.Context) {
	// If this fails, the wait for the lock simply goes on.
	_, _ = db.pool.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE relation = to_regclass('receipts') AND granted AND mode <> 'AccessShareLock'
		AND datname = current_database() AND wait_event_type = 'Client'
		AND state_change < clock_timestamp() - $1::interval`, db.StallTimeout)
}

// unreachable gives the cause of an outage in one line.
func (db *Postgres) unreachable(err error) error {
	cause := strings.TrimSpace(err.Error()[strings.LastIndexByte(err.Error(), '\n')+1:]) // each address has a line
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = refusal.Message
	} else if isTimeout(err) {
		cause = "no answer in time"
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		cause = network.Err.Error()
	} else if name, ok := errors.AsType[*net.DNSError](err); ok {
		cause = name.Err
	}
	return fmt.Errorf("%w at %s: %s", ErrUnreachable, db.address, cause)
}
