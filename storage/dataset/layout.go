package dataset

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/crawl/storage/table"
)

// Layout is what the samples of a dataset share. It can be stored as JSON. A
// Layout that has seen the whole input gives all shards one Parquet schema.
type Layout struct {
	ShardSize int     `json:"shard_size"` // 0 means DefaultShardSize
	Captions  bool    `json:"captions"`   // whether samples have a caption, if only an empty one
	Extra     []Field `json:"extra"`      // the input's other columns
	// Duplicates gives samples the field duplicate_of.
	Duplicates bool `json:"-"`
}

// Field is a column's name and type.
type Field struct {
	Name string     `json:"name"`
	Kind table.Kind `json:"kind"`
}

// Include widens the layout to hold a row, of which it reads only Caption and
// Columns.
func (l *Layout) Include(s Sample) {
	l.Captions = l.Captions || s.Caption != ""
	for _, c := range s.Columns {
		if c.Role != table.Extra {
			l.Captions = l.Captions || c.Role == table.Caption
		} else if i := l.extraIndex(c.Name); i >= 0 {
			l.Extra[i].Kind = l.Extra[i].Kind.Widen(c.Kind)
		} else {
			l.Extra = append(l.Extra, Field{c.Name, c.Kind})
		}
	}
}

func (l Layout) extraIndex(name string) int {
	return slices.IndexFunc(l.Extra, func(f Field) bool { return f.Name == name })
}

func (l Layout) key(row int64) string { return Key(row, cmp.Or(l.ShardSize, DefaultShardSize)) }

// metadata returns a sample's cells as both its .json member and its Parquet
// row hold them. Names and kinds depend on the layout alone.
func (l Layout) metadata(s Sample) table.Columns {
	fixed := table.Columns{
		{Name: "caption", Kind: table.String, Text: s.Caption},
		{Name: "url", Kind: table.String, Text: s.URL},
		textCell("key", l.key(s.Row)),
		textCell("status", string(s.Status)),
		textCell("error_message", s.Error),
		sizeCell("width", s.Width),
		sizeCell("height", s.Height),
		sizeCell("original_width", s.OriginalWidth),
		sizeCell("original_height", s.OriginalHeight),
		textCell("sha256", s.SHA256),
	}
	if l.Duplicates {
		fixed = append(fixed, textCell("duplicate_of", s.DuplicateOf))
	}
	if !l.Captions {
		fixed = fixed[1:]
	}
	cells := make(table.Columns, 0, len(l.Extra)+len(fixed))
	for _, f := range l.Extra {
		cell := table.Column{Name: f.Name, Kind: f.Kind, Null: true}
		if i := s.Columns.Index(f.Name); i >= 0 && s.Columns[i].Role == table.Extra {
			cell.Null, cell.Text = s.Columns[i].Null, s.Columns[i].Text
		}
		for fixed.Index(cell.Name) >= 0 || cell.Name != f.Name && l.extraIndex(cell.Name) >= 0 {
			cell.Name = "input_" + cell.Name
		}
		cells = append(cells, cell)
	}
	return append(cells, fixed...)
}

func textCell(name, text string) table.Column {
	return table.Column{Name: name, Kind: table.String, Text: text, Null: text == ""}
}

func sizeCell(name string, pixels int) table.Column {
	return table.Column{Name: name, Kind: table.Int32, Text: strconv.Itoa(pixels), Null: pixels == 0}
}
