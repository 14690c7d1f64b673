package seeds

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// csvFormat is the shape of a CSV or TSV table.
type csvFormat struct {
	delimiter string
	header
}

// splitCells splits a row as RFC 4180 does. Unlike encoding/csv, it takes a cell
// whose quotes do not enclose it as plain text, as unquoted TSV needs, and so
// never lets one stray quote swallow later rows. open reports a quoted cell
// that may go on in the next line.
func splitCells(text, delimiter string) (cells []string, open bool) {
	for more := true; more; {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); ok {
			end := closingQuote(rest)
			open = open || end < 0
			after := strings.TrimLeft(rest[end+1:], " ")
			if end >= 0 && (after == "" || strings.HasPrefix(after, delimiter)) {
				cells = append(cells, strings.ReplaceAll(rest[:end], `""`, `"`))
				text, more = strings.CutPrefix(after, delimiter)
				continue
			}
		}
		var cell string
		cell, text, more = strings.Cut(text, delimiter)
		cells = append(cells, cell)
	}
	return cells, open
}

// closingQuote returns the position of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for i := 0; ; i += 2 {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return -1
		}
		i += n
		if !strings.HasPrefix(text[i+1:], `"`) {
			return i
		}
	}
}

// maxRowLines bounds the search for the end of a quoted cell.
const maxRowLines = 1000

// rowAt returns the row that starts at first, with further lines from lines if
// a quoted cell holds line breaks.
func (f csvFormat) rowAt(first line, lines *lines) []string {
	alone, open := splitCells(first.text, f.delimiter)
	if !open {
		return alone
	}
	var taken []line
	text := []byte(first.text)
	for len(text) <= MaxLine && len(taken) < maxRowLines {
		l, ok := lines.next()
		if !ok {
			break
		}
		taken = append(taken, l)
		own, _ := splitCells(l.text, f.delimiter)
		if l.tooLong || f.isWhole(alone) && f.isWhole(own) {
			break
		}
		text = append(append(text, '\n'), l.text...)
		if closingQuote(l.text) < 0 {
			continue
		}
		if cells, open := splitCells(string(text), f.delimiter); !open {
			if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
				return cells
			}
			break
		}
	}
	lines.unread(taken)
	return alone
}

// isWhole reports whether cells make a row by themselves.
func (f csvFormat) isWhole(cells []string) bool {
	return len(cells) == len(f.names) && slices.ContainsFunc(cells, hasScheme)
}

func (r *reader) readCSV(lines *lines, format csvFormat) error {
	rows := rowReader{reader: r, names: format.names}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if l.number < format.firstLine {
			continue
		}
		cells := format.rowAt(l, lines)
		if !l.tooLong && !format.isData(cells) {
			continue
		}
		width := len(format.names)
		if width == 1 && filled(cells) > 1 {
			cells = []string{l.text} // With one column, a comma can only be part of the cell.
		}
		row := tableRow{line: l.number, cells: format.typed(cells)}
		if l.tooLong {
			row.problem = errTooLong
		} else if len(cells) > width && filled(cells[width:]) > 0 {
			row.problem = fmt.Errorf("the row has %d cells but the table has %d columns: put quotes round a cell that holds %q",
				len(cells), width, format.delimiter)
		}
		if err := rows.add(row); err != nil {
			return err
		}
	}
	return rows.finish(lines.err())
}

func isCSVExt(ext string) bool { return ext == ".csv" || ext == ".tsv" }

// detectCSV works out a table's format from its first lines. Unless the file's extension is that of a table, isTable
// is false for what could be a list.
func detectCSV(head []line, ext string, options Options) (best csvFormat, isTable bool) {
	isTable = isCSVExt(ext)
	delimiters := []string{",", ";", "\t", "|"}
	if ext == ".tsv" {
		delimiters = []string{"\t", ",", ";", "|"}
	}
	if declared := declaredDelimiter(head); declared != "" {
		delimiters, head, isTable = []string{declared}, head[1:], true
	}
	if !isTable {
		head = slices.DeleteFunc(slices.Clone(head), func(l line) bool {
			return isComment(l.text) || isOptionLine(l.text)
		})
	}
	for i, delimiter := range delimiters {
		format := csvFormat{delimiter: delimiter}
		format.header = findHeader(format.topRows(head), options.URLColumns)
		splitsMore := best.cells == nil && len(best.names) == 1 && len(format.names) > 1
		if i == 0 || format.beats(best.evidence) || splitsMore {
			best = format
		}
	}
	if isTable || isNumber(options.CaptionColumn) || slices.ContainsFunc(options.URLColumns, isNumber) {
		return best, true
	}
	firstListed := slices.IndexFunc(head, func(l line) bool { return startsWithAddress(l.text) })
	switch {
	case firstListed < 0:
		return best, best.match == exact || best.fits
	case head[firstListed].number < best.firstLine: // A list's bad line is no header.
		return best, false
	default:
		return best, best.match == exact || best.fits && best.match == suggestive
	}
}

// isOptionLine finds a list's header options, which may hold commas, and secrets that no message may quote.
func isOptionLine(text string) bool {
	name, value, isOption := cutOption(trim(text))
	if isOption {
		return name == "header" && strings.Contains(value, ":")
	}
	return looksLikeOption(trim(text)) && strings.Contains(text, ": ")
}

// declaredDelimiter reads the line "sep=;", with which a file tells Excel its delimiter.
func declaredDelimiter(head []line) string {
	if len(head) == 0 {
		return ""
	}
	rest, found := strings.CutPrefix(strings.Trim(strings.ToLower(head[0].text), `"`), "sep=")
	if !found {
		return ""
	}
	_, size := utf8.DecodeRuneInString(rest)
	return rest[:size]
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func (f csvFormat) topRows(head []line) (rows []topRow) {
	lines := newLines(strings.NewReader(""))
	lines.unread(head)
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		left := len(lines.again)
		cells := f.rowAt(l, lines)
		rows = append(rows, topRow{cells: cells, firstLine: l.number, lastLine: l.number + left - len(lines.again)})
	}
	return rows
}
