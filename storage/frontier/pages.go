package frontier

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
)

// sortKey returns a key that is unique to a URL, and that sorts as people would sort
// URLs: page 2 before page 10.
func sortKey(url string) string {
	const (
		longestNumber = 64
		longestKey    = 1024 // PostgreSQL's index keys are short
	)
	key := make([]byte, 0, len(url)+16)
	for rest := url; rest != ""; {
		digits := 0
		for digits < min(len(rest), longestNumber) && '0' <= rest[digits] && rest[digits] <= '9' {
			digits++
		}
		if digits > 0 {
			key = append(key, '0', byte('0'+digits))
		}
		n := max(digits, 1)
		key, rest = append(key, rest[:n]...), rest[n:]
	}
	if len(key) > longestKey {
		sum := sha256.Sum256(key)
		key = hex.AppendEncode(key[:longestKey], sum[:])
	}
	return string(key)
}

// savePages stores what is kept of pages beside their results: saved links and items.
func savePages(tx Tx, completions []Completion) error {
	type numbered struct {
		place    string
		position int
		id       int64
		Item
	}
	var withLinks, extracted []Completion
	var items []numbered
	for _, ending := range completions {
		if ending.SavedLinks != nil {
			withLinks = append(withLinks, ending)
		}
		if ending.ReplaceItems {
			extracted = append(extracted, ending)
		}
		if !ending.ReplaceItems {
			continue
		}
		place := sortKey(ending.Entry.Key())
		for position, item := range ending.Items {
			items = append(items, numbered{place, position, ending.Entry.ID, item})
		}
	}
	err := execEach(tx, `INSERT INTO outlines (url_id, outline) VALUES ($1, $2)
		ON CONFLICT (url_id) DO UPDATE SET outline = excluded.outline`,
		withLinks, func(e Completion) []any { return []any{e.Entry.ID, e.SavedLinks} })
	if err != nil {
		return err
	}
	err = execEach(tx, `DELETE FROM items WHERE place = $1`, extracted,
		func(e Completion) []any { return []any{sortKey(e.Entry.Key())} })
	if err != nil {
		return err
	}
	return execEach(tx, `INSERT INTO items (place, position, url_id, rule, item) VALUES ($1, $2, $3, $4, $5)`,
		items, func(n numbered) []any { return []any{n.place, n.position, n.id, n.Rule, string(n.JSON)} })
}

// SavedLinks returns what was kept of an entry's links, or nil.
func (f *Frontier) SavedLinks(ctx context.Context, id int64) (links []byte, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		return query(tx, `SELECT outline FROM outlines WHERE url_id = $1`,
			func(r Scanner) error { return r.Scan(&links) }, id)
	})
	return links, err
}

// Items yields the items that a rule found, page by page in the order of their URLs, in
// which numbers go by their size. A page that failed in a refresh keeps the items that
// it had; one that is skipped has none.
func (f *Frontier) Items(ctx context.Context, rule string) iter.Seq2[[]byte, error] {
	type row struct {
		place    string
		position int64
		item     []byte
	}
	rows := paged(func(last row) ([]row, error) {
		return read(ctx, f.db, `SELECT items.place, items.position, items.item FROM items JOIN urls ON urls.id = items.url_id
			WHERE (items.place, items.position) > ($1, $2) AND items.rule = $3 AND urls.state NOT IN ('skipped', 'redirected')
			ORDER BY items.place, items.position LIMIT $4`, func(r Scanner) (next row, err error) {
			err = r.Scan(&next.place, &next.position, &next.item)
			return next, err
		}, last.place, last.position, rule, pageSize)
	})
	return func(yield func([]byte, error) bool) {
		for r, err := range rows {
			if !yield(r.item, err) {
				return
			}
		}
	}
}

// ItemRules returns the rules that have items, in order of their names. It reads all items.
func (f *Frontier) ItemRules(ctx context.Context) ([]string, error) {
	return read(ctx, f.db, `SELECT DISTINCT rule FROM items ORDER BY rule`, func(r Scanner) (rule string, err error) {
		err = r.Scan(&rule)
		return rule, err
	})
}

// FirstItem returns the first item of a rule on the page with a key. It is nil if [Frontier.Items] would yield none.
func (f *Frontier) FirstItem(ctx context.Context, key, rule string) (item []byte, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		return query(tx, `SELECT items.item FROM items JOIN urls ON urls.id = items.url_id
			WHERE items.place = $1 AND items.rule = $2 AND urls.state NOT IN ('skipped', 'redirected')
			ORDER BY items.position LIMIT 1`, func(r Scanner) error { return r.Scan(&item) }, sortKey(key), rule)
	})
	return item, err
}

// CountPagesWithItems returns how many pages have an item of a rule.
func (f *Frontier) CountPagesWithItems(ctx context.Context, rule string) (count int64, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		return query(tx, `SELECT count(DISTINCT url_id) FROM items JOIN urls ON urls.id = items.url_id
			WHERE items.rule = $1 AND urls.state NOT IN ('skipped', 'redirected')`,
			func(r Scanner) error { return r.Scan(&count) }, rule)
	})
	return count, err
}

// ItemsOf returns the items of the page with a key, in their order.
func (f *Frontier) ItemsOf(ctx context.Context, key string) ([]Item, error) {
	return read(ctx, f.db, itemsOfPage, scanItem, sortKey(key))
}

const itemsOfPage = `SELECT rule, item FROM items WHERE place = $1 ORDER BY position`

func scanItem(r Scanner) (item Item, err error) {
	err = r.Scan(&item.Rule, &item.JSON)
	return item, err
}
