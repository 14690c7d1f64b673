// Package lite calls SQLite's own interface, as modernc.org/sqlite/lib provides it.
// A job runs several short statements for each URL, and database/sql with its driver
// adds about two fifths to the time that SQLite takes to run them.
//
// A connection and its statements serve one goroutine at a time, and one statement at a time.
package lite

import (
	"fmt"
	"strings"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // which, as it loads, fits the library to the page size of linux/arm64
	sqlite3 "modernc.org/sqlite/lib"
)

// Error is a failure that SQLite reports.
type Error struct {
	// Code is an extended result code. Its low byte is the primary one.
	Code    int32
	message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (SQLite error %d)", e.message, e.Code) }

// Conn is an open database.
type Conn struct {
	tls        *libc.TLS
	db         uintptr
	statements map[string]*Statement

	// SQLite must not point into Go's memory, so the running statement's texts are copied here.
	texts uintptr
	room  int
}

// Open opens the database file at an absolute path, creating it if need be.
func Open(path string) (*Conn, error) {
	const flags = sqlite3.SQLITE_OPEN_READWRITE | sqlite3.SQLITE_OPEN_CREATE | sqlite3.SQLITE_OPEN_NOMUTEX | sqlite3.SQLITE_OPEN_EXRESCODE
	c := &Conn{tls: libc.NewTLS(), statements: map[string]*Statement{}}
	var err error
	c.db, err = c.create(path, func(name, handle uintptr) int32 {
		code := sqlite3.Xsqlite3_open_v2(c.tls, name, handle, flags, 0)
		c.db = libc.AtomicLoadPUintptr(handle) // one that failed holds the message, and must be closed
		return code
	})
	if err != nil {
		_ = c.Close() // it has nothing to write
		return nil, err
	}
	return c, nil
}

// Prepare returns the statement for text, which is compiled only once. Its parameters
// are numbered $1, $2 and so on, and it has no other dollar sign.
func (c *Conn) Prepare(text string) (*Statement, error) {
	if s, ok := c.statements[text]; ok {
		return s, nil
	}
	// To SQLite, $2 is a name, and numbered by where it first appears.
	handle, err := c.create(strings.ReplaceAll(text, "$", "?"), func(text, handle uintptr) int32 {
		return sqlite3.Xsqlite3_prepare_v3(c.tls, c.db, text, -1, sqlite3.SQLITE_PREPARE_PERSISTENT, handle, 0)
	})
	if err != nil {
		return nil, err
	}
	s := &Statement{conn: c, handle: handle}
	c.statements[text] = s
	return s, nil
}

// create calls a function that makes an object from a C string, and returns the object.
func (c *Conn) create(text string, call func(text, handle uintptr) int32) (uintptr, error) {
	const handleSize = 8
	copied, err := libc.CString(text)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(c.tls, copied)
	handle := c.tls.Alloc(handleSize)
	defer c.tls.Free(handleSize)
	err = c.check(call(copied, handle))
	return libc.AtomicLoadPUintptr(handle), err
}

// reserve returns the memory for texts, grown to at least size bytes.
func (c *Conn) reserve(size int) ([]byte, error) {
	const usual = 16 << 10
	if size = max(size, usual); size > c.room || size == usual && c.room > 64*usual {
		libc.Xfree(c.tls, c.texts)
		if c.texts, c.room = libc.Xmalloc(c.tls, libc.Tsize_t(size)), size; c.texts == 0 {
			c.room = 0
			return nil, &Error{Code: sqlite3.SQLITE_NOMEM, message: "out of memory"}
		}
	}
	return libc.GoBytes(c.texts, c.room), nil
}

func (c *Conn) check(code int32) error {
	if code == sqlite3.SQLITE_OK {
		return nil
	}
	return &Error{Code: code, message: libc.GoString(sqlite3.Xsqlite3_errmsg(c.tls, c.db))}
}

// Close closes the database. Nothing of it may be used afterwards.
func (c *Conn) Close() error {
	for _, s := range c.statements {
		sqlite3.Xsqlite3_finalize(c.tls, s.handle) // its result only repeats the statement's latest
	}
	err := c.check(sqlite3.Xsqlite3_close_v2(c.tls, c.db))
	libc.Xfree(c.tls, c.texts)
	c.tls.Close()
	return err
}
