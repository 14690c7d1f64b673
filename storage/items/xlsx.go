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

// ErrCellTooLong marks a text that Excel cannot hold. Cutting it would lose data in silence.
var ErrCellTooLong = fmt.Errorf("a cell of xlsx holds at most %d characters: use another items_format",
	excelize.TotalCellChars)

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
}

func newSheetWriter(out io.Writer, columns []string) (*sheetWriter, error) {
	w := &sheetWriter{splitter: newSplitter(columns), out: out, book: excelize.NewFile(), columns: columns}
	return w, w.beginSheet("Sheet1")
}

func (w *sheetWriter) beginSheet(name string) error {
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
		if err := w.beginSheet(fmt.Sprintf("Sheet%d", w.book.SheetCount+1)); err != nil {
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
			text := cellText(value) // a cell of text is never run as a formula
			if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return fmt.Errorf("field %s: %w", w.columns[i], ErrCellTooLong)
			}
			cells[i] = text
		}
	}
	return w.addRow(cells)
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
	return w.book.Write(w.out)
}

// Close removes the workbook's temporary files.
func (w *sheetWriter) Close() error { return w.book.Close() }
