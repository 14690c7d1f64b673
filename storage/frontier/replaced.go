package frontier

import "context"

const replacedTable = `CREATE TABLE replaced (name TEXT PRIMARY KEY, url_id INTEGER NOT NULL, digest TEXT NOT NULL)`

// Replacement is a committed file that is about to be replaced or removed. It is recorded
// first, so that a later run can tell whether a kill came between the file and its entry.
type Replacement struct {
	// Path and Digest are as the entry had them.
	Path, Digest string
	EntryID      int64
}

// BeginReplacing records replacements. One that is on record already stays as it is.
func (f *Frontier) BeginReplacing(ctx context.Context, list []Replacement) error {
	return f.writeConcurrently(ctx, func(c *change) error { return beginReplacing(c, list) })
}

func beginReplacing(c *change, list []Replacement) error {
	const statement = `INSERT INTO replaced (name, url_id, digest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	return execEach(c, statement, list, func(r Replacement) []any { return []any{r.Path, r.EntryID, r.Digest} })
}

// Replacements returns one for each file of the entry's copy.
func (e *Entry) Replacements() (list []Replacement) {
	for _, output := range e.Result.Files() {
		list = append(list, Replacement{Path: output.Path, Digest: output.Digest, EntryID: e.ID})
	}
	return list
}

// Replacements returns some of the replacements that have not been ended, each with its entry as it now is.
func (f *Frontier) Replacements(ctx context.Context) (list []Replacement, entries []*Entry, err error) {
	scan := func(r Scanner) (next Replacement, err error) {
		err = r.Scan(&next.Path, &next.EntryID, &next.Digest)
		return next, err
	}
	err = f.db.Read(ctx, func(tx Tx) error {
		list, err = collect(tx, `SELECT name, url_id, digest FROM replaced ORDER BY name LIMIT $1`, scan, pageSize)
		if err != nil {
			return err
		}
		ids := make([]int64, len(list))
		for i, r := range list {
			ids[i] = r.EntryID
		}
		entries, err = lookUp(tx, entryByID, ids...)
		return err
	})
	return list, entries, err
}

// EndReplacing forgets replacements.
func (f *Frontier) EndReplacing(ctx context.Context, list []Replacement) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		return execEach(c, `DELETE FROM replaced WHERE name = $1`, list, func(r Replacement) []any {
			return []any{r.Path}
		})
	})
}
