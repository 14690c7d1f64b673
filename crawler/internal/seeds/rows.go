package seeds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crawl/storage/table"
)

// tableRow is a row of any table format.
type tableRow struct {
	line  int
	cells table.Columns
	// links holds the targets of a workbook's hyperlinks, by column name.
	links   map[string]string
	problem error
}

// urlText returns the text in which a cell's URLs are looked for.
func (row *tableRow) urlText(cell *table.Column) string {
	return shownOrLinked(cell.Text, row.links[cell.Name])
}

// shownOrLinked prefers a whole URL that a cell shows to its hyperlink, which a spreadsheet leaves as it was when
// the text is corrected.
func shownOrLinked(shown, link string) string {
	isShortened := strings.Contains(shown, "…") || strings.Contains(shown, "...")
	if link == "" || hasScheme(firstURL(shown)) && !isShortened {
		return shown
	}
	return link
}

// rowReader turns rows into seeds. It keeps the first rows as a sample until it knows which columns have the URLs.
type rowReader struct {
	*reader
	names      []string // from the header, and from the sample's rows
	sample     []tableRow
	sampleSize int

	chosen bool
	columns
}

func (t *rowReader) add(row tableRow) error {
	if t.chosen {
		return t.emitRow(row)
	}
	t.sample = append(t.sample, row)
	hasURL := false
	for _, cell := range row.cells {
		if !slices.Contains(t.names, cell.Name) {
			t.names = append(t.names, cell.Name)
		}
		t.sampleSize += len(cell.Text)
		hasURL = hasURL || cellIsAddress(row.urlText(&cell))
	}
	if t.sampled(len(t.sample), t.sampleSize, hasURL) {
		return t.finish(nil)
	}
	return nil
}

// finish chooses the columns and emits the sampled rows, then returns readErr, the error that ended the table.
func (t *rowReader) finish(readErr error) (err error) {
	if len(t.sample) == 0 {
		return readErr
	}
	if first := t.sample[0]; len(t.names) == 0 {
		return cmp.Or(readErr, fmt.Errorf("line %d: %w", first.line, cmp.Or(first.problem, ErrNoURL)))
	}
	t.columns, err = chooseColumns(t.names, t.sample, t.options)
	if err != nil {
		return cmp.Or(readErr, err)
	}
	sample := t.sample
	t.sample, t.chosen = nil, true
	for _, row := range sample {
		if err := t.emitRow(row); err != nil {
			return err
		}
	}
	return readErr
}

// emitRow emits a seed for each URL of a row. A row without any gives one seed, whose problem is [ErrNoURL].
func (t *rowReader) emitRow(row tableRow) error {
	urls := t.takeURLs(&row)
	shared := Seed{Line: row.line, Problem: row.problem}
	for _, cell := range row.cells {
		if !utf8.ValidString(cell.Text) {
			shared.fail(errNotUTF8)
		}
	}
	if cell := findColumn(row.cells, t.caption); cell != nil && cell.Role == table.Extra {
		cell.Role, shared.Caption = table.Caption, cell.Text
	}
	sums, err := t.checksums(row, len(urls))
	shared.fail(err)

	for i, text := range urls {
		seed := shared
		seed.Nth, seed.Columns = i+1, row.cells
		if i < len(urls)-1 {
			seed.Columns = slices.Clone(row.cells)
		}
		if sums != nil {
			seed.Checksum = sums[i]
		}
		seed.setURL(text)
		for j := range seed.Columns {
			if cell := &seed.Columns[j]; cell.Role == table.URL {
				cell.Text = seed.Raw // which has no password
			}
		}
		if err := t.emit(seed); err != nil {
			return err
		}
	}
	return nil
}

// takeURLs marks the URL columns of a row and returns their URLs, or else one empty string.
func (t *rowReader) takeURLs(row *tableRow) (urls []string) {
	for _, name := range t.urls {
		cell := findColumn(row.cells, name)
		if cell == nil {
			continue
		}
		found := cellURLs(row.urlText(cell))
		urls = append(urls, found...)
		cell.Role = table.URL
		if len(t.urls) > 1 || cell.Kind == table.JSON {
			cell.Kind, cell.Null = table.String, false
		}
	}
	if len(urls) == 0 {
		return []string{""}
	}
	return urls
}

// checksums returns one for each of a row's URLs, or none.
func (t *rowReader) checksums(row tableRow, urls int) ([]Checksum, error) {
	cell := findColumn(row.cells, t.hash)
	if cell == nil || cell.Text == "" {
		return nil, nil
	}
	written := strings.FieldsFunc(cell.Text, func(r rune) bool { return strings.ContainsRune(separators+"\n[]\"'", r) })
	if len(written) != urls {
		return nil, fmt.Errorf("the row has %d checksums for %d URLs", len(written), urls)
	}
	sums := make([]Checksum, urls)
	for i, digits := range written {
		sum, err := ParseChecksum(t.options.HashAlgorithm, digits)
		if err != nil {
			return nil, err
		}
		sums[i] = sum
	}
	return sums, nil
}
