package frontier

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// canHaveBatch holds for a host that has pending entries and a free permit, and may be asked at the time $1.
const canHaveBatch = `queued > 0 AND due <= $1 AND permits_out < permits`

// smallestBatchShare keeps a fast host's short queue from being cut into batches that cost more than they gain. Each
// gets at least this fraction of the host's batch size, if there is that much.
const smallestBatchShare = 8

// Supply says what there is to do for a worker that has room.
type Supply struct {
	// Unstarted counts the batches that no worker has started.
	Unstarted int
	// CanCreate is set if [Session.CreateBatches] would find entries.
	CanCreate bool
}

// Supply takes no lock and writes nothing, so idle workers can call it often.
func (s *Session) Supply(ctx context.Context, now time.Time) (supply Supply, err error) {
	err = s.shared.autocommit(ctx, reads, func(tx Tx) error {
		return query(tx, `SELECT (SELECT count(*) FROM batches WHERE worker IS NULL),
			EXISTS (SELECT FROM hosts WHERE `+canHaveBatch+`)`,
			func(r Scanner) error { return r.Scan(&supply.Unstarted, &supply.CanCreate) }, now.UnixMilli())
	})
	return supply, err
}

// plannedBatch is a batch that is being created.
type plannedBatch struct {
	host      string
	size      int
	exclusive bool
}

// CreateBatches takes entries for up to limit batches, from the most urgent hosts and then those with the longest
// queues, and returns how many it made. enqueue is given their ids within the same transaction.
func (s *Session) CreateBatches(ctx context.Context, now time.Time, limit int, enqueue EnqueueFunc) (n int, err error) {
	err = s.writeConcurrently(ctx, func(c *change) error {
		n = 0
		planned, err := planBatches(c, now, limit)
		if err != nil || len(planned) == 0 {
			return err
		}
		ids, err := c.fillBatches(planned)
		if err != nil {
			return err
		}
		n = len(ids)
		tx := c.Tx.(*postgresTx)
		native, err := tx.native()
		if err != nil {
			return err
		}
		return enqueue(tx.ctx, native, ids)
	})
	return n, err
}

// EnqueueFunc puts batches in the queue that workers get them from.
type EnqueueFunc func(ctx context.Context, tx pgx.Tx, batches []int64) error

// planBatches locks hosts and divides the fronts of their queues among their free permits.
func planBatches(tx Tx, now time.Time, limit int) (planned []plannedBatch, err error) {
	err = query(tx, `SELECT name, queued, permits - permits_out, batch_size, exclusive FROM hosts WHERE `+canHaveBatch+`
		ORDER BY priority DESC, queued DESC LIMIT $2 FOR UPDATE SKIP LOCKED`, func(r Scanner) error {
		var batch plannedBatch
		var queued, free, largest int
		err := r.Scan(&batch.host, &queued, &free, &largest, &batch.exclusive)
		for ; free > 0 && queued > 0 && len(planned) < limit; free-- {
			evenShare := (queued + free - 1) / free
			batch.size = min(max(evenShare, largest/smallestBatchShare), largest, queued)
			queued -= batch.size
			planned = append(planned, batch)
		}
		return err
	}, now.UnixMilli(), limit)
	return planned, err
}

// fillBatches stores the batches, gives each a permit and takes its entries. It never waits for an entry's lock,
// since whoever holds that may be waiting for the host's.
func (c *change) fillBatches(planned []plannedBatch) (ids []int64, err error) {
	const statement = `WITH
		batch AS (INSERT INTO batches (host, exclusive) VALUES ($1, $3) RETURNING id),
		taken AS (UPDATE urls SET state = 'taken', batch = (SELECT id FROM batch) WHERE id = ANY (ARRAY (
			SELECT id FROM urls WHERE host = $1 AND state = 'pending'
			ORDER BY priority DESC, id LIMIT $2 FOR UPDATE SKIP LOCKED
		)) RETURNING priority),
		host AS (UPDATE hosts SET permits_out = permits_out + 1, queued = queued - (SELECT count(*) FROM taken),
			priority = least(priority, (SELECT min(priority) FROM taken)) WHERE name = $1)
		SELECT id, (SELECT count(*) FROM taken) FROM batch`
	err = c.Query(statement, len(planned),
		func(i int) []any { return []any{planned[i].host, planned[i].size, planned[i].exclusive} },
		func(_ int, r Scanner) error {
			var id, taken int64
			err := r.Scan(&id, &taken)
			ids = append(ids, id)
			c.tally[Pending] -= taken
			c.tally[Taken] += taken
			return err
		})
	return ids, err
}
