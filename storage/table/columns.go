// Package table holds the typed cells of an input row, so that they can be
// stored with a job and written out again without losing their types.
//
// It is not for import by other modules.
package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Kind is the type of a cell. Its value is the letter that stands for it in
// the stored form.
type Kind string

// The kinds, each with the form of its [Column.Text].
const (
	Unknown   Kind = "_" // a null cell in a format that has no schema
	String    Kind = "s"
	Bool      Kind = "b" // true or false, in any letter case
	Int32     Kind = "i"
	Int64     Kind = "l"
	Uint64    Kind = "u"
	Float32   Kind = "f" // a JSON number, NaN, +Inf or -Inf
	Float64   Kind = "d" // as Float32
	Bytes     Kind = "y" // standard base64
	Date      Kind = "a" // 2006-01-02
	Timestamp Kind = "t" // RFC 3339, in UTC
	JSON      Kind = "j" // a list or an object
)

// Role marks the columns that mean something to a dataset, which carries the others along.
type Role string

// The roles.
const (
	Extra   Role = ""
	URL     Role = "u"
	Caption Role = "c"
	// Checksum is no cell of the input: its name is an algorithm, and its text the digest that the row expects.
	Checksum Role = "h"
)

// Column is one named cell of a row. Its value is kept as text, so a number
// stays as it was written.
type Column struct {
	Name string
	Kind Kind
	Role Role
	Null bool
	Text string
}

// Columns is a row's cells in the order of the input.
type Columns []Column

// Names returns the columns' names in order.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

// Index returns the position of the column with exactly this name, or -1.
func (cs Columns) Index(name string) int {
	return slices.IndexFunc(cs, func(c Column) bool { return c.Name == name })
}

// WithRole returns the first cell that has a role, or the zero Column.
func (cs Columns) WithRole(role Role) Column {
	if i := slices.IndexFunc(cs, func(c Column) bool { return c.Role == role }); i >= 0 {
		return cs[i]
	}
	return Column{}
}

// MarshalJSON writes the stored form: [name, kind and role, text] for each
// cell, with no text for a null.
func (cs Columns) MarshalJSON() ([]byte, error) {
	cells := make([][]string, len(cs))
	for i, c := range cs {
		if len(c.Kind) != 1 {
			return nil, fmt.Errorf("column %q has no kind", c.Name)
		}
		cells[i] = []string{c.Name, string(c.Kind) + string(c.Role), c.Text}
		if c.Null {
			cells[i] = cells[i][:2]
		}
	}
	return json.Marshal(cells)
}

// MayHaveRole is a quick test of the stored form. If it is false, no cell has this kind and role.
func MayHaveRole(stored []byte, kind Kind, role Role) bool {
	return bytes.Contains(stored, []byte(`,"`+string(kind)+string(role)+`"`))
}

// UnmarshalJSON reads what [Columns.MarshalJSON] wrote.
func (cs *Columns) UnmarshalJSON(data []byte) error {
	var cells [][]string
	if err := json.Unmarshal(data, &cells); err != nil {
		return fmt.Errorf("stored columns: %w", err)
	}
	*cs = slices.Grow(Columns(nil), len(cells))
	for i, cell := range cells {
		if len(cell) < 2 || len(cell) > 3 || cell[1] == "" {
			return fmt.Errorf("stored columns: cell %d is malformed", i+1)
		}
		c := Column{Name: cell[0], Kind: Kind(cell[1][:1]), Role: Role(cell[1][1:]), Null: len(cell) == 2}
		if !c.Null {
			c.Text = cell[2]
		}
		*cs = append(*cs, c)
	}
	return nil
}
