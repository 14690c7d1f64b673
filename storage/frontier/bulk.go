package frontier

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// bulkWrite is a statement that is run for many rows.
type bulkWrite[K int64 | string] struct {
	// statement is an INSERT with one list of VALUES, or an UPDATE with one WHERE. It changes at most one row.
	statement string
	// keyColumn holds key(i) in the row that run i changes.
	keyColumn string
	key       func(i int) K
	args      func(i int) []any
}

// exec is c.Exec for runs 0 to n-1. PostgreSQL spends more on starting a statement than on a row, so it gets one
// statement for all rows. They are in the order of their keys, which avoids deadlocks.
func (w bulkWrite[K]) exec(c *change, n int) (changed []bool, err error) {
	if c.shared == nil || n == 0 {
		return c.Exec(w.statement, n, w.args)
	}
	runs := make([]bulkRun[K], n)
	for i := range runs {
		runs[i] = bulkRun[K]{i, w.key(i), w.args(i)}
	}
	rounds := roundsOf(runs)
	changed = make([]bool, n)
	err = c.Query(overArrays(w.statement, runs[0].args)+` RETURNING `+w.keyColumn, len(rounds),
		func(round int) []any { return columnsOf(rounds[round]) },
		func(round int, r Scanner) error {
			var key K
			err := r.Scan(&key)
			place, _ := slices.BinarySearchFunc(rounds[round], key, func(run bulkRun[K], key K) int {
				return cmp.Compare(run.key, key)
			})
			changed[rounds[round][place].index] = true
			return err
		})
	return changed, err
}

type bulkRun[K int64 | string] struct {
	index int
	key   K
	args  []any
}

// roundsOf sorts runs by key. One statement cannot change a row twice, so a key's second run is in the second round.
func roundsOf[K int64 | string](runs []bulkRun[K]) (rounds [][]bulkRun[K]) {
	slices.SortStableFunc(runs, func(a, b bulkRun[K]) int { return cmp.Compare(a.key, b.key) })
	round := 0
	for i, run := range runs {
		round++
		if i == 0 || run.key != runs[i-1].key {
			round = 0
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], run)
	}
	return rounds
}

// columnsOf returns one array for each parameter.
func columnsOf[K int64 | string](runs []bulkRun[K]) []any {
	columns := make([]any, len(runs[0].args))
	for n := range columns {
		column := make([]any, len(runs))
		for i, run := range runs {
			column[i] = textAsBytes(run.args[n])
		}
		columns[n] = column
	}
	return columns
}

// overArrays rewrites a statement so that each of its parameters is an array, of the type that it has in args.
//
//	INSERT INTO t (a) VALUES ($1)   INSERT INTO t (a) SELECT p1 FROM unnest($1::bigint[]) AS run (p1)
//	UPDATE t SET a = 1 WHERE b = $1   UPDATE t SET a = 1 FROM unnest($1::bigint[]) AS run (p1) WHERE b = p1
func overArrays(statement string, args []any) string {
	arrays, names := make([]string, len(args)), make([]string, len(args))
	for i, arg := range args {
		kind := "bigint"
		switch arg.(type) {
		case string, []byte:
			kind = "bytea"
		case bool:
			kind = "boolean"
		}
		arrays[i], names[i] = fmt.Sprintf("$%d::%s[]", i+1, kind), fmt.Sprint("p", i+1)
	}
	from := ` FROM unnest(` + strings.Join(arrays, ", ") + `) AS run (` + strings.Join(names, ", ") + `)`
	statement = strings.ReplaceAll(statement, "$", "p")
	if head, rest, isInsert := strings.Cut(statement, "VALUES ("); isInsert {
		values, tail, _ := strings.Cut(rest, ")")
		return head + "SELECT " + values + from + tail
	}
	return strings.Replace(statement, "WHERE", from+" WHERE", 1)
}
