package crawler_test

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/manifest"
)

// A named step that is added to a finished job runs on the pages that the job has saved.
func ExampleWithNamedStep() {
	url, output, cleanUp := newShop()
	defer cleanUp()
	profile, err := configs.Builtin("site")
	check(err)
	profile.Seeds, profile.Output = []string{url}, output
	_, err = crawler.Run(context.Background(), profile)
	check(err)

	products := crawler.NamedStep{
		Name: "products", Version: 1,
		Wants: func(doc *crawler.Document) bool { return doc.ContentType == "text/html" },
		Run: func(_ context.Context, doc *crawler.Document) error {
			page, err := doc.HTML()
			if err != nil {
				return err
			}
			return doc.AddItem("counts", page.Find(".product").Length())
		},
	}
	_, err = crawler.Run(context.Background(), profile, crawler.WithNamedStep(products))
	check(err)

	counts, err := os.ReadFile(filepath.Join(output, "items", "counts.jsonl"))
	check(err)
	fmt.Println(strings.Fields(string(counts)))
	// Output: [1 1 0]
}

// sizes is a sink that adds up the bytes of a job.
type sizes struct{}

func (sizes) Committed(context.Context, []crawler.Result) error { return nil }

func (sizes) Finish(_ context.Context, all iter.Seq2[manifest.Line, error]) error {
	var total int64
	for line, err := range all {
		if err != nil {
			return err
		}
		total += line.Bytes
	}
	fmt.Println(total, "bytes")
	return nil
}

func ExampleWithSink() {
	url, output, cleanUp := newShop()
	defer cleanUp()
	profile, err := configs.Builtin("site")
	check(err)
	profile.Seeds, profile.Output = []string{url}, output

	_, err = crawler.Run(context.Background(), profile, crawler.WithSink(sizes{}))
	check(err)
	// Output: 134 bytes
}

// canned is a fetcher that answers from memory.
type canned map[string]string

func (canned) Handles(url string) bool { return strings.HasPrefix(url, "https://canned.example/") }

func (c canned) Fetch(_ context.Context, request crawler.Request) (*crawler.Response, error) {
	page, ok := c[request.URL]
	if !ok {
		return &crawler.Response{Status: http.StatusNotFound}, nil
	}
	return &crawler.Response{Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(page)}, nil
}

func ExampleWithFetcher() {
	output, err := os.MkdirTemp("", "canned")
	check(err)
	defer os.RemoveAll(output)
	profile, err := configs.Builtin("site")
	check(err)
	profile.Seeds, profile.Output = []string{"https://canned.example/"}, output

	pages := canned{"https://canned.example/": "<a href=a>A</a> <a href=b>B</a>", "https://canned.example/a": "A"}
	summary, err := crawler.Run(context.Background(), profile, crawler.WithFetcher(pages))
	check(err)
	fmt.Println(summary.Counts.Done, "done,", summary.Counts.Failed, "failed")
	// Output: 2 done, 1 failed
}
