package frontier

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"
)

// sampleTables hold what decides which samples a dataset leaves out: for each shard a summary
// of the pictures that it has kept, and the URLs that redirect to some other picture.
const sampleTables = `CREATE TABLE shard_summaries (number INTEGER PRIMARY KEY, summary BLOB NOT NULL);

CREATE TABLE redirected_samples (
	target INTEGER NOT NULL,
	url_id INTEGER NOT NULL,
	shard INTEGER NOT NULL,
	PRIMARY KEY (target, url_id, shard)
) WITHOUT ROWID;
CREATE INDEX redirected_samples_shard ON redirected_samples (shard)`

// SummariesBefore yields, in order, what [Frontier.SaveSummary] stored for the shards below number.
func (f *Frontier) SummariesBefore(ctx context.Context, number int64) iter.Seq2[[]byte, error] {
	const atOnce = 16
	return func(yield func([]byte, error) bool) {
		for first := int64(0); first < number; first += atOnce {
			summaries, err := read(ctx, f.db,
				`SELECT summary FROM shard_summaries WHERE number >= $1 AND number < $2 ORDER BY number`,
				scanValue[[]byte], first, min(first+atOnce, number))
			if err != nil {
				yield(nil, err)
				return
			}
			for _, summary := range summaries {
				if !yield(summary, nil) {
					return
				}
			}
		}
	}
}

// SaveSummary stores a shard's summary. If that has changed, the later shards must be packed again.
func (f *Frontier) SaveSummary(ctx context.Context, number int64, summary []byte) error {
	return f.write(ctx, func(c *change) error {
		old, err := collect(c, `SELECT summary FROM shard_summaries WHERE number = $1`, scanValue[[]byte], number)
		if err != nil || bytes.Equal(slices.Concat(old...), summary) {
			return err
		}
		if err := exec(c, `UPDATE shards SET version = version + 1 WHERE number > $1 AND packed > 0`, number); err != nil {
			return err
		}
		return exec(c, `INSERT INTO shard_summaries (number, summary) VALUES ($1, $2)
			ON CONFLICT (number) DO UPDATE SET summary = excluded.summary`, number, append([]byte{}, summary...))
	})
}

// SaveRedirects replaces a shard's redirects, given as a hash of the target by the entry's id. It
// returns the targets that at least many entries of the whole dataset lead to. The other shards
// that have a target whose count has crossed many must be packed again.
func (f *Frontier) SaveRedirects(
	ctx context.Context, number int64, targets map[int64]int64, many int,
) (common map[int64]bool, err error) {
	err = f.write(ctx, func(c *change) error {
		affected, err := collect(c, `SELECT target FROM redirected_samples WHERE shard = $1`, scanValue[int64], number)
		if err != nil {
			return err
		}
		affected = slices.AppendSeq(affected, maps.Values(targets))
		slices.Sort(affected)
		affected = slices.Compact(affected)
		before, err := commonTargets(c, affected, many)
		if err != nil {
			return err
		}
		if err := replaceRedirects(c, number, targets); err != nil {
			return err
		}
		common, err = commonTargets(c, affected, many)
		if err != nil {
			return err
		}
		crossed := slices.DeleteFunc(affected, func(target int64) bool { return before[target] == common[target] })
		return execEach(c, `UPDATE shards SET version = version + 1
			WHERE number <> $2 AND number IN (SELECT shard FROM redirected_samples WHERE target = $1)`,
			crossed, func(target int64) []any { return []any{target, number} })
	})
	return common, err
}

func replaceRedirects(tx Tx, number int64, targets map[int64]int64) error {
	if err := exec(tx, `DELETE FROM redirected_samples WHERE shard = $1`, number); err != nil {
		return err
	}
	return execEach(tx, `INSERT INTO redirected_samples (target, url_id, shard) VALUES ($1, $2, $3)`,
		slices.Collect(maps.Keys(targets)), func(id int64) []any { return []any{targets[id], id, number} })
}

func commonTargets(tx Tx, targets []int64, many int) (map[int64]bool, error) {
	common := map[int64]bool{}
	err := tx.Query(`SELECT count(*)
		FROM (SELECT DISTINCT url_id FROM redirected_samples WHERE target = $1 LIMIT $2) AS entries`,
		len(targets), func(i int) []any { return []any{targets[i], many} },
		func(i int, r Scanner) error {
			count, err := scanValue[int64](r)
			common[targets[i]] = count >= int64(many)
			return err
		})
	return common, err
}
