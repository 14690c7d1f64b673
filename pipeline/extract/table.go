package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// readTable returns a table or description list as a JSON object from label to value, or nil if it has none.
// A table with a row of three or more headings gives an array instead, with one such object for each later row.
func readTable(element *goquery.Selection) []byte {
	rows := withSpannedRows(tableRows(element.Get(0), nil))
	if len(rows) > 1 && len(rows[0]) > 1 && allHeadings(rows[0]) {
		headings := rows[0]
		rows = rows[1:]
		if len(headings) > 2 {
			return tableByColumn(byColumn(headings), rows)
		}
		// Two headings over one row of values are labels. Over more rows they are titles, such as "Name" and "Value".
		if len(rows) == 1 && rows[0][0].DataAtom == atom.Td {
			return labelled(headings, rows[0]).close()
		}
	}
	var object objectWriter
	for _, cells := range rows {
		for len(cells) > 1 {
			// A label's values run to the next label, which only a heading can be.
			end := 2
			for end < len(cells) && isHeading(cells[0]) && !isHeading(cells[end]) {
				end++
			}
			if len(cells) == 3 && end == 2 {
				end++
			}
			object.add(cells[0], cells[1:end])
			cells = cells[end:]
		}
	}
	return object.close()
}

// tableRows appends the cells of each row in n. A description list is one long row. Tables in cells are not searched.
func tableRows(n *html.Node, rows [][]*html.Node) [][]*html.Node {
	var cells []*html.Node
	for child := range n.ChildNodes() {
		switch child.DataAtom {
		case atom.Th, atom.Td, atom.Dt, atom.Dd:
			cells = append(cells, child)
		default:
			rows = tableRows(child, rows)
		}
	}
	if cells != nil {
		rows = append(rows, cells)
	}
	return rows
}

// withSpannedRows repeats each cell with a rowspan in the rows that it covers.
func withSpannedRows(rows [][]*html.Node) [][]*html.Node {
	type spanning struct {
		cell            *html.Node
		column, lastRow int
	}
	var open []spanning // in the order of their columns
	for i, own := range rows {
		var cells []*html.Node
		var next []spanning
		for column := 0; len(own)+len(open) > 0; {
			var placed spanning
			if len(open) > 0 && (open[0].column <= column || len(own) == 0) {
				placed, open = open[0], open[1:]
			} else {
				placed, own = spanning{own[0], column, i + span(own[0], "rowspan") - 1}, own[1:]
			}
			cells = append(cells, placed.cell)
			column += span(placed.cell, "colspan")
			if placed.lastRow > i && len(next) < maxSpanningCells {
				next = append(next, placed)
			}
		}
		rows[i], open = cells, next
	}
	return rows
}

// maxSpanningCells bounds the cells that are repeated in one row.
const maxSpanningCells = 16

// span returns a cell's rowspan or colspan.
func span(cell *html.Node, name string) int {
	const largest = 65534
	written, _ := attribute(cell, name)
	n, _ := strconv.Atoi(strings.TrimSpace(written)) // 0 if it is absent
	return min(max(n, 1), largest)
}

// byColumn repeats each heading for the columns that it covers.
func byColumn(headings []*html.Node) (columns []*html.Node) {
	for _, heading := range headings {
		columns = append(columns, slices.Repeat([]*html.Node{heading}, min(span(heading, "colspan"), maxSpanningCells))...)
	}
	return columns
}

func isHeading(cell *html.Node) bool {
	return cell.DataAtom == atom.Th || cell.DataAtom == atom.Dt || cell.Parent.Parent.DataAtom == atom.Thead
}

func allHeadings(cells []*html.Node) bool {
	return !slices.ContainsFunc(cells, func(cell *html.Node) bool { return !isHeading(cell) })
}

func tableByColumn(headings []*html.Node, rows [][]*html.Node) []byte {
	out := []byte{'['}
	for _, cells := range rows {
		if object := labelled(headings, cells).close(); object != nil && len(out) < MaxFoundBytes {
			out = append(append(out, object...), ',')
		}
	}
	if len(out) == 1 {
		return nil
	}
	out[len(out)-1] = ']'
	return out
}

// labelled pairs each cell of a row with the heading above it.
func labelled(headings, cells []*html.Node) *objectWriter {
	var object objectWriter
	column := 0
	for i := 0; i < len(cells) && column < len(headings); i++ {
		object.add(headings[column], cells[i:i+1])
		column += span(cells[i], "colspan")
	}
	return &object
}

// objectWriter writes a JSON object whose keys are unique.
type objectWriter struct {
	out  []byte
	uses map[string]int
}

func (w *objectWriter) add(labelCell *html.Node, valueCells []*html.Node) {
	label := strings.TrimRight(visibleText(labelCell, false), ":： ")
	values := make([]string, len(valueCells))
	for i, cell := range valueCells {
		values[i] = visibleText(cell, false)
	}
	value := strings.Join(values, ", ")
	if label == "" && value == "" {
		return
	}
	if w.uses == nil {
		w.uses = map[string]int{}
	}
	w.uses[label]++
	if n := w.uses[label]; n > 1 {
		label = fmt.Sprintf("%s (%d)", label, n)
	}
	w.out = rawjson.AppendString(append(w.out, ','), label)
	w.out = rawjson.AppendString(append(w.out, ':'), value)
}

// close returns the object, or nil if it is empty.
func (w *objectWriter) close() []byte {
	if w.out == nil {
		return nil
	}
	w.out[0] = '{'
	return append(w.out, '}')
}
