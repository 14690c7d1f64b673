package items_test

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"example.com/crawl/storage/items"
)

func each(last error, lines ...string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, line := range lines {
			if !yield([]byte(line), nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

func TestWrite(t *testing.T) {
	lines := []string{
		`{"a":"é, \"x\"","=b":-1.50}`,
		`{"=b":" =1+1","a":"@x"}`,
		`{"a":["-r","s",null],"=b":[{"k":1}]}`,
		`{"a":null,"=b":[-2]}`,
		`{"a":true,"=b":"\u001b=\u009b2J\u0007\r"}`,
	}
	for format, want := range map[items.Format]string{
		items.JSONL: strings.Join(lines, "\n") + "\n",
		items.CSV: "\uFEFFa,'=b\r\n" + `"é, ""x""",-1.50` + "\r\n'@x,' =1+1\r\n" +
			"\"'-r\r\ns\r\n\"," + `"[{""k"":1}]"` + "\r\n,-2\r\ntrue,'=2J\r\n",
	} {
		var out strings.Builder
		n, err := items.Write(&out, format, []string{"a", "=b"}, each(nil, lines...))
		if diff := cmp.Diff(want, out.String()); diff != "" || n != len(lines) || err != nil {
			t.Errorf("%s: %d items, %v\n%s", format, n, err, diff)
		}
	}
}

func TestErrorsStopTheWrite(t *testing.T) {
	broken := errors.New("broken")
	reader, full := io.Pipe()
	reader.CloseWithError(broken)
	for _, format := range []items.Format{items.JSONL, items.CSV} {
		if n, err := items.Write(io.Discard, format, []string{"a"}, each(broken, `{}`)); n != 1 || !errors.Is(err, broken) {
			t.Errorf("%s, failing source: %d, %v", format, n, err)
		}
		if _, err := items.Write(full, format, []string{"a"}, each(nil, `{}`)); !errors.Is(err, broken) {
			t.Errorf("%s, failing writer: %v", format, err)
		}
	}
	if _, err := items.Write(io.Discard, "xml", nil, each(nil)); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func writeTyped(t *testing.T, format items.Format) *bytes.Reader {
	t.Helper()
	var out bytes.Buffer
	_, err := items.Write(&out, format, []string{"text", "id", "price", "huge", "ok", "tags", "specs"}, each(nil,
		`{"text":"=1+1","id":9007199254740993,"price":2,"huge":123456789012345678901,"ok":true,"tags":["a","b"]}`,
		`{"text":"é","id":7,"price":19.90,"huge":1,"ok":null,"tags":[],"specs":{"Wood":"ash"}}`))
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(out.Bytes())
}

func TestParquetKeepsTypesAndDigits(t *testing.T) {
	type row struct {
		Text  string   `parquet:"text,optional"`
		ID    int64    `parquet:"id,optional"`
		Price float64  `parquet:"price,optional"`
		Huge  string   `parquet:"huge,optional"`
		OK    *bool    `parquet:"ok,optional"`
		Tags  []string `parquet:"tags,list"`
		Specs string   `parquet:"specs,optional"`
	}
	file := writeTyped(t, items.Parquet)
	got, err := parquet.Read[row](file, file.Size())
	want := []row{
		{"=1+1", 9007199254740993, 2, "123456789012345678901", new(true), []string{"a", "b"}, ""},
		{"é", 7, 19.9, "1", nil, []string{}, `{"Wood":"ash"}`},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestWorkbookKeepsTextAndDigits(t *testing.T) {
	book, err := excelize.OpenReader(writeTyped(t, items.XLSX))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	got, err := book.GetRows("Sheet1")
	want := [][]string{
		{"text", "id", "price", "huge", "ok", "tags", "specs"},
		{"=1+1", "9007199254740993", "2", "123456789012345678901", "TRUE", "a\nb"},
		{"é", "7", "19.9", "1", "", "", `{"Wood":"ash"}`},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
	if formula, _ := book.GetCellFormula("Sheet1", "A2"); formula != "" {
		t.Errorf("text became the formula %q", formula)
	}
}

func TestLongTextGoesOnInAnotherSheet(t *testing.T) {
	text := strings.Repeat("x😀", 25_000)
	var file bytes.Buffer
	if _, err := items.Write(&file, items.XLSX, []string{"a"}, each(nil, `{"a":"`+text+`"}`, `{"a":"b"}`)); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := book.GetRows("Sheet1")
	pieces, _ := book.GetRows("Continued")
	if len(rows) != 3 || len(pieces) != 2 || pieces[1][0] != "Sheet1!A2" {
		t.Fatalf("%d rows and %d pieces", len(rows), len(pieces))
	}
	if strings.TrimSuffix(rows[1][0], " [see the sheet Continued]")+pieces[0][1]+pieces[1][1] != text {
		t.Error("the pieces do not make the text")
	}
}
