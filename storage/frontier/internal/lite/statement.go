package lite

import (
	"bytes"
	"fmt"
	"reflect"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// Statement is a compiled statement.
type Statement struct {
	conn   *Conn
	handle uintptr
}

// Run runs the statement to its end, and calls row, unless it is nil, for each row of
// the answer. An argument is an int, an int64, a bool, a string or a []byte.
func (s *Statement) Run(args []any, row func() error) error {
	c := s.conn
	defer sqlite3.Xsqlite3_reset(c.tls, s.handle)
	err := s.bind(args)
	for err == nil {
		switch code := sqlite3.Xsqlite3_step(c.tls, s.handle); {
		case code == sqlite3.SQLITE_DONE:
			return nil
		case code != sqlite3.SQLITE_ROW:
			return c.check(code)
		case row != nil:
			err = row()
		}
	}
	return err
}

// Changed reports whether the latest run, of an INSERT, UPDATE or DELETE, changed any row.
func (s *Statement) Changed() bool { return sqlite3.Xsqlite3_changes(s.conn.tls, s.conn.db) > 0 }

func (s *Statement) bind(args []any) error {
	c := s.conn
	// A parameter that was left out would still point at an earlier run's text.
	if wanted := int(sqlite3.Xsqlite3_bind_parameter_count(c.tls, s.handle)); wanted != len(args) {
		return fmt.Errorf("a statement with %d parameters was given %d arguments", wanted, len(args))
	}
	size := 0
	for _, arg := range args {
		switch value := arg.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	texts, err := c.reserve(size)
	for i, used := 0, 0; i < len(args) && err == nil; i++ {
		number, at := int32(i+1), c.texts+uintptr(used)
		var code int32
		switch value := args[i].(type) {
		case int:
			code = sqlite3.Xsqlite3_bind_int64(c.tls, s.handle, number, int64(value))
		case int64:
			code = sqlite3.Xsqlite3_bind_int64(c.tls, s.handle, number, value)
		case bool:
			code = sqlite3.Xsqlite3_bind_int(c.tls, s.handle, number, libc.Bool32(value))
		case string:
			used += copy(texts[used:], value)
			code = sqlite3.Xsqlite3_bind_text64(c.tls, s.handle, number, at, uint64(len(value)), sqlite3.SQLITE_STATIC, sqlite3.SQLITE_UTF8)
		case []byte:
			used += copy(texts[used:], value)
			code = sqlite3.Xsqlite3_bind_blob64(c.tls, s.handle, number, at, uint64(len(value)), sqlite3.SQLITE_STATIC)
		default:
			return fmt.Errorf("argument %d is a %v, which cannot be stored", number, reflect.TypeOf(value))
		}
		err = c.check(code)
	}
	return err
}

// Scan copies the current row into pointers to the types that [Statement.Run] takes.
func (s *Statement) Scan(dest ...any) error {
	tls := s.conn.tls
	for i, into := range dest {
		switch column := int32(i); into := into.(type) {
		case *int:
			*into = int(sqlite3.Xsqlite3_column_int64(tls, s.handle, column))
		case *int64:
			*into = sqlite3.Xsqlite3_column_int64(tls, s.handle, column)
		case *bool:
			*into = sqlite3.Xsqlite3_column_int64(tls, s.handle, column) != 0
		case *string:
			if text := s.view(column); *into != string(text) { // one that repeats the row before is not copied again
				*into = string(text)
			}
		case *[]byte:
			*into = bytes.Clone(s.view(column))
		default:
			return fmt.Errorf("column %d cannot be read into a %T", i, into)
		}
	}
	return nil
}

// view returns a column's bytes in SQLite's own memory.
func (s *Statement) view(column int32) []byte {
	start := sqlite3.Xsqlite3_column_blob(s.conn.tls, s.handle, column)
	return libc.GoBytes(start, int(sqlite3.Xsqlite3_column_bytes(s.conn.tls, s.handle, column)))
}
