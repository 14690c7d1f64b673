package frontier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/ncruces/go-sqlite3"
)

// sqliteMemoryLimit bounds what SQLite may allocate. Its page cache is small, but it sorts in memory.
const sqliteMemoryLimit = 2 << 30

const (
	// localJournal lets a power cut lose the latest commits, which is only work to do again, but not damage the file.
	// On macOS that needs checkpoint_fullfsync, since a plain fsync leaves data in the drive's cache.
	localJournal = `PRAGMA checkpoint_fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
		PRAGMA wal_autocheckpoint = 4096`
	// networkJournal does without WAL, whose shared memory does not work across machines.
	networkJournal = `PRAGMA fullfsync = ON; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL`
)

// sqliteDB holds one connection, so statements are prepared once and the page cache stays warm.
type sqliteDB struct {
	mu         sync.Mutex
	conn       *sqlite3.Conn // nil once closed
	statements map[string]*sqlite3.Stmt
}

// OpenSQLite opens the database file at path, creating it if need be. Other processes may read it meanwhile.
func OpenSQLite(ctx context.Context, path string) (DB, error) {
	if isOnNetwork(filepath.Dir(path)) {
		return openSQLite(ctx, path, networkJournal)
	}
	return openSQLite(ctx, path, localJournal)
}

func openSQLite(ctx context.Context, path, journal string) (DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	conn, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, sqliteMemoryLimit), absolute)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), explainSQLite(err))
	}
	db := &sqliteDB{conn: conn, statements: map[string]*sqlite3.Stmt{}}
	err = conn.Exec(`PRAGMA busy_timeout = 10000; PRAGMA cache_size = -6144; PRAGMA temp_store = MEMORY;` + journal)
	if err != nil {
		return nil, errors.Join(explainSQLite(err), db.Close())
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
	prepared, err := db.prepare(statement)
	changed := make([]bool, n)
	for i := 0; i < n && err == nil; i++ {
		err = bind(prepared, args(i))
		if err == nil {
			err = prepared.Exec()
			changed[i] = db.conn.Changes() > 0
		}
	}
	return changed, err
}

func (db *sqliteDB) Query(statement string, n int, args func(int) []any, row func(int, Scanner) error) error {
	if n == 0 {
		return nil
	}
	prepared, err := db.prepare(statement)
	for i := 0; i < n && err == nil; i++ {
		err = bind(prepared, args(i))
		for err == nil && prepared.Step() {
			err = row(i, sqliteRow{prepared})
		}
		err = cmp.Or(err, prepared.Reset()) // which returns the error of the latest step
	}
	return err
}

// prepare compiles each statement only once.
func (db *sqliteDB) prepare(statement string) (*sqlite3.Stmt, error) {
	if prepared, ok := db.statements[statement]; ok {
		return prepared, nil
	}
	// To SQLite, $2 is a name, and is numbered by where it first appears.
	prepared, _, err := db.conn.PrepareFlags(strings.ReplaceAll(statement, "$", "?"), sqlite3.PREPARE_PERSISTENT)
	if err == nil {
		db.statements[statement] = prepared
	}
	return prepared, err
}

func bind(prepared *sqlite3.Stmt, args []any) (err error) {
	if prepared.BindCount() != len(args) {
		return fmt.Errorf("a statement with %d parameters was given %d arguments", prepared.BindCount(), len(args))
	}
	for i := 0; i < len(args) && err == nil; i++ {
		switch value := args[i].(type) {
		case int:
			err = prepared.BindInt(i+1, value)
		case int64:
			err = prepared.BindInt64(i+1, value)
		case bool:
			err = prepared.BindBool(i+1, value)
		case string:
			err = prepared.BindText(i+1, value)
		case []byte:
			if value == nil {
				value = []byte{} // nil would be stored as NULL
			}
			err = prepared.BindBlob(i+1, value)
		default:
			err = fmt.Errorf("argument %d has a type that cannot be stored", i+1)
		}
	}
	return err
}

type sqliteRow struct{ statement *sqlite3.Stmt }

func (r sqliteRow) Scan(dest ...any) error {
	for i, into := range dest {
		switch into := into.(type) {
		case *int:
			*into = r.statement.ColumnInt(i)
		case *int64:
			*into = r.statement.ColumnInt64(i)
		case *bool:
			*into = r.statement.ColumnBool(i)
		case *string:
			// A text that repeats the row before is not copied again.
			if text := r.statement.ColumnRawBlob(i); *into != string(text) {
				*into = string(text)
			}
		case *[]byte:
			*into = r.statement.ColumnBlob(i, nil)
		default:
			return fmt.Errorf("column %d cannot be read into a %T", i, into)
		}
	}
	return nil
}

func (db *sqliteDB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.conn == nil {
		return nil
	}
	for _, prepared := range db.statements {
		_ = prepared.Close() // its error only repeats that of its latest run
	}
	err := db.conn.Close()
	db.conn = nil
	return err
}

// explainSQLite marks the errors that callers act on.
func explainSQLite(err error) error {
	switch {
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case errors.Is(err, sqlite3.CANTOPEN):
		return fmt.Errorf("the job's state cannot be opened: check its permissions, "+
			"and the limit on open files (ulimit -n): %w", err)
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR_SHMSIZE): // the latter if the WAL's index cannot grow
		return fmt.Errorf("writing the job's state: %w", syscall.ENOSPC)
	}
	return err
}
