package frontier

import (
	"context"
	"iter"
	"maps"
	"slices"
)

// listingsTable records which input asks for which URL. A listing stops being current when it
// has left its input, and is kept for as long as the row's files are.
const listingsTable = `CREATE TABLE listings (
	url_id INTEGER NOT NULL,
	source INTEGER NOT NULL,
	row_key TEXT NOT NULL,
	line INTEGER NOT NULL,
	is_current BOOLEAN NOT NULL,
	PRIMARY KEY (url_id, source, row_key)
) WITHOUT ROWID`

// Place is where in an input a link stands.
type Place struct {
	// Source is a [Source.ID].
	Source int64
	// Line is 0 if it is not worth showing.
	Line int
}

func savePlaces(tx Tx, links []Link, ids []int64) error {
	// The lines of a plain list differ only in their ids, which mostly follow each other, so one statement saves many.
	type run struct {
		Place
		rowKey      string
		first, last int64
	}
	var runs []run
	for i := range links {
		place, rowKey := links[i].Place, links[i].RowKey()
		if place == nil {
			continue
		}
		if n := len(runs) - 1; n >= 0 && runs[n].Place == *place && runs[n].rowKey == rowKey && runs[n].last == ids[i]-1 {
			runs[n].last = ids[i]
		} else {
			runs = append(runs, run{*place, rowKey, ids[i], ids[i]})
		}
	}
	return execEach(tx, `INSERT INTO listings (url_id, source, row_key, line, is_current)
		SELECT id, $3, $4, $5, TRUE FROM urls WHERE id BETWEEN $1 AND $2
		ON CONFLICT (url_id, source, row_key) DO UPDATE SET line = excluded.line, is_current = TRUE`,
		runs, func(r run) []any { return []any{r.first, r.last, r.Source, r.rowKey, r.Line} })
}

// RowKey returns the key of the link's row, or "" if it has none.
func (l *Link) RowKey() string {
	if l.Row == nil {
		return ""
	}
	return l.Row.Key
}

// InputLine is a row of an input that asks for a URL.
type InputLine struct {
	// Input is a [Source.Label].
	Input  string
	Line   int
	RowKey string
}

// maxInputLines bounds the rows that are shown for one URL.
const maxInputLines = 20

// loadInputLines fills in the InputLines of the seeds that are not done.
func loadInputLines(tx Tx, records []Record) error {
	var undone []*Record
	for i := range records {
		if r := &records[i]; r.Roles.Has(Seed) && (r.Final.State == Failed || r.Final.State == Skipped) {
			undone = append(undone, r)
		}
	}
	return tx.Query(`SELECT sources.label, line, row_key FROM listings JOIN sources ON sources.id = listings.source
		WHERE url_id = $1 AND is_current AND line > 0 ORDER BY line, sources.label LIMIT $2`,
		len(undone), func(i int) []any { return []any{undone[i].ID, maxInputLines} },
		func(i int, r Scanner) error {
			var line InputLine
			err := r.Scan(&line.Input, &line.Line, &line.RowKey)
			undone[i].InputLines = append(undone[i].InputLines, line)
			return err
		})
}

// Listing is a URL that an input has asked for, with the key of the row if it has one.
type Listing struct {
	Source, EntryID    int64
	RequestKey, RowKey string
	// Current is false once it has been withdrawn.
	Current bool
}

// Listings yields those of one input.
func (f *Frontier) Listings(ctx context.Context, source int64) iter.Seq2[Listing, error] {
	return f.listings(ctx, `source = $1`, source)
}

// OtherNamedListings yields the listings with a row's key, of all inputs but one.
func (f *Frontier) OtherNamedListings(ctx context.Context, source int64) iter.Seq2[Listing, error] {
	return f.listings(ctx, `source <> $1 AND row_key <> ''`, source)
}

func (f *Frontier) listings(ctx context.Context, condition string, source int64) iter.Seq2[Listing, error] {
	return paged(func(last Listing) ([]Listing, error) {
		return read(ctx, f.db, `SELECT url_id, source, request_key, row_key, is_current
			FROM listings JOIN urls ON urls.id = listings.url_id
			WHERE `+condition+` AND (url_id, source, row_key) > ($2, $3, $4) ORDER BY url_id, source, row_key LIMIT $5`,
			func(r Scanner) (l Listing, err error) {
				err = r.Scan(&l.EntryID, &l.Source, &l.RequestKey, &l.RowKey, &l.Current)
				return l, err
			}, source, last.EntryID, last.Source, last.RowKey, pageSize)
	})
}

