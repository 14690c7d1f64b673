package scrape

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func entry(sku, price, link string) string {
	return fmt.Sprintf(`<div class=product data-sku="%s"><b class=price>%s</b><a class=more href="%s"></a></div>`,
		sku, price, link)
}

func productPage(brand string) string {
	return `<script type="application/ld+json">{"@type":"Product","brand":{"name":"` + brand + `"}}</script>
		<script id=__NEXT_DATA__ type=application/json>{"props":{"stock":3}}</script>
		<table class=specs><tr><th>Wood<td>ash</table><div class=gallery><img data-src=/a.png><img src=/b.png></div>`
}

func newDetailShop(t *testing.T) *e2e.Server {
	site := e2e.NewSite(t, e2e.Pages{
		"/list?page=1": entry("A", "1", "/old?utm_source=list") + entry("../B", "2", "/p/oar"),
		"/list?page=2": entry("A", "1", "/old") + entry("C", "3", "/p/gone"),
		"/p/oar":       productPage("Ek") + entry("related", "9", "/p/related"),
		"/a.png":       e2e.Picture(40, 20), "/b.png": e2e.Picture(20, 40),
	})
	site.Handle("/old", e2e.Redirect("/p/oar"))
	site.Fail(http.StatusNotFound, "/p/gone")
	return site
}

func TestShopExample(t *testing.T) {
	t.Parallel()
	site, d := newDetailShop(t), e2e.NewDir(t)
	args := []string{"-p", example(t, "shop"), site.URL + "/list?page={1..2}"}
	d.Run(3, args...).Says("1 row whose detail page failed")
	e2e.Equal(t, "requests", site.Asked(), "/a.png /b.png /list?page=1 /list?page=2 /old /p/gone /p/oar")
	const detail = `"brand":"Ek","stock":3,"specs":{"Wood":"ash"}`
	e2e.Equal(t, "rows", site.Lines(d.Read("items/product.jsonl")), []string{
		`{"page_url":"/list?page=1","sku":"../B","price":2,` + detail + `,"photos":["files/.._B-1.png","files/.._B-2.png"]}`,
		`{"page_url":"/list?page=1","sku":"A","price":1,` + detail + `,"photos":["files/A-1.png","files/A-2.png"]}`,
		`{"page_url":"/list?page=2","sku":"C","price":3,"brand":null,"stock":null,"specs":null,"photos":null}`,
	})
	e2e.Equal(t, "a picture", d.Read("files/A-2.png"), e2e.Picture(20, 40))

	args = append(args, "--refresh", "--max-failures", "1")
	site.Set(e2e.Pages{"/p/oar": productPage("Ask")})
	d.Run(0, args...)
	e2e.Equal(t, "rows with the new brand", strings.Count(d.Read("items/product.jsonl"), `"brand":"Ask"`), 2)
	site.Set(e2e.Pages{"/list?page=1": entry("A", "7", "/old")})
	d.Run(0, args...)
	e2e.Equal(t, "rows with the new price", strings.Count(d.Read("items/product.jsonl"), `"price":7,"brand":"Ask"`), 1)
}

func TestDownloadsGoThroughTheImageStep(t *testing.T) {
	t.Parallel()
	site, d := newDetailShop(t), e2e.NewDir(t)
	d.Run(0, "-p", example(t, "shop"), "--size", "10", "--format", "jpeg", site.URL+"/list?page=1")
	const paths = `"photos":["images/10/A-1.jpg","images/10/A-2.jpg"]`
	if rows := d.Read("items/product.jsonl"); !strings.Contains(rows, paths) || len(d.Tree("images")) != 4 {
		t.Errorf("pictures %v, rows\n%s", d.Tree("images"), rows)
	}
}

func TestDetailPageThatWasFetchedEarlierIsJoined(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{
		"/": e2e.Anchors("oar"), "/oar": "<h1>Oar</h1><i>some</i>" + e2e.Anchors("list"), "/list": entry("A", "1", "oar"),
	}), e2e.NewDir(t)
	d.Write("p.yaml", `{extends: scrape, extract: {name: r, each: .product,
  detail: {fields: {name: h1, left: {css: i, type: number}}}}}`)
	d.Run(0, "-p", "p.yaml", site.URL).Says(`cannot read "some"`)
	e2e.Equal(t, "requests", site.Asked(), "/ /list /oar")
	e2e.Equal(t, "rows", site.Lines(d.Read("items/r.jsonl")), []string{`{"page_url":"/list","name":"Oar","left":null}`})
}

func TestTryFollowsOneDetailAndReadsAFile(t *testing.T) {
	t.Parallel()
	site, d := newDetailShop(t), e2e.NewDir(t)
	d.Run(0, "profile", "try", example(t, "shop"), site.URL+"/list?page=1").
		Says(`<b class="price">1</b>`, "Detail page", `"brand":"Ek"`)
	e2e.Equal(t, "requests", site.Asked(), "/list?page=1 /old /p/oar")
	d.Write("saved.html", entry("A", "5", "/oar"))
	d.Run(0, "profile", "try", example(t, "shop"), "saved.html").Says(`"sku":"A","price":5`, "no match")
	e2e.Equal(t, "requests for the file", site.Asked(), "")
}
