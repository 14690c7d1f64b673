package crawler_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/gocolly/colly/v2"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// newShop starts a shop of two pages, and returns its URL and a folder for a job's output.
func newShop() (url, output string, cleanUp func()) {
	pages := map[string]string{
		"/":  `<div class=product><h2>Kettle</h2></div><a class=next href=/2>Next</a><a href=/about>About</a>`,
		"/2": `<div class=product><h2>Teapot</h2></div>`,
	}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	output, err := os.MkdirTemp("", "shop")
	check(err)
	return shop.URL, output, func() {
		shop.Close()
		check(os.RemoveAll(output))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleRun() {
	url, output, cleanUp := newShop()
	defer cleanUp()

	profile, err := configs.Builtin("site")
	check(err)
	profile.Seeds, profile.Output = []string{url}, output
	summary, err := crawler.Run(context.Background(), profile)
	check(err)
	fmt.Println(summary.Ending, summary.Counts.Done)
	// Output: finished 3
}

func ExampleJob_Results() {
	url, output, cleanUp := newShop()
	defer cleanUp()

	profile, err := configs.Parse([]byte(`
extends: scrape
follow: [a.next]
extract: [{name: product, each: .product, fields: {title: h2}}]
`), ".")
	check(err)
	profile.Seeds, profile.Output = []string{url}, output
	job, err := crawler.New(profile)
	check(err)
	for result, err := range job.Results(context.Background()) {
		check(err)
		fmt.Println(result.Status, result.Depth, len(result.Items))
	}
	// Unordered output:
	// done 0 1
	// done 1 1
}

func ExampleWithStep() {
	url, output, cleanUp := newShop()
	defer cleanUp()

	profile, err := configs.Builtin("download")
	check(err)
	profile.Seeds, profile.Output = []string{url + "/2"}, output
	_, err = crawler.Run(context.Background(), profile,
		crawler.WithStep(func(_ context.Context, doc *crawler.Document) error {
			body, err := doc.Open()
			if err != nil {
				return err
			}
			defer body.Close()
			head, err := io.ReadAll(io.LimitReader(body, 19))
			if err != nil {
				return err
			}
			return doc.Save("heads/2.txt", head)
		}))
	check(err)
	saved, err := os.ReadFile(filepath.Join(output, "heads", "2.txt"))
	check(err)
	fmt.Println(string(saved))
	// Output: <div class=product>
}

func ExampleCollector() {
	url, _, cleanUp := newShop()
	defer cleanUp()

	c := crawler.NewCollector() // was colly.NewCollector()
	c.OnHTML(".product", func(e *colly.HTMLElement) {
		fmt.Println(e.ChildText("h2"))
	})
	c.OnHTML("a.next", func(e *colly.HTMLElement) {
		_ = e.Request.Visit(e.Attr("href"))
	})
	check(c.Visit(url))
	// Output:
	// Kettle
	// Teapot
}

func ExampleWithCallbacks() {
	url, output, cleanUp := newShop()
	defer cleanUp()

	c := new(crawler.Callbacks)
	c.OnHTML(".product", func(e *colly.HTMLElement) {
		fmt.Println(e.ChildText("h2"))
	})
	c.OnHTML("a.next", func(e *colly.HTMLElement) {
		_ = e.Request.Visit(e.Attr("href"))
	})

	profile, err := configs.Builtin("scrape")
	check(err)
	profile.Seeds, profile.Output = []string{url}, output
	_, err = crawler.Run(context.Background(), profile, crawler.WithCallbacks(c))
	check(err)
	// Output:
	// Kettle
	// Teapot
}
