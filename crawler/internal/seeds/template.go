package seeds

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/table"
)

// Template names outputs after a row's cells, as in "{sku}-{size}". Beside the
// columns there are {size} (the image size being made), {name} (the URL's file
// name less its extension), {host}, {row} and {n} (the URL's place in its row),
// both from 1. A column wins over a built-in of its name, except over {size};
// {column:size} is always the column.
type Template struct {
	source string
	parts  []string // literal text at even places, field names at odd ones
}

// Row is what a [Template] needs of a [Seed].
type Row struct {
	Index   int64
	Nth     int
	Columns table.Columns
}

const columnPrefix = "column:"

// ParseTemplate checks a template's syntax.
func ParseTemplate(source string) (*Template, error) {
	t := &Template{source: source}
	for rest, more := source, true; more; {
		var literal, field string
		literal, rest, more = strings.Cut(rest, "{")
		t.parts = append(t.parts, literal)
		closed := true
		if more {
			field, rest, closed = strings.Cut(rest, "}")
			t.parts = append(t.parts, trim(field))
		}
		if !closed || more && trim(field) == "" || strings.ContainsAny(literal+field, "{}") {
			return nil, t.wrap(errors.New("each { needs a name and a }, as in {sku}-{size}"))
		}
	}
	if len(t.parts) == 1 {
		return nil, t.wrap(errors.New("it has no {field}, so every output would get the same name"))
	}
	for segment := range strings.SplitSeq(strings.ReplaceAll(source, `\`, "/"), "/") {
		if segment == "" || segment == ".." {
			return nil, t.wrap(errors.New("it must be a relative path to a file that stays inside its folder"))
		}
	}
	return t, nil
}

// String returns the template as it was written.
func (t *Template) String() string { return t.source }

func (t *Template) wrap(err error) error { return fmt.Errorf("input.name %q: %w", t.source, err) }

// UsesColumn reports whether the template has a field that is one of these columns.
func (t *Template) UsesColumn(columns table.Columns) bool {
	for i := 1; i < len(t.parts); i += 2 {
		field := t.parts[i]
		if !strings.EqualFold(field, "size") && findColumn(columns, strings.TrimPrefix(field, columnPrefix)) != nil {
			return true
		}
	}
	return false
}

// tellsURLsApart reports whether the template gives the URLs of one row different names.
func (t *Template) tellsURLsApart(row Row) bool {
	isBuiltIn := func(field string) bool { return t.uses(field) && findColumn(row.Columns, field) == nil }
	return isBuiltIn("n") || isBuiltIn("name")
}

func (t *Template) uses(field string) bool {
	for i := 1; i < len(t.parts); i += 2 {
		if strings.EqualFold(t.parts[i], field) {
			return true
		}
	}
	return false
}

// Check reports a field that is neither built in nor among a table's columns,
// which are [table.Columns.Names] of its first row, or nil for a list.
func (t *Template) Check(columns []string) error {
	known := slices.Concat(columns, []string{"size", "name", "host", "row", "n"})
	for i := 1; i < len(t.parts); i += 2 {
		name, onlyColumn := strings.CutPrefix(t.parts[i], columnPrefix)
		if indexOfName(known, name) < 0 || onlyColumn && indexOfName(columns, name) < 0 {
			return t.wrap(noSuchColumn(name, known))
		}
	}
	return nil
}

// Expand returns the slash-separated name, without an extension, of a row's
// output in a size ("" for none). Only the template's own slashes make folders.
// An empty cell is an error, since rows would share a name. For that reason too,
// a row's further URLs get -2, -3 and so on if the template does not number them.
func (t *Template) Expand(row Row, size string, u weburl.URL) (string, error) {
	var name strings.Builder
	for i, part := range t.parts {
		if i%2 == 0 {
			name.WriteString(part)
			continue
		}
		value := trim(fieldValue(part, row, size, u))
		if value == "" {
			return "", t.wrap(fmt.Errorf("the row has no value for {%s}", part))
		}
		onlyDots := strings.Trim(value, ".") == ""
		name.WriteString(strings.Map(func(r rune) rune {
			if onlyDots || r == '/' || r == '\\' || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, value))
	}
	if row.Nth > 1 && !t.tellsURLsApart(row) {
		name.WriteString("-" + strconv.Itoa(row.Nth))
	}
	return name.String(), nil
}

func fieldValue(field string, row Row, size string, u weburl.URL) string {
	if size != "" && strings.EqualFold(field, "size") {
		return size
	}
	if c := findColumn(row.Columns, strings.TrimPrefix(field, columnPrefix)); c != nil {
		return c.Text
	}
	switch strings.ToLower(field) {
	case "size":
		return "original"
	case "name":
		_, file := path.Split(u.Path())
		return cmp.Or(weburl.Unescape(strings.TrimSuffix(file, path.Ext(file))), "index")
	case "host":
		return u.Hostname()
	case "n":
		return strconv.Itoa(max(row.Nth, 1))
	case "row":
		return strconv.FormatInt(row.Index+1, 10)
	}
	return ""
}
