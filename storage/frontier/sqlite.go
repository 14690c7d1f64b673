package frontier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"

	sqlite3 "modernc.org/sqlite/lib"

	"example.com/crawl/storage/frontier/internal/lite"
)

// sqliteDB holds one connection, so statements are prepared once and the page cache stays warm.
type sqliteDB struct {
	mu   sync.Mutex
	conn *lite.Conn // nil once closed
}

// OpenSQLite opens the database file at path, creating it if need be. Other
// processes may read it meanwhile.
func OpenSQLite(ctx context.Context, path string) (DB, error) {
	absolute, err := filepath.Abs(path)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	conn, err := lite.Open(absolute)
	if err != nil {
		return nil, explainSQLite(err)
	}
	db := &sqliteDB{conn: conn}
	// With synchronous = NORMAL a power cut can lose the latest commits but cannot
	// damage the file, and lost commits are only work to do again.
	for _, setting := range []string{
		"busy_timeout = 10000", "journal_mode = WAL", "synchronous = NORMAL",
		"cache_size = -6144", "wal_autocheckpoint = 4096", "temp_store = MEMORY",
	} {
		if err := exec(db, "PRAGMA "+setting); err != nil {
			return nil, errors.Join(explainSQLite(err), db.Close())
		}
	}
	return db, nil
}

func (db *sqliteDB) Write(ctx context.Context, fn func(Tx) error) error {
	return db.transact(ctx, "BEGIN IMMEDIATE", fn)
}

func (db *sqliteDB) Read(ctx context.Context, fn func(Tx) error) error {
	return db.transact(ctx, "BEGIN", fn)
}

// transact looks at ctx only before it starts, since transactions are short.
func (db *sqliteDB) transact(ctx context.Context, begin string, fn func(Tx) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if db.conn == nil {
		return fmt.Errorf("the job's state: %w", fs.ErrClosed)
	}
	err := exec(db, begin)
	if err == nil {
		err = fn(db)
	}
	if err == nil {
		err = exec(db, "COMMIT")
	}
	if err != nil {
		_ = exec(db, "ROLLBACK") // after some errors SQLite has rolled back by itself
	}
	return explainSQLite(err)
}

func (db *sqliteDB) Exec(statement string, n int, args func(int) []any) ([]bool, error) {
	if n == 0 {
		return nil, nil
	}
	prepared, err := db.conn.Prepare(statement)
	changed := make([]bool, n)
	for i := 0; i < n && err == nil; i++ {
		err = prepared.Run(args(i), nil)
		changed[i] = err == nil && prepared.Changed()
	}
	return changed, err
}

func (db *sqliteDB) Query(statement string, n int, args func(int) []any, row func(int, Scanner) error) error {
	if n == 0 {
		return nil
	}
	prepared, err := db.conn.Prepare(statement)
	for i := 0; i < n && err == nil; i++ {
		err = prepared.Run(args(i), func() error { return row(i, prepared) })
	}
	return err
}

func (db *sqliteDB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	conn := db.conn
	if db.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}

// explainSQLite marks the errors that callers act on.
func explainSQLite(err error) error {
	failure, ok := errors.AsType[*lite.Error](err)
	if !ok {
		return err
	}
	// Growing the WAL's index on a full disk is reported as an I/O error.
	switch code := failure.Code; {
	case code&0xff == sqlite3.SQLITE_CORRUPT, code&0xff == sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case code&0xff == sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("the job's state cannot be opened: check its permissions, and the limit on open files (ulimit -n): %w", err)
	case code&0xff == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("writing the job's state: %w", syscall.ENOSPC)
	}
	return err
}
