package frontier

import (
	"context"
	"errors"
	"fmt"
)

// Version is the version of the stored state that this package reads and writes.
const Version = 2

// VersionError reports state that a later release wrote.
type VersionError struct{ Found int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the job's state has version %d and this crawl reads up to version %d: use a later release",
		e.Found, Version)
}

// ErrOutdated reports state that an earlier release wrote. [Open] migrates it.
var ErrOutdated = errors.New("the job's state was written by an earlier release")

// migration turns the tables of one version into those of the next. Its statements are
// written as the schema is. PostgreSQL runs those of shared after the others.
type migration struct{ statements, shared string }

// migrationFrom returns the migration that starts at a version below [Version].
func migrationFrom(version int) migration {
	return []migration{
		1: {
			statements: `
ALTER TABLE urls RENAME COLUMN url TO request_key;
ALTER TABLE urls ADD request TEXT NOT NULL DEFAULT '';
ALTER TABLE urls ADD referrer TEXT NOT NULL DEFAULT '';
ALTER TABLE sources ADD id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD label TEXT NOT NULL DEFAULT '';
ALTER TABLE shards ADD files TEXT NOT NULL DEFAULT '';
` + listingsTable + ";" + sampleTables + ";" + replacedTable + `;
` + previousItemsTable,
			shared: sharedMigrationFrom1,
		},
	}[version]
}

// migrate brings the tables up to date, all or nothing, and notes in the job where they came from.
func (f *Frontier) migrate(tx Tx) error {
	version, about, err := readJob(tx)
	if err != nil {
		return err
	}
	if err := decode(about, &f.job); err != nil {
		return err
	}
	for from := version; from < Version; from++ {
		step := migrationFrom(from)
		if err := f.define(tx, step.statements, step.shared); err != nil {
			return fmt.Errorf("migrating the job's state from version %d: %w", from, err)
		}
	}
	if f.job.MigratedFrom == 0 {
		f.job.MigratedFrom = version
	}
	return exec(tx, `UPDATE job SET version = $1, about = $2`, Version, encode(&f.job))
}

// OldResult is a result as an earlier release may have stored it.
type OldResult struct {
	Result
	// Archived was set in version 1 when the exchange was in a WARC file.
	Archived bool `json:"archived"`
	// EntryID is that of the entry which has the result.
	EntryID int64 `json:"-"`
}

// RewriteResults lets edit change the result of every entry that has one, given its items.
// It changes no state, and a page at a time.
func (f *Frontier) RewriteResults(ctx context.Context, edit func(*OldResult, []Item)) error {
	var after int64
	for more := true; more; {
		var page []*rawEntry
		err := f.write(ctx, func(c *change) (err error) {
			const statement = `SELECT ` + entryColumns + ` FROM urls WHERE id > $1 AND result <> '' ORDER BY id LIMIT $2`
			page, err = collect(c, statement, newEntryReader().readRaw, after, pageSize)
			if err != nil {
				return err
			}
			return rewriteResults(c, page, edit)
		})
		if err != nil {
			return err
		}
		more = len(page) == pageSize
		if more {
			after = page[pageSize-1].ID
		}
	}
	return nil
}

func rewriteResults(tx Tx, page []*rawEntry, edit func(*OldResult, []Item)) error {
	items := make([][]Item, len(page))
	keyOf := func(i int) []any { return []any{sortKey(page[i].URL)} }
	err := tx.Query(itemsOfPage, len(page), keyOf, func(i int, r Scanner) error {
		item, err := scanItem(r)
		items[i] = append(items[i], item)
		return err
	})
	if err != nil {
		return err
	}
	var changed []*rawEntry
	for i, e := range page {
		old := OldResult{EntryID: e.ID}
		if err := decode(e.result, &old); err != nil {
			return err
		}
		edit(&old, items[i])
		if text := encode(&old.Result); text != e.result {
			e.result, changed = text, append(changed, e)
		}
	}
	return execEach(tx, `UPDATE urls SET result = $2 WHERE id = $1`, changed, func(e *rawEntry) []any {
		return []any{e.ID, e.result}
	})
}
