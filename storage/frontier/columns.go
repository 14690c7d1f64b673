package frontier

import "errors"

// entryColumns are the columns that an entryReader reads.
const entryColumns = `urls.id, urls.request_key, urls.host, urls.state, urls.depth, urls.priority, urls.roles,
	urls.root, urls.parent, urls.hops, urls.pass, urls.row_count, urls.version, urls.target, urls.orders, urls.trail,
	urls.result, urls.request, urls.referrer`

const (
	entryByID  = `SELECT ` + entryColumns + ` FROM urls WHERE id = $1`
	entryByKey = `SELECT ` + entryColumns + ` FROM urls WHERE request_key = $1`
)

// rawEntry is an entry whose JSON columns are still text.
type rawEntry struct {
	Entry
	options, fetch, result, request string
}

// decode completes the entry.
func (s *rawEntry) decode() error {
	err := errors.Join(
		decode(s.options, &s.Options), decode(s.fetch, &s.Fetch),
		decode(s.result, &s.Result), decode(s.request, &s.Request),
	)
	if s.Request.Method != "" { // otherwise the key is the URL
		s.URL = URLOf(s.URL)
	}
	return err
}

// entryReader reads the rows of one answer, all through the same variables.
type entryReader struct {
	rawEntry
	state  string
	roles  int
	fields []any
}

// newEntryReader returns a reader of entryColumns, and of any further columns into more.
func newEntryReader(more ...any) *entryReader {
	e := new(entryReader)
	e.fields = append([]any{&e.ID, &e.URL, &e.Host, &e.state, &e.Depth, &e.Priority, &e.roles, &e.Root,
		&e.Parent, &e.Hops, &e.Pass, &e.rowCount, &e.version, &e.Target,
		&e.options, &e.fetch, &e.result, &e.request, &e.Referrer}, more...)
	return e
}

func (e *entryReader) readRaw(r Scanner) (*rawEntry, error) {
	err := r.Scan(e.fields...)
	s := e.rawEntry
	s.State, s.Roles = State(e.state), Role(e.roles)
	return &s, err
}

func (e *entryReader) read(r Scanner) (*Entry, error) {
	s, err := e.readRaw(r)
	if err != nil {
		return nil, err
	}
	return &s.Entry, s.decode()
}

// selectEntries returns the entries that a statement over entryColumns finds.
func selectEntries(tx Tx, statement string, args ...any) ([]*Entry, error) {
	return collect(tx, statement, newEntryReader().read, args...)
}

// lookUp runs entryByID or entryByKey for each key; an unknown one gives nil.
func lookUp[K int64 | string](tx Tx, statement string, keys ...K) ([]*Entry, error) {
	entries, reader := make([]*Entry, len(keys)), newEntryReader()
	err := tx.Query(statement, len(keys), func(i int) []any { return []any{keys[i]} }, func(i int, r Scanner) (err error) {
		entries[i], err = reader.read(r)
		return err
	})
	return entries, err
}

// rewrite stores all that can change in entries that were read in this transaction.
func rewrite(tx Tx, entries []*Entry) error {
	return execEach(tx, `UPDATE urls SET host = $2, state = $3, depth = $4, priority = $5, roles = $6, root = $7,
		parent = $8, hops = $9, pass = $10, row_count = $11, version = $12, target = $13,
		orders = $14, trail = $15, result = $16, request = $17, referrer = $18
		WHERE id = $1`, entries, func(e *Entry) []any {
		return []any{e.ID, e.Host, string(e.State), e.Depth, e.Priority, int(e.Roles), e.Root,
			e.Parent, e.Hops, e.Pass, e.rowCount, e.version, e.Target,
			encode(&e.Options), encode(&e.Fetch), encode(&e.Result), encode(&e.Request), e.Referrer}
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
