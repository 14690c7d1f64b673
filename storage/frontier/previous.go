package frontier

import "context"

const previousItemsTable = `CREATE TABLE previous_items (
	place    TEXT NOT NULL,
	position INTEGER NOT NULL,
	round    INTEGER NOT NULL,
	rule     TEXT NOT NULL,
	item     TEXT NOT NULL,
	PRIMARY KEY (place, position)
)`

// removeItems removes the items of pages, given by their sort keys. A refresh first copies them to previous_items, in
// place of any that were kept before.
func (c *change) removeItems(places []string) error {
	if c.job.Round > 1 {
		if err := execEach(c, `DELETE FROM previous_items WHERE place = $1`, places, onlyArgument); err != nil {
			return err
		}
		err := execEach(c, `INSERT INTO previous_items (place, position, round, rule, item)
			SELECT place, position, $2, rule, item FROM items WHERE place = $1`,
			places, func(place string) []any { return []any{place, c.job.Round} })
		if err != nil {
			return err
		}
	}
	return execEach(c, `DELETE FROM items WHERE place = $1`, places, onlyArgument)
}

// PreviousItems returns the items of a page that the latest refresh has replaced or removed.
func (f *Frontier) PreviousItems(ctx context.Context, key string) ([]Item, error) {
	const statement = `SELECT rule, item FROM previous_items WHERE place = $1 AND round = $2 ORDER BY position`
	return read(ctx, f.db, statement, scanItem, sortKey(key), f.Job().Round)
}

// Prune takes their copies and their items from entries that have ended, and begins to replace the given files.
func (f *Frontier) Prune(ctx context.Context, ids []int64, removed []Replacement) error {
	return f.write(ctx, func(c *change) error {
		entries, err := lookUp(c, entryByID, ids...)
		if err != nil {
			return err
		}
		var withItems []string
		for _, e := range entries {
			if e.Result.Items != "" {
				withItems = append(withItems, sortKey(e.Key()))
			}
			e.Result.Path, e.Result.SHA256, e.Result.Outputs = "", "", nil
			if e.State != Redirected {
				e.Result.Copy = Copy{}
			}
			e.Result.PrunedIn = c.job.Round
			c.job.Complete = false
		}
		if err := c.removeItems(withItems); err != nil {
			return err
		}
		if err := beginReplacing(c, removed); err != nil {
			return err
		}
		return rewrite(c, entries)
	})
}
