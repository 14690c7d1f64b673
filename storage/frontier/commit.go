package frontier

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Completion is what became of a taken entry.
type Completion struct {
	// Entry is as Take returned it, but for the State, Host, Target, Fetch and Result
	// to store. An entry that ends must be given its own host back.
	Entry *Entry
	// Due is when an entry in the state Waiting is to be tried again.
	Due time.Time
	// SavedLinks, if not nil, replaces what is kept of the page's links.
	SavedLinks []byte
	// Items replaces the page's items if ReplaceItems is set.
	Items        []Item
	ReplaceItems bool
}

// Commit stores completions together with the lengths that appended files had once the
// completions' records were in them. An entry that was widened while it was taken is
// queued again if that gave it more to do.
func (f *Frontier) Commit(ctx context.Context, completions []Completion, lengths map[string]int64) error {
	results := make([]string, len(completions)) // encoded outside the transaction, which others wait for
	for i, done := range completions {
		results[i] = encode(&done.Entry.Result)
	}
	return f.writeConcurrently(ctx, func(c *change) error {
		if err := c.complete(completions, results); err != nil {
			return err
		}
		if err := c.saveItems(completions); err != nil {
			return err
		}
		if err := saveLinks(c, completions); err != nil {
			return err
		}
		return saveLengths(c, lengths)
	})
}

func saveLengths(tx Tx, lengths map[string]int64) error {
	return execEach(tx, `INSERT INTO appended (name, length) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET length = excluded.length`,
		slices.Collect(maps.Keys(lengths)), func(name string) []any { return []any{name, lengths[name]} })
}

func (c *change) complete(completions []Completion, results []string) error {
	const statement = `UPDATE urls SET state = $3, host = $4, target = $5, pass = $6, due = $7, trail = $8, result = $9
		WHERE id = $1 AND version = $2`
	args := func(i int, e *Entry) []any {
		due := max(completions[i].Due.UnixMilli(), 0)
		return []any{e.ID, e.version, string(e.State), e.Host, e.Target, c.job.Pass, due, encode(&e.Fetch), results[i]}
	}
	current, err := bulkWrite[int64]{
		statement: statement,
		keyColumn: "id",
		key:       func(i int) int64 { return completions[i].Entry.ID },
		args:      func(i int) []any { return args(i, completions[i].Entry) },
	}.exec(c, len(completions))
	if err != nil {
		return err
	}
	var widened []int
	var ids []int64
	for i, done := range completions {
		c.tally[Taken]--
		if c.shared != nil {
			c.update.Committed = append(c.update.Committed, done.Entry.ID)
		}
		c.job.Complete = false
		for _, row := range done.Entry.Rows {
			c.touchShard(row.Position)
		}
		if done.Entry.State == Waiting && (c.update.Due.IsZero() || done.Due.Before(c.update.Due)) {
			c.update.Due = done.Due
		}
		c.checkRoles(done.Entry)
		if current[i] {
			c.enter(done.Entry)
		} else {
			widened, ids = append(widened, i), append(ids, done.Entry.ID)
		}
	}

	entries, err := lookUp(c, c.locking(entryByID), ids...)
	if err != nil {
		return err
	}
	for n, e := range entries {
		handled := completions[widened[n]].Entry
		e.State, e.Host, e.Target = handled.State, handled.Host, handled.Target
		e.Fetch, e.Result = handled.Fetch, handled.Result
		if !e.State.Open() && c.reopens(handled, e) {
			e.Requeue()
		}
		c.checkRoles(e)
		c.enter(e)
	}
	_, err = c.Exec(statement, len(entries), func(n int) []any { return args(widened[n], entries[n]) })
	return err
}

// Lengths returns the committed length of each appended file.
func (f *Frontier) Lengths(ctx context.Context) (map[string]int64, error) {
	lengths := map[string]int64{}
	return lengths, f.db.Read(ctx, func(tx Tx) error {
		return query(tx, `SELECT name, length FROM appended`, func(r Scanner) error {
			var name string
			var length int64
			err := r.Scan(&name, &length)
			lengths[name] = length
			return err
		})
	})
}

// Merged records that the appended files in parts have been joined into one.
func (f *Frontier) Merged(ctx context.Context, parts []string, name string, length int64) error {
	return f.write(ctx, func(c *change) error {
		err := execEach(c, `DELETE FROM appended WHERE name = $1`, parts, onlyArgument)
		if err != nil {
			return err
		}
		return saveLengths(c, map[string]int64{name: length})
	})
}

// Update lets edit change the State, Fetch and Result of the entries with these ids,
// except taken ones, which belong to their taker.
func (f *Frontier) Update(ctx context.Context, ids []int64, edit func(*Entry)) error {
	return f.write(ctx, func(c *change) error {
		entries, err := lookUp(c, entryByID, ids...)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e == nil || e.State == Taken })
		for _, e := range entries {
			c.leave(e)
			edit(e)
			c.enter(e)
			c.job.Complete = false
		}
		return rewrite(c, entries)
	})
}
