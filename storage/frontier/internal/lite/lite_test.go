package lite

import (
	"bytes"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sqlite3 "modernc.org/sqlite/lib"
)

func open(t *testing.T) *Conn {
	t.Helper()
	c, err := Open(filepath.Join(t.TempDir(), "a b?c#d%20é.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func prepare(t *testing.T, c *Conn, text string) *Statement {
	t.Helper()
	s, err := c.Prepare(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	type row struct {
		Text, Kind string
		Blob       []byte
		Wide       int64
		Narrow     int
		Flag       bool
	}
	s := prepare(t, open(t), `SELECT $5, $4, $3, $2, $1, typeof($1) || ' ' || typeof($2)`)
	long := strings.Repeat("long ", 1<<19)
	for _, want := range []row{
		{},
		{Text: "a\x00b\xffé", Blob: []byte{0, 1, 0}, Wide: math.MinInt64, Narrow: -1, Flag: true},
		{Text: long, Blob: []byte(long + "!"), Wide: math.MaxInt64},
		{Text: "short again"},
	} {
		want.Kind = "text blob"
		var got row
		err := s.Run([]any{want.Text, want.Blob, want.Wide, want.Narrow, want.Flag}, func() error {
			return s.Scan(&got.Flag, &got.Narrow, &got.Wide, &got.Blob, &got.Text, &got.Kind)
		})
		if err != nil || !cmp.Equal(got, want, cmp.Comparer(bytes.Equal)) {
			t.Errorf("%.20q came back as %.20q, %s: %v", want.Text, got.Text, got.Kind, err)
		}
	}
}

func TestAStatementServesAgainAfterAFailure(t *testing.T) {
	c := open(t)
	if err := prepare(t, c, `CREATE TABLE t (n INTEGER PRIMARY KEY)`).Run(nil, nil); err != nil {
		t.Fatal(err)
	}
	insert := prepare(t, c, `INSERT INTO t SELECT $1 WHERE $1 > 0`)
	if err := insert.Run([]any{1}, nil); err != nil || !insert.Changed() {
		t.Fatal("the first row was not stored:", err)
	}
	failure, _ := errors.AsType[*Error](insert.Run([]any{1}, nil))
	if failure == nil || failure.Code != sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY || !strings.Contains(failure.Error(), "UNIQUE") {
		t.Errorf("a repeated key gave %v", failure)
	}
	for _, args := range [][]any{nil, {2, 3}, {2.5}} {
		if insert.Run(args, nil) == nil {
			t.Errorf("%v were accepted", args)
		}
	}
	if err := insert.Run([]any{0}, nil); err != nil || insert.Changed() {
		t.Error("a run that stores nothing counted as a change:", err)
	}
	stop := errors.New("stop")
	if err := prepare(t, c, `SELECT n FROM t`).Run(nil, func() error { return stop }); !errors.Is(err, stop) {
		t.Errorf("the error of a row became %v", err)
	}
	if err := prepare(t, c, `DROP TABLE t`).Run(nil, nil); err != nil {
		t.Error("a query that was stopped still holds its table:", err)
	}
}

func TestOpenAndPrepareNameTheirFaults(t *testing.T) {
	_, err := Open(filepath.Join(t.TempDir(), "missing", "a.db"))
	if failure, _ := errors.AsType[*Error](err); failure == nil || failure.Code&0xff != sqlite3.SQLITE_CANTOPEN {
		t.Errorf("a missing folder gave %v", err)
	}
	if _, err := open(t).Prepare(`SELECT n FROM nowhere`); err == nil || !strings.Contains(err.Error(), "no such table: nowhere") {
		t.Errorf("a missing table gave %v", err)
	}
}
