package frontier

import (
	"context"
	"slices"
	"time"
)

// Host is one host's queue of pending entries.
type Host struct {
	Name   string
	Queued int64
	// Priority is at least that of the entry at the head of the queue.
	Priority int
	// Named is set when the user named the host in a seed.
	Named bool
	// Due is when the host asked to be left alone until; it may be long past.
	Due time.Time
}

const hostColumns = `name, queued, priority, named, due`

func scanHost(r Scanner) (Host, error) {
	var h Host
	var due int64
	err := r.Scan(&h.Name, &h.Queued, &h.Priority, &h.Named, &due)
	h.Due = time.UnixMilli(due)
	return h, err
}

func (f *Frontier) selectHosts(ctx context.Context, clauses string, args ...any) ([]Host, error) {
	return read(ctx, f.db, `SELECT `+hostColumns+` FROM hosts `+clauses, scanHost, args...)
}

// Hosts returns up to limit hosts that have pending entries and are due by now: the
// most urgent first, then the longest queues.
func (f *Frontier) Hosts(ctx context.Context, now time.Time, limit int) ([]Host, error) {
	const clauses = `WHERE queued > 0 AND due <= $1 ORDER BY priority DESC, queued DESC LIMIT $2`
	return f.selectHosts(ctx, clauses, now.UnixMilli(), limit)
}

// Named reports whether the user named the host in a seed.
func (f *Frontier) Named(ctx context.Context, host string) (bool, error) {
	hosts, err := f.selectHosts(ctx, `WHERE name = $1 AND named`, host)
	return len(hosts) > 0, err
}

// Postpone records that each host is to be left alone until its Due time.
func (f *Frontier) Postpone(ctx context.Context, hosts []Host) error {
	return f.write(ctx, func(c *change) error {
		return execEach(c, `UPDATE hosts SET due = $2 WHERE name = $1`, hosts, func(h Host) []any {
			return []any{h.Name, h.Due.UnixMilli()}
		})
	})
}

// QueueRange asks for some entries of a host's queue.
type QueueRange struct {
	Host  string
	Count int
	// Skip passes over so many entries first.
	Skip int64
}

// Take marks the wanted entries as taken and returns them, each host's in order of
// priority, then arrival. The caller must Commit or Release each one.
func (f *Frontier) Take(ctx context.Context, wants []QueueRange) ([]*Entry, error) {
	var entries []*Entry
	err := f.write(ctx, func(c *change) error {
		entries = nil
		var heads []Host
		skipped := false // if so, the entries say nothing of their hosts' highest priority
		reader := newEntryReader()
		// Without the cast, SQLite would compile the statement again for each limit.
		err := c.Query(`SELECT `+entryColumns+` FROM urls WHERE host = $1 AND state = 'pending'
			ORDER BY priority DESC, id LIMIT CAST($2 AS BIGINT) OFFSET $3`,
			len(wants), func(i int) []any { return []any{wants[i].Host, wants[i].Count, wants[i].Skip} },
			func(i int, r Scanner) error {
				skipped = skipped || wants[i].Skip > 0
				e, err := reader.read(r)
				entries = append(entries, e)
				return err
			})
		if err != nil {
			return err
		}
		for i, e := range entries {
			if !skipped && (i+1 == len(entries) || entries[i+1].Host != e.Host) {
				heads = append(heads, Host{Name: e.Host, Priority: e.Priority})
			}
		}
		for _, want := range wants {
			c.host(want.Host) // the listener hears of it even if its queue was empty
		}
		err = execEach(c, `UPDATE hosts SET priority = $2 WHERE name = $1 AND priority > $2`, heads, func(h Host) []any {
			return []any{h.Name, h.Priority}
		})
		if err != nil {
			return err
		}
		if err := loadRows(c, entries); err != nil {
			return err
		}
		return c.move(entries, Taken)
	})
	return entries, err
}

func loadRows(tx Tx, entries []*Entry) error {
	var listed []*Entry
	for _, e := range entries {
		if e.rowCount > 0 {
			listed = append(listed, e)
		}
	}
	return tx.Query(`SELECT `+rowColumns+` FROM input_rows WHERE url_id = $1 ORDER BY position, row_key`,
		len(listed), func(i int) []any { return []any{listed[i].ID} },
		func(i int, r Scanner) error {
			var row Row
			err := r.Scan(row.fields()...)
			listed[i].Rows = append(listed[i].Rows, row)
			return err
		})
}

const rowColumns = `input_rows.row_key, input_rows.position, input_rows.caption, input_rows.columns`

// fields returns where rowColumns are read into.
func (r *Row) fields() []any { return []any{&r.Key, &r.Position, &r.Caption, &r.Columns} }

// Release puts taken entries back in their queues, as they were.
func (f *Frontier) Release(ctx context.Context, ids []int64) error {
	return f.write(ctx, func(c *change) error { return c.release(ids) })
}

func (c *change) release(ids []int64) error {
	entries, err := lookUp(c, c.locking(entryByID), slices.Sorted(slices.Values(ids))...)
	if err != nil {
		return err
	}
	return c.move(slices.DeleteFunc(entries, func(e *Entry) bool { return e == nil || e.State != Taken }), Pending)
}

// ReleaseAll releases every taken entry. It is for when nobody holds any: before a
// run starts, and after it has stopped. In a shared database it leaves them to their
// batches.
func (f *Frontier) ReleaseAll(ctx context.Context) error {
	if f.shared != nil {
		return nil
	}
	return f.write(ctx, func(c *change) error {
		entries, err := selectEntries(c, `SELECT `+entryColumns+` FROM urls WHERE state = 'taken'`)
		if err != nil {
			return err
		}
		return c.move(entries, Pending)
	})
}

// wakeBatch bounds the entries that one call to Wake handles.
const wakeBatch = 2048

// Wake queues the waiting entries that are due by now. It returns when it should
// next be called, or zero if no entry waits.
func (f *Frontier) Wake(ctx context.Context, now time.Time) (next time.Time, err error) {
	err = f.writeConcurrently(ctx, func(c *change) error {
		const due = `SELECT ` + entryColumns + ` FROM urls WHERE state = 'waiting' AND due <= $1 ORDER BY due LIMIT $2`
		entries, err := selectEntries(c, c.locking(due), now.UnixMilli(), wakeBatch)
		if err != nil {
			return err
		}
		if err := c.move(entries, Pending); err != nil {
			return err
		}
		next, err = nextDue(c)
		return err
	})
	return next, err
}

// nextDue returns when the first waiting entry is due, or zero if none waits.
func nextDue(tx Tx) (next time.Time, err error) {
	err = query(tx, `SELECT due FROM urls WHERE state = 'waiting' ORDER BY due LIMIT 1`, func(r Scanner) error {
		var due int64
		err := r.Scan(&due)
		next = time.UnixMilli(due)
		return err
	})
	return next, err
}
