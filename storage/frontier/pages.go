package frontier

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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
