package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

const (
	shopProducts, productsPerPage = 2000, 20
	apiItems, itemsPerAnswer      = 1_000_000, 1000
)

func scrapingJobs() []job {
	return []job{
		{
			name: "shop", title: "2,000 products, each from a list and a detail page", input: shopSite,
			sides: []side{
				{name: "crawl", command: "$CRAWL -q -o $OUT -p $WORK/shop.yaml $SEED"},
				{name: "Colly", command: "$BENCH child colly-shop $SEED", target: 3},
			},
		}, {
			name: "api", title: "A JSON API of 1,000,000 items", input: jsonAPI,
			sides: []side{{name: "crawl", command: "$CRAWL -q -o $OUT -p $WORK/api.yaml $SITE/0.json"}},
			goals: func(ours, _ measure) []goal { return []goal{memoryGoal(ours, 250e6)} },
		},
	}
}

// product is one row of the shop job.
type product struct {
	SKU         string            `json:"sku"`
	Title       string            `json:"title"`
	Price       float64           `json:"price"`
	Brand       string            `json:"brand"`
	Description string            `json:"description"`
	Specs       map[string]string `json:"specs"`
}

func productNumber(n int) product {
	p := product{
		SKU: fmt.Sprintf("A%04d", n), Title: fmt.Sprintf("Ash oar no. %d", n), Price: float64(10+n%90) + 0.5,
		Brand:       fmt.Sprintf("Yard %d", n%37),
		Description: strings.Repeat("Turned from one piece and oiled by hand. ", 10+n%10) + "Sold singly.",
		Specs:       map[string]string{},
	}
	for i := range 8 {
		p.Specs[fmt.Sprintf("Measure %d", i)] = fmt.Sprintf("%d cm", n+i)
	}
	return p
}

