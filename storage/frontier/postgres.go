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
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"
)

// PostgresOptions sets how a shared database is used.
type PostgresOptions struct {
	// Stall is how long a process may fall silent in the middle of a write, while all
	// others wait for it, before its connection is cut. It is also how often a slow
	// transaction checks that the server still answers. Default 5s.
	Stall time.Duration
	// Patience is how long a database that has been reached may stay away before a
	// transaction fails with ErrUnreachable. Default 10m.
	Patience time.Duration
	// OnOutage, if set, is told why the database is away, and nil when it is back.
	OnOutage func(error)
}

// Postgres is a DB that processes on many machines can share. It outlasts lost
// connections and restarts of the server, and stores each write exactly once.
type Postgres struct {
	PostgresOptions
	pool   *pgxpool.Pool
	schema string
	place  string // the server and database, without the login
	lock   int32  // tells this schema's advisory locks from those of others
	life   context.Context

	lost   atomic.Pointer[time.Time] // since when no transaction has got through
	away   atomic.Bool               // OnOutage has been told
	probes singleflight.Group

	writing sync.Mutex
	writer  int64 // this handle's row in the table of receipts
	serial  int64 // of its latest write
	ready   bool  // that table is known to exist
}

// The classes of advisory lock.
const (
	writeLock int32 = 0x63726c00 + iota
	aloneLock
)

// sessionSettings takes the schema and the stall timeout. Every statement is written for an index, and a plan that
// was made while the tables were empty would otherwise go on scanning them when they are not.
const sessionSettings = `SET search_path = "%s"; SET lock_timeout = %d; SET idle_in_transaction_session_timeout = %[2]d;
	SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off;
	SET enable_sort = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off`

// OpenPostgres connects to the database at a postgres:// URL. The job's tables are in
// the schema that the URL's search_path names, or in "crawl"; the first write creates it.
// Once ctx has ended, no transaction waits for a database that is away.
func OpenPostgres(ctx context.Context, url string, options PostgresOptions) (*Postgres, error) {
	options.Stall, options.Patience = cmp.Or(options.Stall, 5*time.Second), cmp.Or(options.Patience, 10*time.Minute)
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // which may quote a password
		return nil, errors.New("the database's URL, or a file that it names, cannot be read: write it as postgres://user@host:5432/database")
	}
	conn := config.ConnConfig
	db := &Postgres{
		PostgresOptions: options, life: ctx, writer: rand.Int64(), schema: cmp.Or(conn.RuntimeParams["search_path"], "crawl"),
		place: fmt.Sprintf("%s:%d/%s", conn.Host, conn.Port, conn.Database),
	}
	if !regexp.MustCompile(`^[a-z_][a-z0-9_]{0,39}$`).MatchString(db.schema) {
		return nil, fmt.Errorf("search_path=%s: name one schema, in up to 40 lower-case letters, digits and underscores", db.schema)
	}
	db.lock = int32(crc32.ChecksumIEEE([]byte(db.schema)) >> 1)
	// The settings are made with SET, since a pooler refuses them as start-up parameters.
	delete(conn.RuntimeParams, "search_path")
	conn.RuntimeParams["application_name"] = "crawl"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(sessionSettings, db.schema, options.Stall.Milliseconds()))
		return err
	}
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	config.MaxConns, config.MaxConnIdleTime = 6, time.Minute
	if db.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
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
func (db *Postgres) String() string { return db.place + " (schema " + db.schema + ")" }

// Write implements [DB]. Each write leaves a receipt, by which the next attempt knows
// whether a COMMIT whose answer was lost took effect.
func (db *Postgres) Write(ctx context.Context, fn func(Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.serial++
	err := db.transact(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED", func(tx Tx) error {
		if !db.ready {
			if err := db.prepare(tx); err != nil {
				return err
			}
		}
		fresh, err := changes(tx, `INSERT INTO receipts (writer, serial) SELECT $3, $4 FROM pg_advisory_xact_lock($1, $2)
			ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial WHERE receipts.serial < excluded.serial`,
			writeLock, db.lock, db.writer, db.serial)
		if !fresh {
			return err
		}
		return fn(tx)
	})
	db.ready = db.ready || err == nil
	return err
}

// prepare creates what a write needs. It asks first, since a role that was given a
// schema may have no right to create one.
func (db *Postgres) prepare(tx Tx) error {
	var schema, receipts bool
	err := exec(tx, `SELECT pg_advisory_xact_lock($1, $2)`, writeLock, db.lock)
	if err == nil {
		err = query(tx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = '`+db.schema+`'),
			EXISTS (SELECT FROM pg_tables WHERE schemaname = '`+db.schema+`' AND tablename = 'receipts')`,
			func(r Scanner) error { return r.Scan(&schema, &receipts) })
	}
	if err == nil && !schema {
		err = exec(tx, `CREATE SCHEMA `+pgx.Identifier{db.schema}.Sanitize())
	}
	if err == nil && !receipts {
		err = exec(tx, `CREATE TABLE receipts (writer BIGINT PRIMARY KEY, serial BIGINT NOT NULL)`)
	}
	return err
}

// Read implements [DB].
func (db *Postgres) Read(ctx context.Context, fn func(Tx) error) error {
	return db.transact(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", fn)
}

// aside runs statements that commit one by one, and that do no harm if they are run twice.
func (db *Postgres) aside(ctx context.Context, fn func(Tx) error) error {
	return db.persist(ctx, func(ctx context.Context, conn *pgxpool.Conn) error { return fn(&postgresTx{ctx, conn}) })
}

func (db *Postgres) transact(ctx context.Context, begin string, fn func(Tx) error) error {
	return db.persist(ctx, func(ctx context.Context, conn *pgxpool.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(pgx.Tx) error { return fn(&postgresTx{ctx, conn}) })
	})
}

// Alone runs fn while no other process runs one for the same job. The promise holds
// for as long as the connection does.
func (db *Postgres) Alone(ctx context.Context, fn func() error) error {
	var holder *pgx.Conn
	err := db.persist(ctx, func(ctx context.Context, conn *pgxpool.Conn) error {
		err := exec(&postgresTx{ctx, conn}, `SELECT pg_advisory_lock($1, $2)`, aloneLock, db.lock)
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
	if db.ready {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = db.pool.Exec(ctx, `DELETE FROM receipts WHERE writer = $1`, db.writer) // one that stays does no harm
	}
	db.pool.Close()
	return nil
}
