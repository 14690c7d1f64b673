package frontier

import "context"

// NewestPending returns the URLs of the pending entries among the latest n that were found.
func (f *Frontier) NewestPending(ctx context.Context, n int) ([]string, error) {
	return read(ctx, f.db, `SELECT request_key FROM
		(SELECT request_key, state FROM urls ORDER BY id DESC LIMIT $1) AS newest WHERE state = 'pending'`,
		func(r Scanner) (key string, err error) {
			err = r.Scan(&key)
			return URLOf(key), err
		}, n)
}
