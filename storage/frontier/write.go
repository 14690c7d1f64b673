package frontier

import (
	"context"
)

// write runs fn as one transaction that no other write overlaps, together with the bookkeeping that it causes. In a
// cluster it stops all workers meanwhile, so it is not for what happens to every URL.
func (f *Frontier) write(ctx context.Context, fn func(*change) error) error {
	return f.writeWith(ctx, f.db.Write, fn)
}

// writeConcurrently is write for a function that can overlap with the writes of other processes. It must lock each row
// that it reads in order to change it, and may change nothing of the job but Complete.
//
// A deadlock costs a second and is then retried. To avoid them, lock the tables in this order, and the rows of each by
// their keys: urls, any others, and last those of saveCounts.
func (f *Frontier) writeConcurrently(ctx context.Context, fn func(*change) error) error {
	if f.shared == nil {
		return f.write(ctx, fn)
	}
	return f.writeWith(ctx, f.shared.writeConcurrently, fn)
}

type transactFunc func(context.Context, func(Tx) error) error

func (f *Frontier) writeWith(ctx context.Context, transact transactFunc, fn func(*change) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var c *change
	err := transact(ctx, func(tx Tx) error {
		if f.shared != nil {
			if err := f.beginSharedWrite(tx.(*postgresTx)); err != nil {
				return err
			}
		}
		c = newChange(tx, f.job, f.shared)
		if err := fn(c); err != nil {
			return err
		}
		sendWithCommit(tx)
		if c.job != f.job {
			if err := exec(tx, `UPDATE job SET about = $1`, encode(&c.job)); err != nil {
				return err
			}
		}
		return c.saveCounts()
	})
	if err != nil {
		return err
	}
	f.job = c.job
	if f.listener != nil && !c.update.isEmpty() {
		f.listener(c.update)
	}
	return nil
}

// locking returns a SELECT that also locks its rows, where other processes could change them.
func (c *change) locking(statement string) string {
	if c.shared == nil {
		return statement
	}
	return statement + ` FOR UPDATE`
}
