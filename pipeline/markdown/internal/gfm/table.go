package gfm

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/visible"
)

// grid holds a table's cells by row and column, with nil where another cell's span or nothing stands.
type grid [][]*visible.Node

// table writes a table of data as a full grid whose first row is its heading. A table that only lays out the page
// becomes its cells, one after another.
func (w *writer) table(table *visible.Node) {
	rows := table.Outermost(func(n *visible.Node) bool { return n.Tag == atom.Tr })
	cells := gridOf(rows)
	if len(cells) == 0 || len(cells[0]) == 0 || table.Attr("role") == "presentation" {
		w.children(table)
		return
	}
	if !isHeadingRow(rows[0]) {
		if isLayout(rows, cells) {
			w.children(table)
			return
		}
		cells = slices.Insert(cells, 0, make([]*visible.Node, len(cells[0])))
	}
	for child := range table.Children() {
		if child.Tag == atom.Caption {
			w.node(child)
		}
	}
	for y, row := range cells {
		w.out.tight = y > 0
		w.out.writeBlock(w.row(row))
		if y == 0 {
			w.out.writeLine(strings.Repeat("| --- ", len(row)) + "|")
		}
	}
}

func (w *writer) row(cells []*visible.Node) string {
	var line strings.Builder
	for _, cell := range cells {
		if cell != nil {
			w.childrenIn(blocksAsLines, cell)
		}
		line.WriteString("| ")
		line.WriteString(w.paragraph.take(inCell))
		line.WriteString(" ")
	}
	line.WriteString("|")
	return line.String()
}

func isHeadingRow(row *visible.Node) bool {
	if row.Parent.Tag == atom.Thead {
		return true
	}
	hasHeaderCell := false
	for cell := range row.Children() {
		if cell.Tag == atom.Td && cell.Size.Text > 0 {
			return false
		}
		hasHeaderCell = hasHeaderCell || cell.Tag == atom.Th
	}
	return hasHeaderCell
}

// isLayout judges a table that has no heading row.
func isLayout(rows []*visible.Node, cells grid) bool {
	structure := visible.Headings | visible.Tables
	if len(rows) < 4 {
		structure |= visible.CodeBlocks | visible.Lists
	}
	hasStructure := slices.ContainsFunc(rows, func(row *visible.Node) bool { return row.Has(structure) })
	return len(cells) < 2 || len(cells[0]) < 2 || hasStructure
}

// gridOf places each cell in its row and column. It returns nil if spans and short rows would make the grid far
// larger than the table.
func gridOf(rows []*visible.Node) grid {
	const maxGrowth, allowance = 16, 2000
	cells := make(grid, len(rows))
	var firstFreeRow []int // for each column
	count, places, width := 0, 0, 0
	for y, row := range rows {
		for _, cell := range row.Outermost(func(n *visible.Node) bool { return n.Tag == atom.Td || n.Tag == atom.Th }) {
			x := len(cells[y])
			for x < len(firstFreeRow) && firstFreeRow[x] > y {
				x++
			}
			columns := span(cell, "colspan")
			count++
			places += x - len(cells[y]) + columns
			if places > maxGrowth*count+allowance {
				return nil
			}
			cells[y] = append(padded(cells[y], x), cell)
			width = max(width, x+1)
			for column := x; column < x+columns; column++ {
				if column == len(firstFreeRow) {
					firstFreeRow = append(firstFreeRow, 0)
				}
				firstFreeRow[column] = y + span(cell, "rowspan")
			}
		}
	}
	if width*len(rows) > maxGrowth*count+allowance {
		return nil
	}
	for y := range cells {
		cells[y] = padded(cells[y], width)
	}
	return cells
}

func span(cell *visible.Node, key string) int {
	const maxSpan = 1000
	if text := cell.Attr(key); text != "" {
		return min(max(numberOr(text, 1), 1), maxSpan)
	}
	return 1
}

func padded(row []*visible.Node, width int) []*visible.Node {
	return append(row, make([]*visible.Node, width-len(row))...)
}
