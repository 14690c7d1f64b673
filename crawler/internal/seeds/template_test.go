package seeds

import (
	"strings"
	"testing"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/table"
)

func TestTemplate(t *testing.T) {
	row := Row{Index: 6, Columns: table.Columns{
		table.Infer("SKU", `A/1\2`), table.Infer("Size", "XL"), table.Infer("List Price", "1.50"),
		table.Infer("up", ".."), table.Infer("blank", ""),
	}}
	expand := func(source string) (string, error) {
		template, err := ParseTemplate(source)
		if err != nil {
			return "", err
		}
		if err := template.Check(row.Columns.Names()); err != nil {
			return "", err
		}
		return template.Expand(row, "800", weburl.Trusted("https://a.test:8/x/caf%C3%A9%2F1.jpg?q"))
	}
	for source, want := range map[string]string{
		"{sku}-{size}":               "A_1_2-800",
		"{column:size}/{list_price}": "XL/1.50",
		"{up}/{host}/{row}-{name}":   "__/a.test/7-café_1",
	} {
		if got, err := expand(source); got != want {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
	for source, want := range map[string]string{
		"{skus}": `did you mean "SKU"?`, "{column:host}": "no column", "{blank}": "no value for {blank}",
		"plain": "same name",
		"{sku":  "needs a name", "{}": "needs a name", "{sku}}": "needs a name", "../{sku}": "relative", "/{sku}": "relative",
	} {
		if _, err := expand(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
