package jpegdc

import (
	"bytes"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// rememberedTables is enough for the standard's two AC tables, which many encoders use, to outlast other files' own.
const rememberedTables = 16

// Decoder remembers the look-up tables of its latest files, since making them is a tenth of the work of
// decoding a picture from the web. It is safe for concurrent use.
type Decoder struct{ tables *lru.Cache[string, *acTable] }

// NewDecoder returns one that remembers no table yet.
func NewDecoder() Decoder {
	tables, _ := lru.New[string, *acTable](rememberedTables) // fails only for a size below one
	return Decoder{tables}
}

// acTable is a Huffman table for AC coefficients, prepared for reading.
type acTable struct {
	skipper *skipper
	runs    func() *runTable // made on first use
}

// acTable prepares 16 counts and their symbols. It returns nil if they are no code.
func (d Decoder) acTable(written []byte) *acTable {
	if table, ok := d.tables.Get(string(written)); ok {
		return table
	}
	c := newCode(bytes.Clone(written)) // it outlives the file
	if c == nil {
		return nil
	}
	table := &acTable{newSkipper(c), sync.OnceValue(func() *runTable { return newRunTable(c) })}
	d.tables.Add(string(written), table)
	return table
}
