package frontier

import (
	"context"
	"hash/fnv"
)

// Source is how far one input has been read.
type Source struct {
	Name string
	// Label is what messages call the input.
	Label string
	// Stamp changes when the input may have.
	Stamp string
	// Seeds counts those read so far, and Digest is a hash of them.
	Seeds    int64
	Digest   string
	Complete bool
	// Secret is set when the input holds credentials, so that each run must read it again.
	Secret bool
}

// ID returns the number by which listings refer to the input.
func (s *Source) ID() int64 {
	hash := fnv.New64a()
	hash.Write([]byte(s.Name))
	return int64(hash.Sum64())
}

// Source returns what is known of the named input; for a new one, only its name.
func (f *Frontier) Source(ctx context.Context, name string) (Source, error) {
	s := Source{Name: name}
	err := f.db.Read(ctx, func(tx Tx) error {
		const statement = `SELECT label, stamp, seeds, digest, complete, secret FROM sources WHERE name = $1`
		return query(tx, statement, func(r Scanner) error {
			return r.Scan(&s.Label, &s.Stamp, &s.Seeds, &s.Digest, &s.Complete, &s.Secret)
		}, name)
	})
	return s, err
}

func saveSource(tx Tx, s *Source) error {
	if s == nil {
		return nil
	}
	return exec(tx, `INSERT INTO sources (name, id, label, stamp, seeds, digest, complete, secret)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (name) DO UPDATE SET id = excluded.id, label = excluded.label, stamp = excluded.stamp,
			seeds = excluded.seeds, digest = excluded.digest, complete = excluded.complete, secret = excluded.secret`,
		s.Name, s.ID(), s.Label, s.Stamp, s.Seeds, s.Digest, s.Complete, s.Secret)
}

// ForgetStamp has the input with this [Source.ID] read again when it is next given.
func (f *Frontier) ForgetStamp(ctx context.Context, source int64) error {
	return f.write(ctx, func(c *change) error { return exec(c, `UPDATE sources SET stamp = '' WHERE id = $1`, source) })
}

// AdoptRows makes up for the listings that state of version 1 lacks. If the job's only input is
// the one that was named oldName there, its rows and bad lines become listings of s. It reports
// whether they did.
func (f *Frontier) AdoptRows(ctx context.Context, oldName string, s Source) (adopted bool, err error) {
	err = f.write(ctx, func(c *change) error {
		var all, old int64
		err := query(c, `SELECT count(*), count(CASE WHEN name = $1 AND id = 0 THEN 1 END) FROM sources`,
			func(r Scanner) error { return r.Scan(&all, &old) }, oldName)
		adopted = all == 1 && old == 1
		if err != nil || !adopted {
			return err
		}
		for _, rows := range []string{
			`SELECT url_id, CAST($1 AS BIGINT), row_key, 0, TRUE FROM input_rows WHERE TRUE`,
			`SELECT id, CAST($1 AS BIGINT), '', 0, TRUE FROM urls WHERE ` + isSeed + ` AND row_count = 0 AND state = 'failed'`,
		} {
			statement := `INSERT INTO listings (url_id, source, row_key, line, is_current) ` + rows + ` ON CONFLICT DO NOTHING`
			if err := exec(c, statement, s.ID()); err != nil {
				return err
			}
		}
		return exec(c, `UPDATE sources SET name = $2, id = $3, stamp = '' WHERE name = $1`, oldName, s.Name, s.ID())
	})
	return adopted, err
}
