package crawler_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/configs"
)

func TestResultsHaveTheRowsOfTheItemsFiles(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `<html><h1>Shop</h1><img src=/a.bin>`+
				`<li><a href=/one>one</a><li><a href=/two>two</a><li><a href=/one>one</a>`)
		case "/a.bin":
			w.Header().Set("Content-Type", "application/octet-stream")
			fmt.Fprint(w, "data")
		default:
			fmt.Fprintf(w, "<html><b>brand of %s</b>", r.URL.Path)
		}
	}))
	defer server.Close()
	for name, rule := range map[string]string{
		"plain":    `each: li, fields: {name: a}`,
		"key":      `each: li, key: name, fields: {name: a}`,
		"detail":   `each: li, fields: {name: a}, detail: {link: a, fields: {brand: b}}`,
		"download": `each: img, fields: {file: {attr: src, type: url, download: 'file-{n}'}}`,
	} {
		t.Run(name, func(t *testing.T) {
			p, err := configs.Parse([]byte(
				`{extends: scrape, extract: [{name: title, each: h1, fields: {text: {}}}, {name: row, `+rule+`}]}`), "")
			if err != nil {
				t.Fatal(err)
			}
			p.Seeds, p.Output = []string{server.URL}, t.TempDir()
			got, want := map[string]string{}, map[string]string{}
			for result, err := range mustJob(t, p).Results(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				for _, item := range result.Items {
					got[item.Rule] += string(item.JSON) + "\n"
					if result.URL != server.URL+"/" {
						t.Errorf("%s came with %s", item.JSON, result.URL)
					}
				}
			}
			for _, rule := range p.Extract {
				file, err := os.ReadFile(filepath.Join(p.Output, "items", rule.Name+".jsonl"))
				if err != nil {
					t.Fatal(err)
				}
				want[rule.Name] = string(file)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the files (-) and the results (+) differ:\n%s", diff)
			}
		})
	}
}
