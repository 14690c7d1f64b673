package frontier

import (
	"context"
	"fmt"

	"github.com/segmentio/encoding/json" // reads a result in a seventh of the standard library's time
)

// DB is the little that a frontier needs from a database. Statements number their
// parameters $1, $2 and so on. A transaction that is cut off may be run again, so its
// function must not build on what an earlier call left.
type DB interface {
	// Write runs fn in a transaction that no other write overlaps, and commits if fn
	// returns nil.
	Write(ctx context.Context, fn func(Tx) error) error
	// Read runs fn in a transaction that changes nothing.
	Read(ctx context.Context, fn func(Tx) error) error
	Close() error
}

// Tx runs one statement for many sets of arguments at a time, so that a database
// across a network can answer them all in one round trip.
type Tx interface {
	// Exec runs the statement with args(0) to args(n-1), and returns for each whether
	// it changed any row.
	Exec(statement string, n int, args func(i int) []any) (changed []bool, err error)
	// Query does likewise, and calls row for each row of each answer, in order.
	// row must not use the transaction.
	Query(statement string, n int, args func(i int) []any, row func(i int, r Scanner) error) error
}

// Scanner reads the current row of an answer.
type Scanner interface{ Scan(dest ...any) error }

// exec runs a statement once.
func exec(tx Tx, statement string, args ...any) error {
	_, err := tx.Exec(statement, 1, func(int) []any { return args })
	return err
}

// execEach runs a statement once for each element.
func execEach[T any](tx Tx, statement string, list []T, args func(T) []any) error {
	_, err := tx.Exec(statement, len(list), func(i int) []any { return args(list[i]) })
	return err
}

// onlyArgument is the args of execEach for a statement whose one parameter is the element itself.
func onlyArgument[T any](element T) []any { return []any{element} }

// query runs a statement once.
func query(tx Tx, statement string, row func(Scanner) error, args ...any) error {
	return tx.Query(statement, 1, func(int) []any { return args }, func(_ int, r Scanner) error { return row(r) })
}

// collect returns what scan makes of each row of a statement's answer.
func collect[T any](tx Tx, statement string, scan func(Scanner) (T, error), args ...any) (all []T, err error) {
	err = query(tx, statement, func(r Scanner) error {
		value, err := scan(r)
		all = append(all, value)
		return err
	}, args...)
	return all, err
}

// read is collect in a transaction of its own.
func read[T any](
	ctx context.Context, db DB, statement string, scan func(Scanner) (T, error), args ...any,
) (all []T, err error) {
	err = db.Read(ctx, func(tx Tx) (err error) {
		all, err = collect(tx, statement, scan, args...)
		return err
	})
	return all, err
}

// stored lists what is kept in a column as JSON.
type stored interface {
	SeedOptions | FetchState | Request | Result | OldResult | Job
}

// encode gives the zero value as the empty string, which decode need not parse.
func encode[T stored](value *T) string {
	text, _ := json.Marshal(value) // these types hold nothing that JSON refuses
	if len(text) == len("{}") {
		return ""
	}
	return string(text)
}

func decode[T stored](text string, into *T) error {
	if text == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}

// scanValue reads a row of one column.
func scanValue[T any](r Scanner) (value T, err error) {
	err = r.Scan(&value)
	return value, err
}

// readValue returns the one column of the one row that a statement finds, or the zero value if it finds none.
func readValue[T any](ctx context.Context, db DB, statement string, args ...any) (value T, err error) {
	err = db.Read(ctx, func(tx Tx) error {
		return query(tx, statement, func(r Scanner) error { return r.Scan(&value) }, args...)
	})
	return value, err
}
