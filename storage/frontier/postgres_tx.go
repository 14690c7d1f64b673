package frontier

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgresTx sends each call as one pipeline. It passes strings as bytes, as their columns hold them.
type postgresTx struct {
	ctx  context.Context
	conn *pgxpool.Conn

	queued pgx.Batch
	// holding is set while calls only queue their statements, to be sent along with the next ones.
	holding bool
}

func (tx *postgresTx) queue(statement string, args []any) *pgx.QueuedQuery {
	for i, value := range args {
		args[i] = textAsBytes(value)
	}
	return tx.queued.Queue(statement, args...)
}

func textAsBytes(value any) any {
	if text, ok := value.(string); ok {
		return []byte(text)
	}
	return value
}

func (tx *postgresTx) send() error {
	if tx.holding || tx.queued.Len() == 0 {
		return nil
	}
	batch := tx.queued
	tx.queued = pgx.Batch{}
	return tx.conn.SendBatch(tx.ctx, &batch).Close()
}

func (tx *postgresTx) commit() error {
	tx.holding = false
	tx.queue("COMMIT", nil)
	return tx.send()
}

// runScript runs statements without parameters, which may depend on each other's tables, in one round trip.
func (tx *postgresTx) runScript(statements string) error {
	if err := tx.send(); err != nil {
		return err
	}
	_, err := tx.conn.Exec(tx.ctx, statements)
	return err
}

// rollBack ends the transaction, if it has begun. Should that fail, the pool closes the connection.
func (tx *postgresTx) rollBack() {
	const idle = 'I'
	if tx.conn.Conn().PgConn().TxStatus() != idle {
		_, _ = tx.conn.Exec(tx.ctx, "ROLLBACK")
	}
}

// native returns the transaction in pgx's own type, which is not to be committed.
func (tx *postgresTx) native() (pgx.Tx, error) {
	return tx.conn.Conn().BeginTx(tx.ctx, pgx.TxOptions{BeginQuery: "-- it has begun"})
}

// sendWithCommit makes PostgreSQL get the rest of a transaction together with its COMMIT. The rows that the rest
// changes are then locked for no round trip. Answers come only at the commit, so nothing may wait for them.
func sendWithCommit(tx Tx) {
	if shared, ok := tx.(*postgresTx); ok {
		shared.holding = true
	}
}

func (tx *postgresTx) Exec(statement string, n int, args func(int) []any) ([]bool, error) {
	changed := make([]bool, n)
	for i := range n {
		tx.queue(statement, args(i)).Exec(func(tag pgconn.CommandTag) error {
			changed[i] = tag.RowsAffected() > 0
			return nil
		})
	}
	return changed, tx.send()
}

func (tx *postgresTx) Query(statement string, n int, args func(int) []any, row func(int, Scanner) error) error {
	for i := range n {
		tx.queue(statement, args(i)).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := row(i, bytesAsText{rows}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return tx.send()
}

type bytesAsText struct{ rows pgx.Rows }

func (r bytesAsText) Scan(dest ...any) error {
	for i, into := range dest {
		if text, ok := into.(*string); ok {
			dest[i] = (*textColumn)(text)
		}
	}
	return r.rows.Scan(dest...)
}

type textColumn string

func (t *textColumn) ScanBytes(value []byte) error {
	*t = textColumn(value)
	return nil
}
