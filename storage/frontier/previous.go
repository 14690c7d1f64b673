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

// keepItems copies the items that a refresh is about to replace or remove, in place of any that were kept before.
func (c *change) keepItems(keys []string) error {
	if c.job.Round < 2 {
		return nil
	}
	place := func(key string) []any { return []any{sortKey(key)} }
	if err := execEach(c, `DELETE FROM previous_items WHERE place = $1`, keys, place); err != nil {
		return err
	}
	return execEach(c, `INSERT INTO previous_items (place, position, round, rule, item)
		SELECT place, position, $2, rule, item FROM items WHERE place = $1`,
		keys, func(key string) []any { return []any{sortKey(key), c.job.Round} })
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
				withItems = append(withItems, e.Key())
			}
			e.Result.Path, e.Result.SHA256, e.Result.Outputs = "", "", nil
			if e.State != Redirected {
				e.Result.Copy = Copy{}
			}
			e.Result.PrunedIn = c.job.Round
			c.job.Complete = false
		}
		if err := c.keepItems(withItems); err != nil {
			return err
		}
		err = execEach(c, `DELETE FROM items WHERE place = $1`, withItems, func(key string) []any {
			return []any{sortKey(key)}
		})
		if err != nil {
			return err
		}
		if err := beginReplacing(c, removed); err != nil {
			return err
		}
		return rewrite(c, entries)
	})
}

func replacingItems(completions []Completion) (keys []string) {
	for _, done := range completions {
		if done.ReplaceItems {
			keys = append(keys, done.Entry.Key())
		}
	}
	return keys
}
