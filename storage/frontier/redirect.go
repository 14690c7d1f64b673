package frontier

import "context"

// longestChain bounds a walk along redirect targets. It is above any hop limit.
const longestChain = 64

// Redirect hands the work of the taken entry from to the URL that it redirects to,
// and returns that URL's entry id, to be committed as from's Target.
//
// It returns 0 when the target leads back to from, as when a site sets a cookie and
// sends the visitor back. No other entry would then fetch the page, so the caller
// must follow the redirect itself.
func (f *Frontier) Redirect(ctx context.Context, from int64, to Link) (target int64, err error) {
	err = f.writeConcurrently(ctx, func(c *change) error {
		target = 0
		// Of two entries that redirect to each other at the same moment, the second must see the first one's target.
		if _, err := lookUp(c, c.locking(entryByID), from); err != nil {
			return err
		}
		known, err := lookUp(c, c.locking(entryByKey), to.Key())
		if err != nil {
			return err
		}
		if known[0] != nil {
			chain, err := follow(c, c.locking(entryByID), known[0])
			if err != nil {
				return err
			}
			for _, e := range chain {
				if e.ID == from {
					return nil
				}
			}
		}
		ids, err := c.add([]Link{to})
		if err != nil {
			return err
		}
		target = ids[0]
		return exec(c, `UPDATE urls SET target = $2 WHERE id = $1`, from, target)
	})
	return target, err
}

// follow returns e and the entries that it redirects to, in order. The statement byID looks up each one.
func follow(tx Tx, byID string, e *Entry) ([]*Entry, error) {
	chain := []*Entry{e}
	for e.Target != 0 && len(chain) < longestChain {
		next, err := lookUp(tx, byID, e.Target)
		if err != nil {
			return nil, err
		}
		e = next[0]
		if e == nil {
			return nil, ErrDamaged
		}
		chain = append(chain, e)
	}
	return chain, nil
}
