package frontier

import "errors"

// entryColumns are the columns that scanEntry reads.
const entryColumns = `urls.id, urls.url, urls.host, urls.state, urls.depth, urls.priority, urls.roles, urls.root,
	urls.parent, urls.hops, urls.pass, urls.row_count, urls.version, urls.target, urls.orders, urls.trail, urls.result`

const (
	entryByID  = `SELECT ` + entryColumns + ` FROM urls WHERE id = $1`
	entryByURL = `SELECT ` + entryColumns + ` FROM urls WHERE url = $1`
)

// stub is an entry whose JSON columns are still text.
type stub struct {
	Entry
	state, orders, trail, result string
	numbers                      [8]int64 // the one integer type that drivers fill without a detour through text
}

// scan reads entryColumns, and any further columns into more.
func (s *stub) scan(r Scanner, more ...any) error {
	n := &s.numbers
	err := r.Scan(append([]any{&s.ID, &s.URL, &s.Host, &s.state, &n[0], &n[1], &n[2], &n[3],
		&s.Parent, &n[4], &n[5], &n[6], &n[7], &s.Target, &s.orders, &s.trail, &s.result}, more...)...)
	s.State = State(s.state)
	s.Reach = Reach{Depth: int(n[0]), Priority: int(n[1]), Roles: Role(n[2]), Root: int(n[3])}
	s.Hops, s.Pass, s.rowCount, s.version = int(n[4]), int(n[5]), int(n[6]), int(n[7])
	return err
}

// decode completes the entry.
func (s *stub) decode() error {
	return errors.Join(decode(s.orders, &s.Orders), decode(s.trail, &s.Trail), decode(s.result, &s.Result))
}

// scanEntry is scan and decode in one.
func scanEntry(r Scanner, more ...any) (*Entry, error) {
	s := new(stub)
	if err := s.scan(r, more...); err != nil {
		return nil, err
	}
	return &s.Entry, s.decode()
}

// selectEntries returns the entries that a statement over entryColumns finds.
func selectEntries(tx Tx, statement string, args ...any) ([]*Entry, error) {
	return collect(tx, statement, func(r Scanner) (*Entry, error) { return scanEntry(r) }, args...)
}

// lookUp runs entryByID or entryByURL for each key; an unknown one gives nil.
func lookUp[K int64 | string](tx Tx, statement string, keys ...K) ([]*Entry, error) {
	entries := make([]*Entry, len(keys))
	err := tx.Query(statement, len(keys), func(i int) []any { return []any{keys[i]} }, func(i int, r Scanner) (err error) {
		entries[i], err = scanEntry(r)
		return err
	})
	return entries, err
}

// rewrite stores all that can change in entries that were read in this transaction.
func rewrite(tx Tx, entries []*Entry) error {
	return execEach(tx, `UPDATE urls SET host = $2, state = $3, depth = $4, priority = $5, roles = $6, root = $7,
		parent = $8, hops = $9, pass = $10, row_count = $11, version = $12, target = $13,
		orders = $14, trail = $15, result = $16 WHERE id = $1`, entries, func(e *Entry) []any {
		return []any{e.ID, e.Host, string(e.State), e.Depth, e.Priority, int(e.Roles), e.Root,
			e.Parent, e.Hops, e.Pass, e.rowCount, e.version, e.Target,
			encode(&e.Orders), encode(&e.Trail), encode(&e.Result)}
	})
}

// move gives a new state to entries that were read in this transaction.
func (c *change) move(entries []*Entry, state State) error {
	type run struct{ first, last int64 } // entries that arrived together mostly move together
	var runs []run
	for _, e := range entries {
		c.leave(e)
		e.State = state
		c.enter(e)
		if n := len(runs) - 1; n >= 0 && runs[n].last == e.ID-1 {
			runs[n].last = e.ID
		} else {
			runs = append(runs, run{e.ID, e.ID})
		}
	}
	return execEach(c, `UPDATE urls SET state = $3 WHERE id BETWEEN $1 AND $2`, runs, func(r run) []any {
		return []any{r.first, r.last, string(state)}
	})
}
