package frontier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"
)

// PostgresOptions sets how a shared database is used.
type PostgresOptions struct {
	// StallTimeout is how long a process may be silent in the middle of a write before its connection is cut. It is
	// also how often a slow transaction checks that the server still answers. Default 5s.
	StallTimeout time.Duration
	// OutageTimeout is how long a database that has been reached may stay away, or read-only, before a transaction
	// fails with ErrUnreachable. Default 10m.
	OutageTimeout time.Duration
	// OnOutage, if set, is told why the database is away, and nil when it is back.
	OnOutage func(error)
}

// Postgres is a DB that processes on many machines can share. It outlasts lost connections, restarts and failovers of
// the server, and stores each write exactly once.
type Postgres struct {
	PostgresOptions
	pool     *pgxpool.Pool
	schema   string
	address  string // the server and database, without the login
	lockKey  int32  // tells this schema's advisory locks from those of others
	lifetime context.Context

	outage atomic.Pointer[outage] // nil while transactions get through
	probes singleflight.Group

	writing     sync.Mutex // one handle's writes run one at a time
	writer      int64      // this handle's row in the table of receipts
	serial      int64      // the number of its latest write
	hasReceipts bool       // that table is known to exist
}

// The classes of advisory lock.
const (
	createSchemaLock int32 = 0x63726c00 + iota
	aloneLock
)

// sessionSettings takes the schema and the stall timeout. Every statement is written for an index, and a plan that
// was made while the tables were empty would otherwise go on scanning them when they are not. Nor does a
// plan know that a LIMIT is small, so it would start parallel workers for each page of a long listing.
const sessionSettings = `SET search_path = "%s"; SET lock_timeout = %d; SET idle_in_transaction_session_timeout = %[2]d;
	SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off;
	SET enable_sort = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
	SET max_parallel_workers_per_gather = 0`

// OpenPostgres connects to the database at a postgres:// URL. The job's tables are in the schema that the URL's
// search_path names, or in "crawl"; the first write creates it. Once ctx has ended, no transaction waits for a
// database that is away.
func OpenPostgres(ctx context.Context, url string, options PostgresOptions) (*Postgres, error) {
	options.StallTimeout = cmp.Or(options.StallTimeout, 5*time.Second)
	options.OutageTimeout = cmp.Or(options.OutageTimeout, 10*time.Minute)
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // which may quote a password
		return nil, errors.New("the database's URL, or a file that it names, cannot be read: " +
			"write it as postgres://user@host:5432/database")
	}
	conn := config.ConnConfig
	db := &Postgres{
		PostgresOptions: options,
		lifetime:        ctx,
		writer:          rand.Int64(),
		schema:          cmp.Or(conn.RuntimeParams["search_path"], "crawl"),
		address:         fmt.Sprintf("%s:%d/%s", conn.Host, conn.Port, conn.Database),
	}
	if !regexp.MustCompile(`^[a-z_][a-z0-9_]{0,39}$`).MatchString(db.schema) {
		return nil, fmt.Errorf("search_path=%s: name one schema, in up to 40 lower-case letters, digits and underscores",
			db.schema)
	}
	db.lockKey = int32(crc32.ChecksumIEEE([]byte(db.schema)) >> 1)

	// The settings are made with SET, since a pooler refuses them as start-up parameters.
	delete(conn.RuntimeParams, "search_path")
	conn.RuntimeParams["application_name"] = "crawl"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(sessionSettings, db.schema, options.StallTimeout.Milliseconds()))
		return err
	}
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	config.MaxConns, config.MaxConnIdleTime = 6, time.Minute
	db.pool, err = pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := db.pool.Ping(ctx); err != nil {
		db.pool.Close()
		return nil, cmp.Or(ctx.Err(), db.unreachable(err))
	}
	return db, nil
}

// Frontier returns the frontier in db, whether or not it has tables yet: [Frontier.Reload] tells.
func (db *Postgres) Frontier() *Frontier { return newFrontier(db) }

// Pool returns the connections, for tables that stand beside the frontier's.
func (db *Postgres) Pool() *pgxpool.Pool { return db.pool }

// Schema returns the name of the schema that holds the job.
func (db *Postgres) Schema() string { return db.schema }

// String names the server, the database and the schema.
func (db *Postgres) String() string { return db.address + " (schema " + db.schema + ")" }

const (
	beginWrite = "BEGIN ISOLATION LEVEL READ COMMITTED"
	beginRead  = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
)

// errAlreadyWritten ends an attempt at a write whose receipt exists.
var errAlreadyWritten = errors.New("the write has been committed before")

