package frontier

import (
	"context"
	"maps"
	"slices"
)

// Shard is one shard of a dataset. Its Version grows whenever it gains a row or one of its URLs has a turn.
type Shard struct {
	Number, Version int64
}

// ShardRow is an input row with the entry of its URL.
type ShardRow struct {
	Row
	Entry *Entry
}

func (c *change) touchShard(position int64) {
	if position >= 0 && c.job.ShardSize > 0 {
		c.shards[position/int64(c.job.ShardSize)] = true
	}
}

func (c *change) saveShards() error {
	return execEach(c, `INSERT INTO shards (number, version, packed) VALUES ($1, 1, 0)
		ON CONFLICT (number) DO UPDATE SET version = shards.version + 1`,
		slices.Sorted(maps.Keys(c.shards)), func(number int64) []any { return []any{number} })
}

// UnpackedShards returns, in order, the shards that have changed since they were last packed.
func (f *Frontier) UnpackedShards(ctx context.Context) ([]Shard, error) {
	return read(ctx, f.db, `SELECT number, version FROM shards WHERE packed < version ORDER BY number`, func(r Scanner) (shard Shard, err error) {
		err = r.Scan(&shard.Number, &shard.Version)
		return shard, err
	})
}

// inShard selects the rows from position $1 up to $2, with their URLs.
const inShard = ` FROM input_rows JOIN urls ON urls.id = input_rows.url_id WHERE position >= 0 AND position >= $1 AND position < $2`

func shardIsOpen(tx Tx, number, size int64) (open bool, err error) {
	err = query(tx, `SELECT TRUE`+inShard+` AND state IN ('pending', 'taken', 'waiting') ORDER BY position DESC LIMIT 1`,
		func(r Scanner) error { return r.Scan(&open) }, number*size, (number+1)*size)
	return open, err
}

// ShardIsOpen reports whether any of a shard's URLs is open.
func (f *Frontier) ShardIsOpen(ctx context.Context, number int64) (open bool, err error) {
	size := int64(f.Job().ShardSize)
	err = f.db.Read(ctx, func(tx Tx) (err error) {
		open, err = shardIsOpen(tx, number, size)
		return err
	})
	return open, err
}

// ShardRows returns a shard's rows in order, or none while any of their URLs is open.
func (f *Frontier) ShardRows(ctx context.Context, number int64) (rows []ShardRow, err error) {
	size := int64(f.Job().ShardSize)
	err = f.db.Read(ctx, func(tx Tx) error {
		rows = nil
		open, err := shardIsOpen(tx, number, size)
		if err != nil || open {
			return err
		}
		shared := map[int64]*Entry{} // thousands of rows may have one URL
		rows, err = collect(tx, `SELECT `+rowColumns+`, url_id`+inShard+` ORDER BY position`, func(r Scanner) (row ShardRow, err error) {
			var id int64
			if err = r.Scan(append(row.fields(), &id)...); shared[id] == nil {
				shared[id] = &Entry{}
			}
			row.Entry = shared[id]
			return row, err
		}, number*size, (number+1)*size)
		if err != nil {
			return err
		}
		entries, err := lookUp(tx, entryByID, slices.Sorted(maps.Keys(shared))...)
		for i := 0; i < len(entries) && err == nil; i++ {
			*shared[entries[i].ID] = *entries[i]
		}
		return err
	})
	return rows, err
}

// Packed records that a shard has been packed as it was at its Version.
func (f *Frontier) Packed(ctx context.Context, shard Shard) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		return exec(c, `UPDATE shards SET packed = $2 WHERE number = $1 AND packed < $2`, shard.Number, shard.Version)
	})
}