// shopPage puts content between a menu and a footer, which make a page about 40 kB, as a small shop's are.
func shopPage(head, content string) string {
	var menu strings.Builder
	for i := range 120 {
		fmt.Fprintf(&menu, `<li class="menu-item level-%d"><a class="menu-link" href="/category/%d" title="Category %[2]d">`+
			`<span class="icon"></span> Category %[2]d</a></li>`+"\n", i%3, i)
	}
	return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Shop</title>` + head +
		`<link rel="stylesheet" href="/shop.css"></head><body><header><nav><ul>` + menu.String() + `</ul></nav></header>` +
		`<main>` + content + `</main><footer><ul>` + menu.String() + `</ul></footer></body></html>`
}

func listPage(page int) string {
	var cards strings.Builder
	for n := page * productsPerPage; n < (page+1)*productsPerPage; n++ {
		p := productNumber(n)
		fmt.Fprintf(&cards, `<article class="product" data-sku="%s"><img src="/%[1]s.jpg" alt=""><h2>%s</h2>`+
			`<p class="price">€%.2f</p><a class="more" href="%[1]s.html">More</a></article>`+"\n", p.SKU, p.Title, p.Price)
	}
	if (page+1)*productsPerPage < shopProducts {
		fmt.Fprintf(&cards, `<a class="next" href="list-%d.html">Next</a>`, page+1)
	}
	return shopPage("", cards.String())
}

func detailPage(p product) string {
	var rows strings.Builder
	for _, label := range slices.Sorted(maps.Keys(p.Specs)) {
		fmt.Fprintf(&rows, "<tr><th>%s</th><td>%s</td></tr>", label, p.Specs[label])
	}
	return shopPage(
		fmt.Sprintf(`<script type="application/ld+json">{"@type":"Product","name":%q,"brand":{"name":%q}}</script>`,
			p.Title, p.Brand),
		fmt.Sprintf(`<h1>%s</h1><div class="description"><p>%s</p></div><table class="specs">%s</table>`,
			p.Title, p.Description, &rows))
}

func shopSite(_ context.Context, l *lab) (workload, error) {
	dir, err := l.cached("shop", func(dir string) (err error) {
		write := func(name, page string) {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".html"), []byte(page), 0o644))
		}
		write("index", listPage(0))
		for page := 1; page < shopProducts/productsPerPage; page++ {
			write(fmt.Sprintf("list-%d", page), listPage(page))
		}
		for n := range shopProducts {
			write(productNumber(n).SKU, detailPage(productNumber(n)))
		}
		return err
	})
	if err != nil {
		return workload{}, err
	}
	site, err := l.publish("shop", dir)
	return workload{site: site, check: everyRow(productFile, shopProducts, func(p product) (int, bool) {
		n, _ := strconv.Atoi(strings.TrimPrefix(p.SKU, "A")) // a wrong number fails the comparison
		return n, reflect.DeepEqual(p, productNumber(n))
	})}, err
}

const productFile = "items/product.jsonl"

// everyRow expects a file of count rows. identify gives a row's number, and says whether the row is right.
func everyRow[Row any](
	name string, count int, identify func(Row) (int, bool),
) func(context.Context, string, *measure) error {
	return func(_ context.Context, out string, m *measure) error {
		file, err := os.Open(filepath.Join(out, name))
		if err != nil {
			return err
		}
		defer file.Close()
		seen := map[int]bool{}
		for rows := json.NewDecoder(bufio.NewReader(file)); rows.More(); {
			var row Row
			if err := rows.Decode(&row); err != nil {
				return err
			}
			n, right := identify(row)
			if !right || seen[n] {
				return fmt.Errorf("a row is wrong or repeated: %+v", row)
			}
			seen[n] = true
		}
		m.count, m.unit = len(seen), "items"
		if len(seen) != count {
			return fmt.Errorf("found %d rows, not %d", len(seen), count)
		}
		return nil
	}
}

// collyShop is the shop job as a Colly user would write it, on six kept-alive connections.
func collyShop(seed string) error {
	if err := os.MkdirAll(filepath.Dir(productFile), 0o755); err != nil {
		return err
	}
	file, err := os.Create(productFile)
	if err != nil {
		return err
	}
	rows := bufio.NewWriter(file)
	var mu sync.Mutex

	lists := colly.NewCollector(colly.Async())
	lists.WithTransport(&http.Transport{MaxIdleConnsPerHost: 6})
	if err := lists.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 6}); err != nil {
		return err
	}
	details := lists.Clone()
	follow(lists, "a.next", "href")
	lists.OnHTML(".product", func(e *colly.HTMLElement) {
		price, _ := strconv.ParseFloat(strings.TrimPrefix(e.ChildText(".price"), "€"), 64) // the check finds a wrong one
		carried := colly.NewContext()
		carried.Put("product", product{SKU: e.Attr("data-sku"), Title: e.ChildText("h2"), Price: price})
		link := e.Request.AbsoluteURL(e.ChildAttr("a.more", "href"))
		if err := details.Request(http.MethodGet, link, nil, carried, nil); err != nil {
			log.Print(err)
		}
	})
	details.OnHTML("html", func(e *colly.HTMLElement) {
		p := e.Request.Ctx.GetAny("product").(product)
		var linked struct{ Brand struct{ Name string } }
		_ = json.Unmarshal([]byte(e.ChildText(`script[type="application/ld+json"]`)), &linked) // as for the price
		p.Brand, p.Description, p.Specs = linked.Brand.Name, e.ChildText(".description"), map[string]string{}
		e.ForEach("table.specs tr", func(_ int, row *colly.HTMLElement) {
			p.Specs[row.ChildText("th")] = row.ChildText("td")
		})
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(rows).Encode(p) // Flush reports a failed write
	})
	err = lists.Visit(seed)
	lists.Wait()
	details.Wait()
	return errors.Join(err, rows.Flush(), file.Close())
}

func jsonAPI(_ context.Context, l *lab) (workload, error) {
	const firstID = 9_007_199_254_740_993 // a float64 cannot hold it
	dir, err := l.cached("api", func(dir string) (err error) {
		for page := 0; page < apiItems/itemsPerAnswer && err == nil; page++ {
			var items []string
			for n := page * itemsPerAnswer; n < (page+1)*itemsPerAnswer; n++ {
				items = append(items, fmt.Sprintf(
					`{"id":%d,"title":"Review %d","stars":%d,"user":{"name":"User %d","karma":7},"tags":["oar","ash"]}`,
					firstID+n, n, n%5, n%1000))
			}
			next := "null"
			if (page+1)*itemsPerAnswer < apiItems {
				next = fmt.Sprintf(`"%d.json"`, page+1)
			}
			answer := fmt.Appendf(nil, `{"data":[%s],"next":%s}`, strings.Join(items, ","), next)
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.json", page)), answer, 0o644)
		}
		return err
	})
	if err != nil {
		return workload{}, err
	}
	type review struct {
		ID     int
		Author string
	}
	site, err := l.publish("api", dir)
	check := everyRow("items/review.jsonl", apiItems, func(r review) (int, bool) {
		return r.ID, r.Author == fmt.Sprintf("User %d", (r.ID-firstID)%1000)
	})
	return workload{site: strings.TrimSuffix(site, "/"), check: check}, err
}
