package seeds

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// maxWorkbook bounds a workbook's size, packed and unpacked. Unlike other inputs, it is not streamed.
const maxWorkbook = 256 << 20

var (
	errNotXLSX = errors.New(`this is a zip archive, an .xls or .ods workbook, or a workbook with a password: ` +
		`save the sheet as .xlsx or as "CSV UTF-8", or unpack the archive`)
	errWorkbookTooLarge = errors.New(`the workbook holds more than the limit of 256 MiB: save the sheet as "CSV UTF-8"`)
)

// workbook is an open .xlsx file.
type workbook struct {
	file    *excelize.File
	archive *zip.Reader
}

// worksheet is one sheet of a workbook, whose first rows have been looked at.
type worksheet struct {
	name string
	*sheetLinks
	header
	hasURLs bool
}

func (r *reader) readWorkbook(in io.Reader) error {
	book, err := openWorkbook(in)
	if err != nil {
		return err
	}
	defer book.file.Close()
	sheet, err := r.chooseSheet(book)
	if err != nil {
		return err
	}
	rows := rowReader{reader: r, names: sheet.names}
	for row, err := range book.rows(sheet) {
		if err != nil {
			return rows.finish(err)
		}
		if row.number < sheet.firstLine || !sheet.isData(row.withLinks(len(sheet.names))) {
			continue
		}
		typed := tableRow{line: row.number, cells: sheet.typed(row.cells), links: map[string]string{}}
		for i, name := range sheet.names {
			typed.links[name] = row.links[i]
		}
		if err := rows.add(typed); err != nil {
			return err
		}
	}
	return rows.finish(nil)
}

func openWorkbook(in io.Reader) (*workbook, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxWorkbook+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxWorkbook {
		return nil, errWorkbookTooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == workbookPart }) {
		return nil, errNotXLSX
	}
	var unpacked uint64
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, maxWorkbook+1)
	}
	if unpacked > maxWorkbook {
		return nil, errWorkbookTooLarge
	}
	// With these limits nothing goes to a temporary file, which a kill would leave behind.
	limits := excelize.Options{UnzipSizeLimit: maxWorkbook, UnzipXMLSizeLimit: maxWorkbook}
	file, err := excelize.OpenReader(bytes.NewReader(data), limits)
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	return &workbook{file: file, archive: archive}, nil
}

func damagedWorkbook(err error) error {
	return fmt.Errorf("the workbook is damaged or incomplete: %w", err)
}

// chooseSheet returns the sheet that the options name, or else the visible one that is most like a table of URLs.
func (r *reader) chooseSheet(book *workbook) (*worksheet, error) {
	names := book.file.GetSheetList()
	if r.options.Sheet != "" {
		name, err := findSheet(names, r.options.Sheet)
		if err != nil {
			return nil, err
		}
		return book.open(name, r.options.URLColumns)
	}
	var best *worksheet
	var withURLs []string
	for _, name := range names {
		if visible, _ := book.file.GetSheetVisible(name); !visible {
			continue
		}
		sheet, err := book.open(name, r.options.URLColumns)
		if err != nil {
			return nil, err
		}
		if sheet.hasURLs {
			withURLs = append(withURLs, name)
		}
		if best == nil || sheet.rank(r.options.URLColumns) > best.rank(r.options.URLColumns) {
			best = sheet
		}
	}
	if best == nil {
		return nil, errors.New("the workbook has no visible sheet")
	}
	if len(withURLs) > 1 {
		r.warn(fmt.Sprintf("the sheets %s hold URLs and only %q is read: input.sheet chooses another",
			quoteAll(withURLs), best.name))
	}
	return best, nil
}

// rank puts a table of URLs before a cover sheet that has a link on it, and that before a sheet without URLs.
func (s *worksheet) rank(urlColumns []string) int {
	switch {
	case !s.hasURLs:
		return 0
	case len(urlColumns) > 0 && indexOfName(s.names, urlColumns[0]) >= 0:
		return 3
	case s.fits || s.match == exact:
		return 2
	}
	return 1
}

// findSheet finds a sheet by its name, or else by its number from 1.
func findSheet(names []string, asked string) (string, error) {
	if i := indexOfName(names, asked); i >= 0 {
		return names[i], nil
	}
	if number, err := strconv.Atoi(asked); err == nil && number >= 1 && number <= len(names) {
		return names[number-1], nil
	}
	return "", fmt.Errorf("input.sheet: no sheet %q; there are %s", asked, quoteAll(names))
}

// open finds a sheet's links and its header.
func (b *workbook) open(name string, urlColumns []string) (*worksheet, error) {
	links, err := readSheetLinks(b.archive, name)
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	sheet := &worksheet{name: name, sheetLinks: links}
	var first []sheetRow
	width := 0
	for row, err := range b.rows(sheet) {
		if err != nil {
			return nil, err
		}
		if len(first) == sampleSize {
			break
		}
		first, width = append(first, row), max(width, min(len(row.cells), maxColumns))
	}
	// A sheet stores no empty cells at the end of a row, so the rows are made equally wide, as in its CSV.
	top := make([]topRow, len(first))
	for i, row := range first {
		top[i] = topRow{cells: row.withLinks(width), firstLine: row.number, lastLine: row.number}
		sheet.hasURLs = sheet.hasURLs || slices.ContainsFunc(top[i].cells, cellIsAddress)
	}
	sheet.header = findHeader(top, urlColumns)
	return sheet, nil
}

// sheetRow is a row's cells as they are shown, and its links by the column's index.
type sheetRow struct {
	number int
	cells  []string
	links  map[int]string
}

// withLinks returns width cells, with links in place of their labels.
func (row sheetRow) withLinks(width int) []string {
	cells := make([]string, width)
	copy(cells, row.cells)
	for i := range cells {
		cells[i] = shownOrLinked(cells[i], row.links[i])
	}
	return cells
}

// rows yields the rows of a sheet that are not empty.
func (b *workbook) rows(sheet *worksheet) iter.Seq2[sheetRow, error] {
	return func(yield func(sheetRow, error) bool) {
		if !sheet.hasCells {
			return
		}
		rows, err := b.file.Rows(sheet.name)
		if err != nil {
			yield(sheetRow{}, damagedWorkbook(err))
			return
		}
		defer rows.Close()
		for number := 1; rows.Next(); number++ {
			row := sheetRow{number: number}
			row.cells, err = rows.Columns()
			if err != nil {
				yield(row, damagedWorkbook(err))
				return
			}
			b.addLinks(sheet, &row)
			if len(row.cells) > 0 && !yield(row, nil) {
				return
			}
		}
		if err := rows.Error(); err != nil {
			yield(sheetRow{}, damagedWorkbook(err))
		}
	}
}
