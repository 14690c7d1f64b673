package items

import (
	"bufio"
	"encoding/csv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

type csvWriter struct {
	splitter
	table *csv.Writer
	row   []string
}

func newCSVWriter(out *bufio.Writer, columns []string) (*csvWriter, error) {
	_, _ = out.WriteString("\uFEFF") // without it, Excel reads the file in the system's old encoding
	w := &csvWriter{splitter: newSplitter(columns), table: csv.NewWriter(out)}
	w.table.UseCRLF = true
	for _, name := range columns {
		w.row = append(w.row, escapeFormula(withoutControls(name)))
	}
	return w, w.table.Write(w.row)
}

func (w *csvWriter) write(item []byte) error {
	for i, value := range w.split(item) {
		w.row[i] = cellText(value)
		if single(value).Type != gjson.Number {
			w.row[i] = escapeFormula(w.row[i])
		}
	}
	return w.table.Write(w.row)
}

func (w *csvWriter) finish() error {
	w.table.Flush()
	return w.table.Error()
}

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
func escapeFormula(text string) string {
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
