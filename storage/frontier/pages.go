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

// saveLinks stores the links that pages have saved.
func saveLinks(tx Tx, completions []Completion) error {
	var withLinks []Completion
	for _, done := range completions {
		if done.SavedLinks != nil {
			withLinks = append(withLinks, done)
		}
	}
	return execEach(tx, `INSERT INTO outlines (url_id, outline) VALUES ($1, $2)
		ON CONFLICT (url_id) DO UPDATE SET outline = excluded.outline`,
		withLinks, func(done Completion) []any { return []any{done.Entry.ID, done.SavedLinks} })
}

// saveItems stores the items of the pages that replace theirs.
func (c *change) saveItems(completions []Completion) error {
	type row struct {
		place    string
		position int
		id       int64
		Item
	}
	var places []string
	var rows []row
	for _, done := range completions {
		if !done.ReplaceItems {
			continue
		}
		place := sortKey(done.Entry.Key())
		places = append(places, place)
		for position, item := range done.Items {
			rows = append(rows, row{place, position, done.Entry.ID, item})
		}
	}
	if err := c.removeItems(places); err != nil {
		return err
	}
	return execEach(c, `INSERT INTO items (place, position, url_id, rule, item) VALUES ($1, $2, $3, $4, $5)`,
		rows, func(r row) []any { return []any{r.place, r.position, r.id, r.Rule, string(r.JSON)} })
}

// SavedLinks returns what was kept of an entry's links, or nil.
func (f *Frontier) SavedLinks(ctx context.Context, id int64) ([]byte, error) {
	return readValue[[]byte](ctx, f.db, `SELECT outline FROM outlines WHERE url_id = $1`, id)
}
