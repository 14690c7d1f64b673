package frontier

import "context"

// Claim asks for a name in the output folder. The first owner to ask keeps it.
type Claim struct {
	// Name is in the form in which names that a file system could confuse are equal.
	Name  string
	Owner int64
	// Written says that the owner is about to write the file, so that whatever is
	// found under the name from now on is the job's own.
	Written bool
}

// Claim makes the claims in order, and returns the claim that holds each name afterwards.
func (f *Frontier) Claim(ctx context.Context, claims []Claim) (holders []Claim, err error) {
	err = f.writeConcurrently(ctx, func(c *change) error {
		granted, err := claim(c, claims)
		if err != nil {
			return err
		}
		holders = append(holders[:0], claims...)
		var contested []int
		for i := range claims {
			if !granted[i] {
				contested = append(contested, i)
			}
		}
		return c.Query(`SELECT owner, written FROM names WHERE name = $1`, len(contested),
			func(n int) []any { return []any{claims[contested[n]].Name} },
			func(n int, r Scanner) error {
				holder := &holders[contested[n]]
				return r.Scan(&holder.Owner, &holder.Written)
			})
	})
	return holders, err
}

// claim reports which claims took effect just as they were made.
func claim(c *change, claims []Claim) ([]bool, error) {
	return bulkWrite[string]{
		statement: `INSERT INTO names (name, owner, written) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET written = TRUE WHERE names.owner = excluded.owner AND excluded.written`,
		keyColumn: "name",
		key:       func(i int) string { return claims[i].Name },
		args:      func(i int) []any { return []any{claims[i].Name, claims[i].Owner, claims[i].Written} },
	}.exec(c, len(claims))
}

// MarkDeleted records that the job has deleted its files under these names. Their owners keep them.
func (f *Frontier) MarkDeleted(ctx context.Context, names []string) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		return execEach(c, `UPDATE names SET written = FALSE WHERE name = $1`, names, onlyArgument)
	})
}

// ReleaseNames withdraws the claims to these names, so that the next owner to ask gets them.
func (f *Frontier) ReleaseNames(ctx context.Context, names []string) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		return execEach(c, `DELETE FROM names WHERE name = $1`, names, onlyArgument)
	})
}
