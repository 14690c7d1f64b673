package frontier

import (
	"context"
	"iter"
	"maps"
	"slices"
)

// Shard is one shard of a dataset. Its Version grows whenever it gains a row or one of its URLs is committed.
type Shard struct {
	Number, Version int64
}

// ShardRow is an input row with the entry of its URL.
type ShardRow struct {
	Row
	Entry *Entry
}

// RowCount returns the number of input rows that ask for the entry's URL.
func (e *Entry) RowCount() int { return e.rowCount }

func (c *change) touchShard(position int64) {
	if position >= 0 && c.job.ShardSize > 0 {
		c.shards[position/int64(c.job.ShardSize)] = true
	}
}

func (c *change) saveShards() error {
	return execEach(c, `INSERT INTO shards (number, version, packed) VALUES ($1, 1, 0)
		ON CONFLICT (number) DO UPDATE SET version = shards.version + 1`,
		slices.Sorted(maps.Keys(c.shards)), onlyArgument)
}

// UnpackedShards returns, in order, the shards that have changed since they were last packed.
func (f *Frontier) UnpackedShards(ctx context.Context) ([]Shard, error) {
	const statement = `SELECT number, version FROM shards WHERE packed < version ORDER BY number`
	return read(ctx, f.db, statement, func(r Scanner) (shard Shard, err error) {
		err = r.Scan(&shard.Number, &shard.Version)
		return shard, err
	})
}

// inShard selects the rows from position $1 up to $2, with their URLs.
const inShard = ` FROM input_rows JOIN urls ON urls.id = input_rows.url_id
	WHERE position >= 0 AND position >= $1 AND position < $2`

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
		rows, err = selectRows(tx, number*size, (number+1)*size)
		return err
	})
	return rows, err
}

// Rows returns the rows from one position up to another, in order.
func (f *Frontier) Rows(ctx context.Context, from, to int64) (rows []ShardRow, err error) {
	err = f.db.Read(ctx, func(tx Tx) (err error) {
		rows, err = selectRows(tx, from, to)
		return err
	})
	return rows, err
}

func selectRows(tx Tx, from, to int64) ([]ShardRow, error) {
	shared := map[int64]*Entry{} // Thousands of rows may have one URL.
	scan := func(r Scanner) (row ShardRow, err error) {
		var id int64
		err = r.Scan(append(row.fields(), &id)...)
		if shared[id] == nil {
			shared[id] = &Entry{}
		}
		row.Entry = shared[id]
		return row, err
	}
	rows, err := collect(tx, `SELECT `+rowColumns+`, url_id`+inShard+` ORDER BY position`, scan, from, to)
	if err != nil {
		return nil, err
	}
	entries, err := lookUp(tx, entryByID, slices.Sorted(maps.Keys(shared))...)
	for i := 0; i < len(entries) && err == nil; i++ {
		*shared[entries[i].ID] = *entries[i]
	}
	return rows, err
}

// Packed records that a shard has been packed as it was at its Version. files describes what was written.
func (f *Frontier) Packed(ctx context.Context, shard Shard, files string) error {
	return f.write(ctx, func(c *change) error {
		return exec(c, `UPDATE shards SET packed = $2, files = $3 WHERE number = $1 AND packed <= $2`,
			shard.Number, shard.Version, files)
	})
}

// PackedShard is what [Frontier.Packed] was last told of a shard. State of version 1 has no Files.
type PackedShard struct {
	Shard
	Files string
}

// PackedShards yields, in order, the shards that have been packed at some time.
func (f *Frontier) PackedShards(ctx context.Context) iter.Seq2[PackedShard, error] {
	// They are read one by one, since Files may be large.
	const statement = `SELECT number, packed, files FROM shards WHERE packed > 0 AND number > $1 ORDER BY number LIMIT 1`
	scan := func(r Scanner) (shard PackedShard, err error) {
		err = r.Scan(&shard.Number, &shard.Version, &shard.Files)
		return shard, err
	}
	return func(yield func(PackedShard, error) bool) {
		for last := int64(-1); ; {
			next, err := read(ctx, f.db, statement, scan, last)
			if err != nil {
				yield(PackedShard{}, err)
				return
			}
			if len(next) == 0 || !yield(next[0], nil) {
				return
			}
			last = next[0].Number
		}
	}
}

// Repack raises a shard's Version.
func (f *Frontier) Repack(ctx context.Context, number int64) error {
	return f.write(ctx, func(c *change) error {
		c.shards[number] = true
		return nil
	})
}

// RepackRowsOf raises the Version of each shard that has a row of an entry.
func (f *Frontier) RepackRowsOf(ctx context.Context, id int64) error {
	return f.write(ctx, func(c *change) error {
		positions, err := collect(c, `SELECT position FROM input_rows WHERE url_id = $1`, scanValue[int64], id)
		for _, position := range positions {
			c.touchShard(position)
		}
		return err
	})
}
