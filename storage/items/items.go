// Package items writes extracted items as JSON Lines, CSV, Parquet or an Excel workbook.
// It is not for import by other modules.
package items

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Format is a kind of item file, and its extension.
type Format string

// The formats.
const (
	JSONL   Format = "jsonl"
	CSV     Format = "csv"
	Parquet Format = "parquet"
	XLSX    Format = "xlsx"
)

// Items yields JSON objects, each on one line.
type Items = iter.Seq2[[]byte, error]

// writer writes the items of one file.
type writer interface {
	write(item []byte) error
	// finish completes the file.
	finish() error
}

// Write streams items to w and returns how many there were. columns names the keys that a table shows, in order.
// Parquet reads items twice, first to learn the types of the columns.
//
// Write stops at the first error from items or w, and what it wrote is then incomplete.
func Write(w io.Writer, format Format, columns []string, items Items) (n int, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	var file writer
	switch format {
	case JSONL:
		file = linesWriter{out}
	case CSV:
		file, err = newCSVWriter(out, columns)
	case Parquet:
		file, err = newParquetWriter(out, columns, items)
	case XLSX:
		file, err = newSheetWriter(out, columns)
	default:
		err = fmt.Errorf("items format %q is not jsonl, csv, parquet or xlsx", format)
	}
	if err != nil {
		return 0, err
	}
	if closer, ok := file.(io.Closer); ok {
		defer closer.Close()
	}
	for item, err := range items {
		if err == nil {
			err = file.write(item)
		}
		if err != nil {
			return n, fmt.Errorf("item %d: %w", n+1, err)
		}
		n++
	}
	if err := file.finish(); err != nil {
		return n, err
	}
	return n, out.Flush()
}

type linesWriter struct{ out *bufio.Writer }

func (w linesWriter) write(item []byte) error {
	_, _ = w.out.Write(item) // a bufio.Writer repeats its error
	return w.out.WriteByte('\n')
}

func (linesWriter) finish() error { return nil }

// splitter takes items apart by column.
type splitter struct {
	index  map[string]int
	values []gjson.Result
}

func newSplitter(columns []string) splitter {
	s := splitter{index: map[string]int{}, values: make([]gjson.Result, len(columns))}
	for i, name := range columns {
		s.index[name] = i
	}
	return s
}

// split returns an item's value for each column. The slice is valid until the next call.
func (s splitter) split(item []byte) []gjson.Result {
	clear(s.values)
	gjson.ParseBytes(item).ForEach(func(key, value gjson.Result) bool {
		if i, ok := s.index[key.Str]; ok {
			s.values[i] = value
		}
		return true
	})
	return s.values
}

// plain returns a string's text, nothing for null, and any other value as it is written.
func plain(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

// cellText shows a value in a spreadsheet. A list of plain values gets a line for each; nested items stay JSON.
func cellText(value gjson.Result) string {
	isNested := func(element gjson.Result) bool { return element.Type == gjson.JSON }
	if !value.IsArray() || slices.ContainsFunc(value.Array(), isNested) {
		return withoutControls(plain(value))
	}
	var lines []string
	for _, element := range value.Array() {
		lines = append(lines, plain(element))
	}
	return withoutControls(strings.Join(lines, "\n"))
}

// withoutControls removes the characters that a terminal would obey, such as ESC. Tabs and line feeds stay.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return -1
		}
		return r
	}, text)
}

// single returns the only element of a list, and any other value itself.
func single(value gjson.Result) gjson.Result {
	if value.IsArray() {
		if list := value.Array(); len(list) == 1 && list[0].Type != gjson.JSON {
			return list[0]
		}
	}
	return value
}
