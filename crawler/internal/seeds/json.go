package seeds

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"example.com/crawl/storage/table"
)

// maxColumns bounds the work that one JSON object or one row of a workbook can cause.
const maxColumns = 1000

var errNotRecords = errors.New(`the rows must be a JSON array or one object to a line (in pandas, ` +
	`to_json(orient="records"))`)

// readJSON reads an array of rows, or rows one after another. byLine says that
// the file is named as JSON Lines.
func (r *reader) readJSON(in io.Reader, byLine bool) error {
	text := bufio.NewReaderSize(transform.NewReader(in, &nanAsNull{}), MaxLine)
	first, err := firstVisibleByte(text)
	if err != nil {
		return err
	}
	if byLine && first != '[' || first == '{' && objectEndsOnItsLine(text) {
		return r.readJSONLines(newLines(text))
	}
	limited := &io.LimitedReader{R: text, N: MaxLine}
	decoder := json.NewDecoder(limited)
	if first == '[' {
		_, _ = decoder.Token() // The bracket was seen above.
	}
	rows := rowReader{reader: r}
	number := 1
	for ; decoder.More(); number++ {
		var value json.RawMessage
		err = decoder.Decode(&value)
		if err != nil {
			break
		}
		if err := rows.addJSON(number, value); err != nil {
			return err
		}
		limited.N = MaxLine
	}
	if err == nil {
		err = endOfJSON(decoder, first == '[')
	}
	switch {
	case err == nil:
		return rows.finish(nil)
	case limited.N == 0 && first == '{':
		err = fmt.Errorf("%w; %w", errTooLong, errNotRecords)
	case limited.N == 0:
		err = errTooLong
	}
	return rows.finish(fmt.Errorf("row %d of the JSON: %w", number, err))
}

func endOfJSON(decoder *json.Decoder, inArray bool) error {
	if inArray {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("more text follows the end of the array"))
	}
	return nil
}

// objectEndsOnItsLine tells JSON Lines from indented JSON.
func objectEndsOnItsLine(text *bufio.Reader) bool {
	for n := text.Buffered(); ; n = text.Buffered() + 1 {
		start, err := text.Peek(n)
		start = bytes.TrimLeft(start, " \t\r\n")
		if end := bytes.IndexAny(start, "\r\n"); end >= 0 {
			return json.Valid(start[:end])
		} else if err != nil {
			return false
		}
	}
}

func (r *reader) readJSONLines(lines *lines) error {
	rows := rowReader{reader: r}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		var err error
		switch text := trim(l.text); {
		case l.tooLong:
			err = rows.add(tableRow{line: l.number, problem: errTooLong})
		case text != "" && !isComment(text):
			err = rows.addJSON(l.number, []byte(text))
		}
		if err != nil {
			return err
		}
	}
	return rows.finish(lines.err())
}

func (t *rowReader) addJSON(line int, value []byte) error {
	row := tableRow{line: line}
	row.cells, row.problem = jsonRow(value)
	if row.problem == nil && !utf8.Valid(value) {
		row.problem = errNotUTF8
	}
	isFirst := !t.chosen && len(t.sample) == 0
	if isFirst && wrapsRows(row.cells, t.options.URLColumns) {
		return fmt.Errorf("the first row has no URL among its own fields: %w", errNotRecords)
	}
	return t.add(row)
}

// wrapsRows reports whether an object is no row but a whole table, such as {"data": [{"url": …}]}.
func wrapsRows(fields table.Columns, urlColumns []string) bool {
	for _, name := range append(slices.Clip(urlColumns), "url") {
		if field := findColumn(fields, name); field != nil && !strings.HasPrefix(field.Text, "{") {
			return false
		}
	}
	nestsURLs := false
	for _, field := range fields {
		isNested := field.Kind == table.JSON && strings.Contains(field.Text, `":`)
		if !isNested && cellIsAddress(field.Text) {
			return false
		}
		nestsURLs = nestsURLs || isNested || field.Kind == table.JSON && strings.Contains(field.Text, "://")
	}
	return nestsURLs
}

// jsonRow reads an object's fields in order. A string is a row with only a URL.
func jsonRow(value []byte) (row table.Columns, err error) {
	switch {
	case !json.Valid(value):
		return nil, fmt.Errorf("the row is not JSON: %w", json.Unmarshal(value, new(json.RawMessage)))
	case value[0] == '"':
		return table.Columns{jsonCell("url", value)}, nil
	case value[0] != '{':
		return nil, errors.New("the row is neither a JSON object nor a string")
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, _ = decoder.Token() // Valid JSON gives no errors.
	for decoder.More() {
		if len(row) == maxColumns {
			return nil, fmt.Errorf("the row has more than %d fields", maxColumns)
		}
		key, _ := decoder.Token()
		name, _ := key.(string)
		var field json.RawMessage
		_ = decoder.Decode(&field)
		if i := row.Index(name); i >= 0 {
			row[i] = jsonCell(name, field)
		} else {
			row = append(row, jsonCell(name, field))
		}
	}
	return row, nil
}

// jsonCell types a valid JSON value.
func jsonCell(name string, value []byte) table.Column {
	switch value[0] {
	case 'n':
		return table.Infer(name, "")
	case '"':
		c := table.Column{Name: name, Kind: table.String}
		_ = json.Unmarshal(value, &c.Text)
		return c
	case '[', '{':
		var compact bytes.Buffer
		_ = json.Compact(&compact, value)
		return table.Column{Name: name, Kind: table.JSON, Text: compact.String()}
	}
	c := table.Infer(name, string(value))
	if c.Kind != table.String {
		return c
	}
	// Here 12E3 is no product code.
	if _, err := strconv.ParseFloat(c.Text, 64); err == nil && strings.ContainsAny(c.Text, "eE") {
		c.Kind = table.Float64
	}
	return c
}
