package items

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"
)

// columnType is the narrowest type that holds every value of a column exactly.
type columnType struct {
	hasBool, hasFraction, hasInteger bool
	// hasLongInteger is set by an integer that a float64 would round, and hasText by what only text can hold.
	hasLongInteger, hasText bool
	hasList, hasSingle      bool
}

func (t *columnType) add(value gjson.Result) {
	if !value.IsArray() {
		t.hasSingle = t.hasSingle || value.Type != gjson.Null
		t.addElement(value)
		return
	}
	t.hasList = true
	for _, element := range value.Array() {
		t.addElement(element)
	}
}

func (t *columnType) addElement(value gjson.Result) {
	switch value.Type {
	case gjson.Null:
	case gjson.True, gjson.False:
		t.hasBool = true
	case gjson.Number:
		t.addNumber(value.Raw)
	default:
		t.hasText = true
	}
}

func (t *columnType) addNumber(written string) {
	if n, err := strconv.ParseInt(written, 10, 64); err == nil {
		t.hasInteger = true
		t.hasLongInteger = t.hasLongInteger || n > 1<<53 || n < -1<<53
		return
	}
	_, err := strconv.ParseFloat(written, 64)
	t.hasFraction = true
	// Programs write a float64 with up to 17 digits.
	t.hasText = t.hasText || err != nil || significantDigits(written) > 17 || !strings.ContainsAny(written, ".eE")
}

// significantDigits counts the digits of a JSON number, less the zeros that lead it or end its fraction.
func significantDigits(number string) int {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	return len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "-0"))
}

func (t *columnType) isList() bool { return t.hasList && !t.hasSingle }

func (t *columnType) kind() parquet.Kind {
	hasNumber := t.hasInteger || t.hasFraction
	switch {
	case t.hasText, t.hasList && t.hasSingle, t.hasBool == hasNumber, t.hasFraction && t.hasLongInteger:
		return parquet.ByteArray
	case t.hasBool:
		return parquet.Boolean
	case t.hasFraction:
		return parquet.Double
	}
	return parquet.Int64
}

func (t *columnType) node() parquet.Node {
	var leaf parquet.Node
	switch t.kind() {
	case parquet.Boolean:
		leaf = parquet.Leaf(parquet.BooleanType)
	case parquet.Double:
		leaf = parquet.Leaf(parquet.DoubleType)
	case parquet.Int64:
		leaf = parquet.Int(64)
	default:
		leaf = parquet.String()
	}
	if t.isList() {
		return parquet.Optional(parquet.List(parquet.Optional(leaf)))
	}
	return parquet.Optional(leaf)
}

func (t *columnType) value(v gjson.Result) parquet.Value {
	switch t.kind() {
	case parquet.Boolean:
		return parquet.BooleanValue(v.Bool())
	case parquet.Double:
		return parquet.DoubleValue(v.Float())
	case parquet.Int64:
		return parquet.Int64Value(v.Int())
	}
	return parquet.ByteArrayValue([]byte(plain(v)))
}

// Parquet's definition levels say how much of a value's path is there.
const (
	levelNull        = 0
	levelPresent     = 1 // a single value, or a list that is empty
	levelNullElement = 2
	levelElement     = 3
)

func (t *columnType) appendValues(row parquet.Row, v gjson.Result, column int) parquet.Row {
	switch {
	case v.Type == gjson.Null:
		return append(row, parquet.NullValue().Level(0, levelNull, column))
	case !t.isList():
		return append(row, t.value(v).Level(0, levelPresent, column))
	}
	elements := v.Array()
	if len(elements) == 0 {
		return append(row, parquet.NullValue().Level(0, levelPresent, column))
	}
	for i, element := range elements {
		if repetition := min(i, 1); element.Type == gjson.Null {
			row = append(row, parquet.NullValue().Level(repetition, levelNullElement, column))
		} else {
			row = append(row, t.value(element).Level(repetition, levelElement, column))
		}
	}
	return row
}

// rowGroupBytes is about how much of the items' text goes into one row group, which is held in memory.
const rowGroupBytes = 32 << 20

type parquetWriter struct {
	splitter
	file      *parquet.GenericWriter[any]
	types     []columnType
	row       parquet.Row
	unflushed int
}

// orderedGroup keeps the order of its columns, which parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetWriter(out io.Writer, columns []string, items Items) (*parquetWriter, error) {
	w := &parquetWriter{splitter: newSplitter(columns), types: make([]columnType, len(columns))}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		for i, value := range w.split(item) {
			w.types[i].add(value)
		}
	}
	group := parquet.Group{}
	for i, name := range columns {
		group[name] = w.types[i].node()
	}
	fields := group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return w.index[a.Name()] - w.index[b.Name()] })
	schema := parquet.NewSchema("item", orderedGroup{group, fields})
	w.file = parquet.NewGenericWriter[any](out, schema, parquet.Compression(&parquet.Snappy))
	return w, nil
}

func (w *parquetWriter) write(item []byte) error {
	w.row = w.row[:0]
	for i, value := range w.split(item) {
		w.row = w.types[i].appendValues(w.row, value, i)
	}
	if _, err := w.file.WriteRows([]parquet.Row{w.row}); err != nil {
		return err
	}
	w.unflushed += len(item)
	if w.unflushed < rowGroupBytes {
		return nil
	}
	w.unflushed = 0
	return w.file.Flush()
}

func (w *parquetWriter) finish() error { return w.file.Close() }
