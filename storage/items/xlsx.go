package items

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"
)

// A text that is too long for a cell ends with continuedMark, and goes on in the sheet continuedSheet.
const (
	continuedSheet = "Continued"
	continuedMark  = " [see the sheet " + continuedSheet + "]"
)

// excelDigits is how many digits of a number Excel keeps. A longer number is written as text.
const excelDigits = 15

// sheetWriter writes a workbook. It begins another sheet when one is full.
type sheetWriter struct {
	splitter
	out     io.Writer
	book    *excelize.File
	sheet   *excelize.StreamWriter
	columns []string
	rows    int // in the current sheet, with its heading
	sheets  int // of items

	continued     *excelize.StreamWriter // nil until a text is too long
	continuedRows int
}

func newSheetWriter(out io.Writer, columns []string) (*sheetWriter, error) {
	w := &sheetWriter{splitter: newSplitter(columns), out: out, book: excelize.NewFile(), columns: columns}
	return w, w.beginSheet()
}

func (w *sheetWriter) beginSheet() error {
	w.sheets++
	name := fmt.Sprint("Sheet", w.sheets)
	_, err := w.book.NewSheet(name)
	if err != nil {
		return err
	}
	w.sheet, err = w.book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	heading := make([]any, len(w.columns))
	for i, column := range w.columns {
		heading[i] = withoutControls(column)
	}
	w.rows = 0
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return errors.Join(w.sheet.SetPanes(frozen), w.addRow(heading))
}

func (w *sheetWriter) addRow(cells []any) error {
	w.rows++
	return w.sheet.SetRow(fmt.Sprintf("A%d", w.rows), cells)
}

func (w *sheetWriter) write(item []byte) error {
	if w.rows == excelize.TotalRows {
		if err := w.sheet.Flush(); err != nil {
			return err
		}
		if err := w.beginSheet(); err != nil {
			return err
		}
	}
	cells := make([]any, len(w.columns))
	for i, value := range w.split(item) {
		value = single(value)
		switch {
		case value.Type == gjson.Null:
		case value.IsBool():
			cells[i] = value.Bool()
		case value.Type == gjson.Number && fitsExcel(value):
			cells[i] = value.Float()
		default:
			text, err := w.fitText(cellText(value), i) // a cell of text is never run as a formula
			if err != nil {
				return err
			}
			cells[i] = text
		}
	}
	return w.addRow(cells)
}

// fitText returns as much of a text as a cell in the next row can hold. The rest goes into the sheet continuedSheet, in
// as many rows as it takes, each of which names the cell.
func (w *sheetWriter) fitText(text string, column int) (string, error) {
	if _, rest := cutText(text, excelize.TotalCellChars); rest == "" {
		return text, nil
	}
	cell, err := excelize.CoordinatesToCellName(column+1, w.rows+1)
	if err != nil {
		return "", err
	}
	start, rest := cutText(text, excelize.TotalCellChars-len(continuedMark))
	for rest != "" && err == nil {
		var piece string
		piece, rest = cutText(rest, excelize.TotalCellChars)
		err = w.addContinuedRow(w.sheet.Sheet+"!"+cell, piece)
	}
	return start + continuedMark, err
}

func (w *sheetWriter) addContinuedRow(cell, text string) error {
	if w.continued == nil {
		_, err := w.book.NewSheet(continuedSheet)
		if err != nil {
			return err
		}
		w.continued, err = w.book.NewStreamWriter(continuedSheet)
		if err != nil {
			return err
		}
	}
	w.continuedRows++
	return w.continued.SetRow(fmt.Sprint("A", w.continuedRows), []any{cell, text})
}

// cutText divides a text after a number of characters, which Excel counts in UTF-16.
func cutText(text string, characters int) (start, rest string) {
	if len(text) <= characters {
		return text, ""
	}
	for i, r := range text {
		characters -= utf16.RuneLen(r)
		if characters < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func fitsExcel(number gjson.Result) bool {
	digits := excelDigits
	if strings.Contains(number.Raw, ".") {
		digits = 17 // the last two are the noise of a float64
	}
	return significantDigits(number.Raw) <= digits && !math.IsInf(number.Float(), 0)
}

func (w *sheetWriter) finish() error {
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	if w.continued != nil {
		if err := w.continued.Flush(); err != nil {
			return err
		}
	}
	return w.book.Write(w.out)
}

// Close removes the workbook's temporary files.
func (w *sheetWriter) Close() error { return w.book.Close() }
