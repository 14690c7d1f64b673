package frontier

import (
	"context"
	"encoding/json"
	"errors"
)

// Note returns the text last saved under a name, or "".
func (f *Frontier) Note(ctx context.Context, name string) (string, error) {
	return readValue[string](ctx, f.db, `SELECT body FROM notes WHERE name = $1`, name)
}

// EditNote replaces the text under a name by what edit makes of it.
func (f *Frontier) EditNote(ctx context.Context, name string, edit func(string) string) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		var text string
		// This reads the note and locks it, also if it is new.
		err := query(c, `INSERT INTO notes (name, body) VALUES ($1, '')
			ON CONFLICT (name) DO UPDATE SET body = notes.body RETURNING body`,
			func(r Scanner) error { return r.Scan(&text) }, name)
		if err != nil {
			return err
		}
		return exec(c, `UPDATE notes SET body = $2 WHERE name = $1`, name, edit(text))
	})
}

// LoadNote returns the value that [SaveNote] stored under a name, or the zero value.
func LoadNote[T any](ctx context.Context, f *Frontier, name string) (value T, err error) {
	text, err := f.Note(ctx, name)
	if err != nil || text == "" {
		return value, err
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, errors.Join(ErrDamaged, err)
	}
	return value, nil
}

// SaveNote stores a value under a name, as JSON.
func SaveNote[T any](ctx context.Context, f *Frontier, name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.EditNote(ctx, name, func(string) string { return string(text) })
}
