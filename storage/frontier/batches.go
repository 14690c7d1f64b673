package frontier

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// WorkBatch is some entries of one host that one worker is to handle. It holds one of the host's permits, which is the
// right to have one request in flight, until the worker gives that back.
type WorkBatch struct {
	ID      int64
	Host    Host
	Entries []*Entry
	// Exclusive is set if no other batch of the host runs at the same time, so that the host's whole limit is its own.
	Exclusive bool
	// MaxSize is the host's batch size, which a batch reaches if the queue is long enough.
	MaxSize int
}

// StartBatches records that the session runs these batches, and returns those that have not been undone meanwhile.
// It also returns the ids of all sessions, from which the caller can tell whether any has ended.
func (s *Session) StartBatches(ctx context.Context, ids []int64) (batches []WorkBatch, sessions []int64, err error) {
	err = s.writeConcurrently(ctx, func(c *change) error {
		batches, err = collect(c, `UPDATE batches SET worker = $2 FROM hosts
			WHERE id = ANY ($1) AND worker IS NULL AND name = host
			RETURNING id, batches.exclusive, batch_size, name, named, due`,
			func(r Scanner) (b WorkBatch, err error) {
				var due int64
				err = r.Scan(&b.ID, &b.Exclusive, &b.MaxSize, &b.Host.Name, &b.Host.Named, &due)
				b.Host.Due = time.UnixMilli(due)
				return b, err
			}, ids, s.ID)
		if err != nil {
			return err
		}
		sessions, err = collect(c, `SELECT id FROM workers ORDER BY id`, scanValue[int64])
		if err != nil {
			return err
		}
		return loadBatchEntries(c, batches)
	})
	return batches, sessions, err
}

func loadBatchEntries(tx Tx, batches []WorkBatch) error {
	var all []*Entry
	reader := newEntryReader()
	err := tx.Query(`SELECT `+entryColumns+` FROM urls WHERE batch = $1 AND state = 'taken'`, len(batches),
		func(i int) []any { return []any{batches[i].ID} },
		func(i int, r Scanner) error {
			e, err := reader.read(r)
			batches[i].Entries = append(batches[i].Entries, e)
			all = append(all, e)
			return err
		})
	if err != nil {
		return err
	}
	return loadRows(tx, all)
}

// BatchProgress is what has become of a session's batches and their hosts.
type BatchProgress struct {
	// Unrequested holds entries that go back to their queues.
	Unrequested []int64
	// PermitsReturned holds the batches that make no more requests.
	PermitsReturned []int64
	// Finished holds the batches that have returned their permit and have no taken entry left.
	Finished []int64
	// Hosts has one element for each host of PermitsReturned, and for any other of which something was learnt.
	Hosts []HostProgress
}

// IsEmpty reports whether there is nothing to save.
func (p *BatchProgress) IsEmpty() bool { return len(p.Unrequested)+len(p.Finished)+len(p.Hosts) == 0 }

// HostProgress is what a worker has to say of a host. A zero field changes nothing.
type HostProgress struct {
	Name            string
	PermitsReturned int
	// Permits is how many requests the host may get at once from all workers together.
	Permits int
	// Exclusive says that the host's requests must be spaced, so that it can have only one batch at a time.
	Exclusive bool
	// BatchSize is the most entries that its next batches should have.
	BatchSize int
	// Due is when the host may next be asked.
	Due time.Time
}

// SaveProgress stores progress, all or nothing.
func (s *Session) SaveProgress(ctx context.Context, p BatchProgress) error {
	return s.writeConcurrently(ctx, func(c *change) error {
		if err := c.release(p.Unrequested); err != nil {
			return err
		}
		sendWithCommit(c.Tx)
		for _, host := range p.Hosts {
			c.host(host.Name).progress = &host
		}
		return cmp.Or(
			exec(c, `UPDATE batches SET has_permit = FALSE WHERE id = ANY ($1)`, p.PermitsReturned),
			exec(c, `DELETE FROM batches WHERE id = ANY ($1)`, p.Finished),
		)
	})
}

// saveHostProgress follows saveHosts, which has locked the rows in order.
func (c *change) saveHostProgress() error {
	var reports []*HostProgress
	for _, host := range c.hosts {
		if host.progress != nil {
			reports = append(reports, host.progress)
		}
	}
	return execEach(c, `UPDATE hosts SET permits_out = permits_out - $2, exclusive = exclusive OR $4,
		permits = CASE WHEN exclusive OR $4 THEN 1 ELSE coalesce(nullif($3::bigint, 0), permits) END,
		batch_size = coalesce(nullif($5::bigint, 0), batch_size), due = greatest(due, $6) WHERE name = $1`,
		reports, func(p *HostProgress) []any {
			return []any{p.Name, p.PermitsReturned, p.Permits, p.Exclusive, p.BatchSize, p.Due.UnixMilli()}
		})
}

// WaitingHosts returns those hosts of the session's batches that must not be asked at the given time.
func (s *Session) WaitingHosts(ctx context.Context, now time.Time) (hosts []Host, err error) {
	err = s.shared.autocommit(ctx, reads, func(tx Tx) error {
		hosts, err = collect(tx, `SELECT `+hostColumns+` FROM hosts
			WHERE name = ANY (ARRAY (SELECT host FROM batches WHERE worker = $1 AND has_permit)) AND due > $2`,
			scanHost, s.ID, now.UnixMilli())
		return err
	})
	return hosts, err
}

// undoBatches deletes the batches that match a condition, returns their permits and puts their entries back in the
// queues. The write must be exclusive.
func (c *change) undoBatches(condition string, args ...any) error {
	var ids []int64
	err := query(c, `DELETE FROM batches WHERE `+condition+` RETURNING id, host, has_permit`, func(r Scanner) error {
		var id int64
		var name string
		var hasPermit bool
		err := r.Scan(&id, &name, &hasPermit)
		ids = append(ids, id)
		if hasPermit {
			host := c.host(name)
			host.progress = cmp.Or(host.progress, &HostProgress{Name: name})
			host.progress.PermitsReturned++
		}
		return err
	}, args...)
	if err != nil {
		return err
	}
	entries, err := selectEntries(c, `SELECT `+entryColumns+` FROM urls WHERE batch = ANY ($1) AND state = 'taken'`, ids)
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.ID, b.ID) })
	return c.move(entries, Pending)
}
