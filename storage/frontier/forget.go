package frontier

import "context"

// ForgetItems deletes the items of the pages at these URLs.
func (f *Frontier) ForgetItems(ctx context.Context, urls []string) error {
	return f.write(ctx, func(c *change) error {
		return execEach(c, `DELETE FROM items WHERE place = $1`, urls, func(url string) []any { return []any{sortKey(url)} })
	})
}
