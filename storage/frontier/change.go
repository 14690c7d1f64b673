package frontier

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"
)

// QueueUpdate tells a listener what a write did to the queues.
type QueueUpdate struct {
	// Hosts holds the hosts whose queues changed, as they now stand.
	Hosts []HostUpdate
	// Raised holds the taken entries that were found again with a higher priority.
	Raised []Entry
	// Due is the earliest time at which an entry that began to wait may be woken, or zero.
	Due time.Time
	// Committed holds the ids of the entries that were committed, if the database is shared.
	Committed []int64
}

func (u *QueueUpdate) isEmpty() bool {
	return len(u.Hosts)+len(u.Raised)+len(u.Committed) == 0 && u.Due.IsZero()
}

// HostUpdate is a host after a write.
type HostUpdate struct {
	Host
	// Joined is set when entries joined its queue; Top is the highest of their priorities.
	Joined bool
	Top    int
}

// Tally counts the URLs in each state.
type Tally map[State]int64

// Open counts the URLs for which work remains.
func (t Tally) Open() int64 { return t[Pending] + t[Taken] + t[Waiting] }

// Tally returns the current counts. It does not depend on the size of the job.
func (f *Frontier) Tally(ctx context.Context) (Tally, error) {
	tally := Tally{}
	return tally, f.db.Read(ctx, func(tx Tx) error {
		return query(tx, `SELECT state, urls FROM tally`, func(r Scanner) error {
			var state string
			var n int64
			err := r.Scan(&state, &n)
			tally[State(state)] += n
			return err
		})
	})
}

// change is a write transaction. Code that changes an entry's state calls leave before and enter after,
// so that the change can keep the counts in the hosts and tally tables right.
type change struct {
	Tx
	shared *Postgres // nil unless other processes write too
	job    Job
	tally  Tally
	hosts  map[string]*hostChange
	shards map[int64]bool
	update QueueUpdate
}

type hostChange struct {
	queued   int64
	joined   bool
	top      int
	named    bool
	progress *HostProgress // from a worker
}

func newChange(tx Tx, job Job, shared *Postgres) *change {
	return &change{
		Tx: tx, shared: shared, job: job,
		tally: Tally{}, hosts: map[string]*hostChange{}, shards: map[int64]bool{},
	}
}

func (c *change) host(name string) *hostChange {
	h := c.hosts[name]
	if h == nil {
		h = &hostChange{top: math.MinInt32}
		c.hosts[name] = h
	}
	return h
}

// leave notes that e is no longer in its present state.
func (c *change) leave(e *Entry) {
	c.tally[e.State]--
	if e.State == Pending {
		c.host(e.Host).queued--
	}
}

// enter notes that e is now in its present state.
func (c *change) enter(e *Entry) {
	c.tally[e.State]++
	if e.State == Pending {
		h := c.host(e.Host)
		h.queued++
		h.joined, h.top = true, max(h.top, e.Priority)
		c.job.Complete = false
	}
}

// saveCounts writes the noted differences.
func (c *change) saveCounts() error {
	if err := c.saveShards(); err != nil {
		return err
	}
	if err := c.saveHosts(); err != nil {
		return err
	}
	if err := c.saveHostProgress(); err != nil {
		return err
	}
	return c.saveTally()
}

// tallyRows is how many rows each state has in a shared tally. Writers that count in different rows do not wait for
// each other.
const tallyRows = 251

func (c *change) saveTally() error {
	maps.DeleteFunc(c.tally, func(_ State, n int64) bool { return n == 0 })
	states := slices.Sorted(maps.Keys(c.tally))
	if c.shared == nil {
		return execEach(c, `INSERT INTO tally (state, urls) VALUES ($1, $2)
			ON CONFLICT (state) DO UPDATE SET urls = tally.urls + excluded.urls`,
			states, func(s State) []any { return []any{string(s), c.tally[s]} })
	}
	return execEach(c, `INSERT INTO tally (state, urls, slot) VALUES ($1, $2, $3)
		ON CONFLICT (state, slot) DO UPDATE SET urls = tally.urls + excluded.urls`,
		states, func(s State) []any { return []any{string(s), c.tally[s], c.shared.writer % tallyRows} })
}

func (c *change) saveHosts() error {
	names := slices.Sorted(maps.Keys(c.hosts))
	return c.Query(`INSERT INTO hosts (name, queued, priority, named) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET
			priority = CASE WHEN hosts.queued = 0 OR hosts.priority < excluded.priority
				THEN excluded.priority ELSE hosts.priority END,
			queued = hosts.queued + excluded.queued,
			named = hosts.named OR excluded.named
		RETURNING `+hostColumns, len(names),
		func(i int) []any {
			h := c.hosts[names[i]]
			return []any{names[i], h.queued, h.top, h.named}
		},
		func(i int, r Scanner) error {
			host, err := scanHost(r)
			h := c.hosts[names[i]]
			c.update.Hosts = append(c.update.Hosts, HostUpdate{Host: host, Joined: h.joined, Top: h.top})
			return err
		})
}

// requeue runs a statement that makes any number of entries pending, and counts
// everything afresh. The listener is not called.
func (c *change) requeue(statement string, args ...any) error {
	if err := exec(c, statement, args...); err != nil {
		return err
	}
	for _, recount := range []string{
		`DELETE FROM tally`,
		`UPDATE hosts SET queued = 0 WHERE queued > 0`,
		`INSERT INTO tally (state, urls) SELECT state, count(*) FROM urls GROUP BY state`,
		`INSERT INTO hosts (name, queued, priority, named)
			SELECT host, count(*), max(priority), FALSE FROM urls WHERE state = 'pending' GROUP BY host
			ON CONFLICT (name) DO UPDATE SET queued = excluded.queued, priority = excluded.priority`,
	} {
		if err := exec(c, recount); err != nil {
			return err
		}
	}
	return nil
}