// Withdrawal takes a listing back.
type Withdrawal struct {
	Listing
	// Entry and SharesRow are set by [Frontier.PlanWithdrawals]. SharesRow says that another input has the same row.
	Entry     *Entry
	SharesRow bool

	// DropsRow has the row forgotten, with the names that Owner holds and the files at Paths.
	DropsRow bool
	Owner    int64
	Paths    []string
}

// PlanWithdrawals returns a withdrawal for each listing, with its entry as it now is.
func (f *Frontier) PlanWithdrawals(ctx context.Context, listings []Listing) (planned []Withdrawal, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		planned = make([]Withdrawal, len(listings))
		for i, listing := range listings {
			planned[i].Listing = listing
		}
		entries, err := entriesOf(tx, planned)
		if err != nil {
			return err
		}
		for i := range planned {
			planned[i].Entry = entries[planned[i].EntryID]
		}
		return tx.Query(`SELECT TRUE FROM listings WHERE url_id = $1 AND source <> $2 AND row_key = $3 AND is_current`,
			len(planned), func(i int) []any { return listings[i].primaryKey() },
			func(i int, r Scanner) error { return r.Scan(&planned[i].SharesRow) })
	})
	return planned, err
}

func (l Listing) primaryKey() []any { return []any{l.EntryID, l.Source, l.RowKey} }

func entriesOf(tx Tx, withdrawals []Withdrawal) (map[int64]*Entry, error) {
	entries := map[int64]*Entry{}
	for _, w := range withdrawals {
		entries[w.EntryID] = nil
	}
	found, err := lookUp(tx, entryByID, slices.Collect(maps.Keys(entries))...)
	for i := 0; i < len(found) && err == nil; i++ {
		entries[found[i].ID] = found[i]
	}
	return entries, err
}

// Withdraw carries out withdrawals. It calls unlisted for each entry that no input asks for any
// more, which may change its State, Roles and Result.
func (f *Frontier) Withdraw(ctx context.Context, withdrawals []Withdrawal, unlisted func(*Entry)) error {
	return f.write(ctx, func(c *change) error {
		entries, err := entriesOf(c, withdrawals)
		if err != nil {
			return err
		}
		if err := endListings(c, withdrawals, entries); err != nil {
			return err
		}
		all := slices.Collect(maps.Values(entries))
		stillListed := make([]bool, len(all))
		err = c.Query(`SELECT TRUE FROM listings WHERE url_id = $1 AND is_current LIMIT 1`,
			len(all), func(i int) []any { return []any{all[i].ID} },
			func(i int, r Scanner) error { return r.Scan(&stillListed[i]) })
		if err != nil {
			return err
		}
		for i, e := range all {
			// An entry stays taken in a cluster, where a worker may hold it.
			if !stillListed[i] && (e.State != Taken || f.shared == nil) {
				c.leave(e)
				unlisted(e)
				c.enter(e)
			}
		}
		c.job.Complete = false
		return rewrite(c, all)
	})
}

func endListings(tx Tx, withdrawals []Withdrawal, entries map[int64]*Entry) error {
	const listing = ` WHERE url_id = $1 AND source = $2 AND row_key = $3`
	err := execEach(tx, `UPDATE listings SET is_current = FALSE`+listing, withdrawals, Withdrawal.primaryKey)
	if err != nil {
		return err
	}
	dropped := slices.DeleteFunc(slices.Clone(withdrawals), func(w Withdrawal) bool { return !w.DropsRow })
	if len(dropped) == 0 {
		return nil
	}
	if err := execEach(tx, `DELETE FROM listings`+listing, dropped, Withdrawal.primaryKey); err != nil {
		return err
	}
	// Most jobs never drop a row, and need not keep this index up to date.
	if err := exec(tx, `CREATE INDEX IF NOT EXISTS names_owner ON names (owner)`); err != nil {
		return err
	}
	owners := slices.DeleteFunc(slices.Clone(dropped), func(w Withdrawal) bool { return w.RowKey == "" })
	err = execEach(tx, `DELETE FROM names WHERE owner = $1`, owners, func(w Withdrawal) []any { return []any{w.Owner} })
	if err != nil {
		return err
	}
	deleted, err := tx.Exec(`DELETE FROM input_rows WHERE url_id = $1 AND row_key = $2`,
		len(dropped), func(i int) []any { return []any{dropped[i].EntryID, dropped[i].RowKey} })
	if err != nil {
		return err
	}
	for i, w := range dropped {
		e := entries[w.EntryID]
		if deleted[i] {
			e.rowCount--
		}
		e.Result.forgetFiles(w.Paths)
	}
	return nil
}

func (c *Copy) forgetFiles(paths []string) {
	if slices.Contains(paths, c.Path) {
		c.Path = ""
	}
	c.Outputs = slices.DeleteFunc(c.Outputs, func(output Output) bool { return slices.Contains(paths, output.Path) })
	c.Clash = false
}
