package seeds

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const workbookPart = "xl/workbook.xml"

// maxLinkedCells bounds the cells that a sheet's hyperlinks cover. One link can cover a range of any size.
const maxLinkedCells = 4 << 20

// maxCalculatedSheet is the size of the largest sheet's XML whose formulas are calculated. For that the library loads
// the whole sheet, in about twenty times the space.
const maxCalculatedSheet = 32 << 20

// sheetLinks is what one pass over a sheet's XML finds. The library can only look a hyperlink up by its cell, which
// takes as long as the sheet has links, and it takes a sheet that is cut short for a shorter one.
type sheetLinks struct {
	hasCells    bool // false for a chart
	hyperlinks  map[int][]hyperlink
	linkedCells int
	// formulas holds, by row, those that may give a link or have no stored result.
	formulas       map[int][]formula
	hasLinkFormula bool
	canCalculate   bool
}

// formula is that of the cell in a column, counted from 0. Its text is empty if it shares an earlier cell's.
type formula struct {
	column int
	text   string
}

// hyperlink covers the columns from first to last of one row, counted from 0.
type hyperlink struct {
	first, last int
	target      string
}

func readSheetLinks(archive *zip.Reader, sheet string) (*sheetLinks, error) {
	part, err := sheetPart(archive, sheet)
	if err != nil {
		return nil, err
	}
	targets, err := relationships(archive, part)
	if err != nil {
		return nil, err
	}
	file, err := archive.Open(part)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	links := &sheetLinks{hyperlinks: map[int][]hyperlink{}, formulas: map[int][]formula{}}
	for decoder := xml.NewDecoder(file); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			links.canCalculate = decoder.InputOffset() <= maxCalculatedSheet
			return links, nil
		}
		if element, ok := token.(xml.StartElement); ok {
			err = links.read(decoder, element, targets)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (l *sheetLinks) read(decoder *xml.Decoder, element xml.StartElement, targets map[string]string) error {
	switch element.Name.Local {
	case "c":
		l.hasCells = true
		var cell struct {
			Name    string  `xml:"r,attr"`
			Formula *string `xml:"f"`
			Result  string  `xml:"v"`
		}
		err := decoder.DecodeElement(&cell, &element)
		if err != nil || cell.Formula == nil {
			return err
		}
		_, isLink := linkArgument(*cell.Formula)
		l.hasLinkFormula = l.hasLinkFormula || isLink
		if isLink || *cell.Formula == "" && l.hasLinkFormula || cell.Result == "" {
			column, row, _ := excelize.CellNameToCoordinates(cell.Name) // No row is numbered -1.
			l.formulas[row] = append(l.formulas[row], formula{column - 1, *cell.Formula})
		}
	case "hyperlink":
		var link struct {
			Cells string `xml:"ref,attr"`
			ID    string `xml:"id,attr"`
		}
		if err := decoder.DecodeElement(&link, &element); err != nil {
			return err
		}
		return l.addHyperlink(link.Cells, targets[link.ID])
	}
	return nil
}

// addHyperlink leaves out links to a place in the workbook, a mail address or a local file.
func (l *sheetLinks) addHyperlink(cells, target string) error {
	if !isWebLink(target) {
		return nil
	}
	from, to, isRange := strings.Cut(cells, ":")
	if !isRange {
		to = from
	}
	left, top, fromErr := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	for row := top; row <= bottom; row++ {
		l.linkedCells += max(right-left+1, 1)
		if l.linkedCells > maxLinkedCells {
			return fmt.Errorf("its hyperlinks cover more than %d cells", maxLinkedCells)
		}
		l.hyperlinks[row] = append(l.hyperlinks[row], hyperlink{left - 1, right - 1, target})
	}
	return nil
}

func isWebLink(target string) bool {
	return hasScheme(target) && !strings.HasPrefix(strings.ToLower(target), "file:")
}

// addLinks gives a row its hyperlinks, and the results of the formulas that were saved without one.
func (b *workbook) addLinks(sheet *worksheet, row *sheetRow) {
	row.links = map[int]string{}
	for _, link := range sheet.hyperlinks[row.number] {
		for i := link.first; i <= link.last; i++ {
			row.links[i] = link.target
		}
	}
	for _, f := range sheet.formulas[row.number] {
		i, formula := f.column, f.text
		if formula == "" && sheet.canCalculate {
			cell, _ := excelize.CoordinatesToCellName(i+1, row.number) // The numbers came from a cell's name.
			formula, _ = b.file.GetCellFormula(sheet.name, cell)
		}
		if argument, isLink := linkArgument(formula); isLink {
			row.links[i] = b.evaluate(sheet, argument)
		} else if i < len(row.cells) && row.cells[i] == "" && formula != "" {
			row.cells[i] = b.evaluate(sheet, formula)
		}
	}
	for i := range row.links {
		for len(row.cells) <= i {
			row.cells = append(row.cells, "")
		}
	}
}

// evaluate returns a formula's result or, so that its row fails and says why, the formula itself.
func (b *workbook) evaluate(sheet *worksheet, formula string) string {
	if text, quoted := strings.CutPrefix(formula, `"`); quoted && closingQuote(text) == len(text)-1 && text != "" {
		return strings.ReplaceAll(text[:len(text)-1], `""`, `"`)
	}
	const spareCell = "XFD1" // The library calculates only what stands in a cell. The workbook is never saved.
	if !sheet.canCalculate {
		return "=" + formula
	}
	if err := b.file.SetCellFormula(sheet.name, spareCell, formula); err != nil {
		return "=" + formula
	}
	result, err := b.file.CalcCellValue(sheet.name, spareCell)
	if err != nil {
		return "=" + formula
	}
	return result
}

// linkArgument returns the first argument of a HYPERLINK or IMAGE formula, which gives the URL.
func linkArgument(formula string) (argument string, ok bool) {
	function, rest, _ := strings.Cut(strings.TrimPrefix(formula, "="), "(")
	if !slices.Contains([]string{"HYPERLINK", "IMAGE", "_XLFN.IMAGE"}, strings.ToUpper(trim(function))) {
		return "", false
	}
	depth, quoted := 0, false
	for i, c := range rest {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && (c == ',' || c == ')'):
			return trim(rest[:i]), true
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return "", false
}

// sheetPart returns the name in the archive of a sheet's XML.
func sheetPart(archive *zip.Reader, sheet string) (string, error) {
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := readPart(archive, workbookPart, &book); err != nil {
		return "", err
	}
	targets, err := relationships(archive, workbookPart)
	if err != nil {
		return "", err
	}
	for _, listed := range book.Sheets {
		if listed.Name != sheet {
			continue
		}
		if part, isAbsolute := strings.CutPrefix(targets[listed.ID], "/"); isAbsolute {
			return part, nil
		}
		return path.Join(path.Dir(workbookPart), targets[listed.ID]), nil
	}
	return "", fmt.Errorf("the sheet %q is missing", sheet)
}

// relationships returns the targets of a part's references, by their ids.
func relationships(archive *zip.Reader, part string) (map[string]string, error) {
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	err := readPart(archive, path.Join(path.Dir(part), "_rels", path.Base(part)+".rels"), &list)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	targets := map[string]string{}
	for _, r := range list.Relationship {
		targets[r.ID] = r.Target
	}
	return targets, nil
}

func readPart[T any](archive *zip.Reader, part string, into *T) error {
	data, err := fs.ReadFile(archive, part)
	if err != nil {
		return err
	}
	return xml.Unmarshal(data, into)
}