// Write implements [DB]. It makes the writes of all other processes wait, so it is for rare changes.
func (db *Postgres) Write(ctx context.Context, fn func(Tx) error) error {
	// Every write begins with its receipt, so locking that table keeps them all out.
	return db.write(ctx, []string{beginWrite, "LOCK TABLE receipts IN EXCLUSIVE MODE"}, fn)
}

// writeConcurrently is Write for a function that locks the rows that it reads and then changes. It overlaps with
// other such writes.
func (db *Postgres) writeConcurrently(ctx context.Context, fn func(Tx) error) error {
	return db.write(ctx, []string{beginWrite}, fn)
}

// write leaves a receipt, by which the next attempt knows whether a COMMIT whose answer was lost took effect.
func (db *Postgres) write(ctx context.Context, begin []string, fn func(Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if !db.hasReceipts {
		if err := db.transact(ctx, writes, []string{beginWrite}, db.createSchema); err != nil {
			return err
		}
		db.hasReceipts = true
	}
	db.serial++
	err := db.transact(ctx, writes, begin, func(tx Tx) error {
		// The receipt goes with fn's first statement, which fails if it exists.
		tx.(*postgresTx).queue(`INSERT INTO receipts (writer, serial) VALUES ($1, $2)
			ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial WHERE receipts.serial < excluded.serial`,
			[]any{db.writer, db.serial}).Exec(func(tag pgconn.CommandTag) error {
			if tag.RowsAffected() == 0 {
				return errAlreadyWritten
			}
			return nil
		})
		return fn(tx)
	})
	if errors.Is(err, errAlreadyWritten) {
		return nil
	}
	return err
}

// createSchema creates what a write needs. It asks first, since a role that was given a schema may have no right to
// create one.
func (db *Postgres) createSchema(tx Tx) error {
	var hasSchema, hasReceipts bool
	err := exec(tx, `SELECT pg_advisory_xact_lock($1, $2)`, createSchemaLock, db.lockKey)
	if err == nil {
		err = query(tx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = '`+db.schema+`'),
			EXISTS (SELECT FROM pg_tables WHERE schemaname = '`+db.schema+`' AND tablename = 'receipts')`,
			func(r Scanner) error { return r.Scan(&hasSchema, &hasReceipts) })
	}
	if err == nil && !hasSchema {
		err = exec(tx, `CREATE SCHEMA `+pgx.Identifier{db.schema}.Sanitize())
	}
	if err == nil && !hasReceipts {
		err = exec(tx, `CREATE TABLE receipts (writer BIGINT PRIMARY KEY, serial BIGINT NOT NULL)`)
	}
	return err
}

// Read implements [DB].
func (db *Postgres) Read(ctx context.Context, fn func(Tx) error) error {
	return db.transact(ctx, reads, []string{beginRead}, fn)
}

// autocommit runs statements outside a transaction, which saves two round trips. They must do no harm if run twice.
func (db *Postgres) autocommit(ctx context.Context, mode accessMode, fn func(Tx) error) error {
	return db.retry(ctx, mode, func(ctx context.Context, conn *pgxpool.Conn) error {
		return fn(&postgresTx{ctx: ctx, conn: conn})
	})
}

func (db *Postgres) transact(ctx context.Context, mode accessMode, begin []string, fn func(Tx) error) error {
	return db.retry(ctx, mode, func(ctx context.Context, conn *pgxpool.Conn) error {
		tx := &postgresTx{ctx: ctx, conn: conn}
		for _, statement := range begin {
			tx.queue(statement, nil) // to be sent with fn's first
		}
		err := fn(tx)
		if err == nil {
			err = tx.commit()
		}
		if err != nil {
			tx.rollBack()
		}
		return err
	})
}

// Alone runs fn while no other process runs one for the same job. The promise holds for as long as the connection does.
func (db *Postgres) Alone(ctx context.Context, fn func() error) error {
	var holder *pgx.Conn
	err := db.retry(ctx, reads, func(ctx context.Context, conn *pgxpool.Conn) error {
		_, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1, $2)`, aloneLock, db.lockKey)
		if err == nil {
			holder = conn.Hijack()
		}
		return err
	})
	if err != nil {
		return err
	}
	defer holder.Close(context.WithoutCancel(ctx))
	return fn()
}

// Close implements [DB].
func (db *Postgres) Close() error {
	if db.hasReceipts {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = db.pool.Exec(ctx, `DELETE FROM receipts WHERE writer = $1`, db.writer) // one that stays does no harm
	}
	db.pool.Close()
	return nil
}
