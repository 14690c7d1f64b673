package seeds

import (
	"errors"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// catalogue returns a workbook with a cover sheet, a hidden sheet and two tables.
func catalogue(t *testing.T) string {
	t.Helper()
	f := excelize.NewFile()
	defer f.Close()
	var errs []error
	fill := func(sheet string, rows ...[]any) {
		_, err := f.NewSheet(sheet)
		errs = append(errs, err)
		for i, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			errs = append(errs, f.SetSheetRow(sheet, cell, &row))
		}
	}
	fill("Sheet1", []any{"Questions? See"}, []any{"http://a.test/help"})
	fill("Old", []any{"sku", "url"}, []any{"X", "http://a.test/old"})
	fill("Spring",
		[]any{"Spring catalogue"}, nil, []any{"SKU", "Photo", "Note"},
		[]any{4006381333931, "http://a.test/1"}, []any{7, "Photo"}, nil, []any{"C", "http://a.test/corrected"},
		[]any{"D"}, []any{"E"}, []any{"F"}, []any{"G", nil, "no photo yet"}, []any{"H", "pier.jpg"})
	fill("Autumn", []any{"sku", "url"}, []any{"Z", "http://a.test/z"})
	padded := "000"
	style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &padded})
	errs = append(errs, err,
		f.SetCellStyle("Spring", "A5", "A5", style),
		f.SetSheetVisible("Old", false),
		f.SetCellValue("Spring", "XFC4", "a stray cell"),
		f.SetCellHyperLink("Spring", "B5", "http://a.test/2", "External"),
		f.SetCellHyperLink("Spring", "B7", "http://a.test/stale", "External"),
		f.SetCellHyperLink("Spring", "B12", "file:///etc/passwd", "External"),
		f.SetCellFormula("Spring", "B8", `HYPERLINK("http://a.test/w_1,h_2","View")`),
		f.SetCellFormula("Spring", "B9", `HYPERLINK("http://a.test/"&LOWER(A9),"View")`),
		f.SetCellFormula("Spring", "B10", `"http://a.test/"&A10`))
	data, err := f.WriteToBuffer()
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestWorkbook(t *testing.T) {
	book := catalogue(t)
	var warning string
	all, err := readAll(t, "t.xlsx", book, Options{Warn: func(message string) { warning = message }})
	const want = "4006381333931 /1 | 007 /2 | C /corrected | D /w_1,h_2 | E /e | F /F | blank | !"
	if got := namesOf(t, all, "{sku}"); err != nil || got != want {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
	if all[2].Line != 7 || !strings.Contains(warning, `"Autumn" hold URLs and only "Spring" is read`) {
		t.Errorf("got line %d and the warning %q", all[2].Line, warning)
	}
	for sheet, want := range map[string]string{"autumn": "Z /z", "2": "X /old"} {
		all, err := readAll(t, "-", book, Options{Sheet: sheet})
		if got := namesOf(t, all, "{sku}"); err != nil || got != want {
			t.Errorf("sheet %s: got %q, %v; want %q", sheet, got, err, want)
		}
	}
	if _, err := readAll(t, "t.xlsx", book, Options{Sheet: "Winter"}); err == nil || !strings.Contains(err.Error(),
		"Spring") {
		t.Errorf("a missing sheet gave %v", err)
	}
}
