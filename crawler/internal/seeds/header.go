package seeds

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/crawl/storage/table"
)

// header tells where the rows of a CSV file or a worksheet begin, and what its columns are called.
type header struct {
	cells     []string // as written; nil if the table has no header
	names     []string // unique and not empty
	firstLine int      // of the rows
	evidence
}

// evidence is what suggests that a row is the header, strongest first.
type evidence struct {
	fits   bool // it has several cells, as many as a row with a URL
	match  nameMatch
	filled int
}

func (e evidence) beats(other evidence) bool {
	if e.fits != other.fits {
		return e.fits
	}
	return cmp.Or(cmp.Compare(e.match, other.match), cmp.Compare(e.filled, other.filled)) > 0
}

// nameMatch is how surely a name is that of a URL column.
type nameMatch int

const (
	unrelated nameMatch = iota
	suggestive
	exact
)

func matchURLName(name string, asked []string) nameMatch {
	if sameName(name, "url") || indexOfName(asked, name) >= 0 {
		return exact
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if strings.HasSuffix(word, "url") || slices.Contains([]string{"urls", "uri", "link", "links", "href", "src"}, word) {
			return suggestive
		}
	}
	return unrelated
}

// topRow is one of a table's first rows, which may be a title, the header or data.
type topRow struct {
	cells               []string
	firstLine, lastLine int
}

func (row topRow) mentionsURL() bool {
	return slices.ContainsFunc(row.cells, func(cell string) bool { return strings.Contains(cell, "://") })
}

// findHeader finds the header below any title rows.
func findHeader(rows []topRow, urlColumns []string) (h header) {
	if len(rows) == 0 {
		return h
	}
	isURL := cellIsAddress
	if slices.ContainsFunc(rows, topRow.mentionsURL) {
		// Then product.id and image.link are more likely names than hosts.
		isURL = func(cell string) bool { return strings.Contains(cell, "/") && cellIsAddress(cell) }
	}
	var widths []int // of the rows that hold a URL
	for _, row := range rows {
		if slices.ContainsFunc(row.cells, isURL) {
			widths = append(widths, len(row.cells))
		}
	}

	h.firstLine = rows[0].firstLine
	widest := 0 // of the rows with a URL so far
	for _, row := range rows {
		e := evidence{filled: filled(row.cells)}
		if slices.ContainsFunc(row.cells, isURL) {
			widest = max(widest, e.filled)
			continue
		}
		e.fits = e.filled > 1 && (slices.Contains(widths, len(row.cells)) || slices.Contains(widths, e.filled))
		for _, cell := range row.cells {
			e.match = max(e.match, matchURLName(cell, urlColumns))
		}
		// Below a URL, only a wider row that names the column can be the header: the URL was then part of a title.
		eligible := widest == 0 || e.fits && e.match >= max(h.match, suggestive) && e.filled > widest
		if eligible && !row.mentionsURL() && e.beats(h.evidence) {
			h.cells, h.firstLine, h.evidence = row.cells, row.lastLine+1, e
		}
	}
	switch {
	case h.cells != nil:
		h.names = columnNames(h.cells)
	case len(widths) > 0:
		// The narrowest row counts, since a delimiter that only some rows hold is part of their URLs.
		h.names = columnNames(make([]string, slices.Min(widths)))
	default:
		h.names = columnNames(make([]string, 1))
	}
	return h
}

// columnNames numbers the columns that have no name or that repeat one.
func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	taken := map[string]bool{}
	for i, cell := range cells {
		number := strconv.Itoa(i + 1)
		name := cmp.Or(strings.ToValidUTF8(trim(cell), "\uFFFD"), number)
		for taken[name] {
			name += "_" + number
		}
		names[i], taken[name] = name, true
	}
	return names
}

// isData tells a row of data from an empty row, a comment and a repeated header.
func (h header) isData(cells []string) bool {
	return filled(cells) > 0 && !isCommentRow(cells) && !slices.Equal(cells, h.cells)
}

// typed gives each column its cell.
func (h header) typed(cells []string) table.Columns {
	typed := make(table.Columns, len(h.names))
	for i, name := range h.names {
		text := ""
		if i < len(cells) {
			text = strings.TrimSpace(cells[i])
		}
		typed[i] = table.Infer(name, text)
	}
	return typed
}

// isCommentRow tells a comment from a row whose first cell is something like #12.
func isCommentRow(cells []string) bool {
	if !isComment(cells[0]) {
		return false
	}
	commentedOut := trim(trim(cells[0])[1:])
	return isAddress(commentedOut) || !slices.ContainsFunc(cells, cellIsAddress)
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if trim(cell) != "" {
			n++
		}
	}
	return n
}
