package frontier

import (
	"context"
	"slices"
	"time"
)

// UpdateWhere is Update for the entries in the given states that match, a page at a
// time. It returns how many it changed.
func (f *Frontier) UpdateWhere(
	ctx context.Context, states []State, match func(*Entry) bool, edit func(*Entry),
) (changed int64, err error) {
	var ids []int64
	flush := func() error {
		defer func() { ids = ids[:0] }()
		return f.Update(ctx, ids, func(e *Entry) {
			if slices.Contains(states, e.State) { // it may have moved on since it was read
				edit(e)
				changed++
			}
		})
	}
	for record, err := range f.Records(ctx, states...) {
		if err == nil && match(record.Entry) {
			ids = append(ids, record.ID)
			if len(ids) == pageSize {
				err = flush()
			}
		}
		if err != nil {
			return changed, err
		}
	}
	err = flush()
	return changed, err
}

// SeedBounds returns the first and the last, in order, of the URLs that the user named, if there are any.
func (f *Frontier) SeedBounds(ctx context.Context) ([]string, error) {
	const named = `SELECT request_key FROM urls WHERE ` + isSeed + ` AND hops = 0 AND host <> '' ORDER BY ` + urlStart
	return read(ctx, f.db, `SELECT request_key FROM (`+named+` LIMIT 1) AS low
		UNION ALL SELECT request_key FROM (`+named+` DESC LIMIT 1) AS high`, scanURL)
}

// NewestPending returns the URLs of the pending entries among the latest n that were found.
func (f *Frontier) NewestPending(ctx context.Context, n int) ([]string, error) {
	return read(ctx, f.db, `SELECT request_key FROM
		(SELECT request_key, state FROM urls ORDER BY id DESC LIMIT $1) AS newest WHERE state = 'pending'`, scanURL, n)
}

// scanURL reads the URL in a request's key.
func scanURL(r Scanner) (string, error) {
	key, err := scanValue[string](r)
	return URLOf(key), err
}

// PostponedHosts returns up to limit hosts whose pending entries must wait beyond now, the longest queues first.
func (f *Frontier) PostponedHosts(ctx context.Context, now time.Time, limit int) ([]Host, error) {
	return f.selectHosts(ctx, `WHERE queued > 0 AND due > $1 ORDER BY queued DESC LIMIT $2`, now.UnixMilli(), limit)
}

// NextRetry returns when the first waiting entry is due, or zero if none waits.
func (f *Frontier) NextRetry(ctx context.Context) (next time.Time, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		next, err = nextDue(tx)
		return err
	})
	return next, err
}
