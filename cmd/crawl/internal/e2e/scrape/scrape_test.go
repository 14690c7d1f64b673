// Package scrape tests extraction through the built command.
package scrape

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func shop() e2e.Pages {
	return e2e.Pages{
		"/shop/": `<title>Shop</title><h2>=Sale</h2><div class=product><h2>Kettle</h2><b class=price>£19.90</b>
			<a href=/product/1>more</a></div>
			<a class=next href="/list?page=2&utm_medium=x">next</a><a href=about>about</a><iframe src=ad></iframe>`,
		"/list?page=2": `<div class=product><h2>Pot</h2><b class=price>1.234,50 €</b>
			<a href=product/2>more</a></div><a class=next href=/shop/>first</a>`,
	}
}

func example(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../../../../../configs/examples/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestProductsExample(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, shop()), e2e.NewDir(t)
	d.Run(0, "-p", example(t, "products"), site.URL+"/shop/")
	e2e.Equal(t, "requests", site.Asked(), "/list?page=2 /shop/")
	e2e.Equal(t, "items", site.Lines(d.Read("items/product.jsonl")), []string{
		`{"page_url":"/list?page=2","title":"Pot","price":1234.50,"link":"/product/2"}`,
		`{"page_url":"/shop/","title":"Kettle","price":19.90,"link":"/product/1"}`,
	})
}

func TestTitlesExample(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, shop()), e2e.NewDir(t)
	d.Run(0, "-p", example(t, "titles"), "--exclude", "*/a*", site.URL+"/shop/")
	e2e.Equal(t, "table", d.Read("items/page.csv"),
		"\uFEFFpage_url,title,headings\r\n"+site.URL+"/shop/,Shop,\"'=Sale\r\nKettle\"\r\n")
}

func TestMembersAreaExample(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors("about", "cart/add", "logout", "product/1")}), e2e.NewDir(t)
	site.Handle("*", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	args := []string{"-p", example(t, "members-area"), site.URL}
	d.Run(2, args...).Says("SITE_TOKEN")
	d.Env = []string{"SITE_TOKEN=sesame"}
	d.Start(append(args, "--max-pages", "1")...).Wait()
	d.Start(append(args, "--max-pages", "1")...).Wait()
	e2e.Equal(t, "the first requests", site.Asked(), "/ /product/1")
	d.Run(0, args...)
	e2e.Equal(t, "outcomes", site.Outcomes(d), map[string]string{
		"/": "done", "/about": "done", "/product/1": "done", "/cart/add": "excluded", "/logout": "excluded",
	})
}

func TestResponsiveImagesExample(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/": "<img src=a.png><img src=icon.png>", "/a.png": e2e.Picture(400, 100), "/icon.png": e2e.Picture(16, 16),
	})
	d := e2e.NewDir(t)
	d.Write("pages.txt", site.URL+"\n")
	d.Run(0, "-p", example(t, "responsive-images"), "pages.txt")
	made := ""
	for _, output := range d.Manifest()[site.URL+"/a.png"].Outputs {
		made += fmt.Sprintf("%s %d;", output.Format, output.Width)
	}
	e2e.Equal(t, "pictures", made, "webp 400;webp 400;webp 320;")
	e2e.Equal(t, "the icon", site.Outcomes(d)["/icon.png"], "filtered")
}

func TestRulesSetTimeoutRetriesAndHeaders(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors("slow", "api/a", "plain")}), e2e.NewDir(t)
	site.Stall("/slow")
	site.Handle("*", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "key:"+r.Header.Get("X-Key")) })
	d.Write("p.yaml", `rules: [{match: "*/slow", timeout: 100ms, retries: 0}, {match: "*/api/*", headers: ["X-Key: k"]}]`)
	d.Run(3, "-p", "p.yaml", site.URL)
	lines := d.Manifest()
	e2e.Equal(t, "attempts", lines[site.URL+"/slow"].Attempts, 1)
	e2e.Equal(t, "headers", d.Read(lines[site.URL+"/api/a"].Path)+d.Read(lines[site.URL+"/plain"].Path), "key:kkey:")
}

func TestTry(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, shop()), e2e.NewDir(t)
	site.Handle("/shop", e2e.Redirect("/shop/"))
	d.Run(0, "profile", "try", example(t, "products"), site.URL+"/shop").
		Says("Items of product (1)", `"title":"Kettle"`, "Would follow (1)\n  "+site.URL+"/list?page=2\n")
	e2e.Equal(t, "requests", site.Asked(), "/shop /shop/")
}

const headings = "extends: scrape\nextract: [{name: h, each: h1, fields: {text: {}}}]\n"

func TestItemsAppearOnceAfterKills(t *testing.T) {
	t.Parallel()
	pages, want := e2e.Pages{"/30": ""}, ""
	for i := range 30 {
		pages[fmt.Sprint("/", i)] = fmt.Sprintf("<h1>%d</h1><a href=%d></a>", i, i+1)
		want += fmt.Sprintf(`{"page_url":"/%d","text":"%[1]d"}`+"\n", i)
	}
	site, d := e2e.NewSite(t, pages), e2e.NewDir(t)
	d.Write("p.yaml", headings)
	for _, target := range []string{"/3", "/17", "/29"} {
		reached := site.Stall(target)
		running := d.Start("-p", "p.yaml", site.URL+"/0")
		<-reached
		running.Kill()
		site.Set(pages)
	}
	d.Run(0, "-p", "p.yaml", site.URL+"/0")
	e2e.Equal(t, "items", site.Lines(d.Read("items/h.jsonl")), site.Lines(want))
}

func TestTooFewItemsLeaveTheFile(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": "<h1>a</h1>"}), e2e.NewDir(t)
	d.Write("p.yaml", headings)
	d.Run(0, "-p", "p.yaml", site.URL)
	good := d.Read("items/h.jsonl")
	site.Set(e2e.Pages{"/": "<p>Please log in"})
	d.Run(3, "-p", "p.yaml", "--refresh", "--accept-changes", site.URL).Says("min_items")
	d.Run(3, "-p", "p.yaml", site.URL).Says("min_items")
	e2e.Equal(t, "items", d.Read("items/h.jsonl"), good)
}

// Links and items must agree on the encoding, wherever it is declared.
func TestEncodings(t *testing.T) {
	t.Parallel()
	late := "<!--" + strings.Repeat("-", 2000) + "-->"
	page := func(word string) string { return "<body><h1>" + word + "</h1><a href='" + word + "'></a>" }
	pages := e2e.Pages{
		"/late/":   late + "<meta charset=koi8-r>" + page("\xc4\xc1"),
		"/none/":   late + page("да"),
		"/legacy/": page("\xe9"),
		"/wide/":   "\xff\xfe<\x00h\x001\x00>\x004\x040\x04",

		"/late/%D0%B4%D0%B0": "", "/none/%D0%B4%D0%B0": "", "/legacy/%C3%A9": "", "/header/%D0%B4%D0%B0": "",
		"/": e2e.Anchors("late/", "none/", "legacy/", "wide/", "header/"),
	}
	site, d := e2e.NewSite(t, pages), e2e.NewDir(t)
	site.SetWith("/header/", "Content-Type", "text/html; charset=windows-1251", "<meta charset=utf-8>"+page("\xe4\xe0"))
	d.Write("p.yaml", headings+"files: tree\n")
	d.Run(0, "-p", "p.yaml", site.URL)
	e2e.Equal(t, "items", site.Lines(d.Read("items/h.jsonl")), []string{
		`{"page_url":"/header/","text":"да"}`, `{"page_url":"/late/","text":"да"}`, `{"page_url":"/legacy/","text":"é"}`,
		`{"page_url":"/none/","text":"да"}`, `{"page_url":"/wide/","text":"да"}`,
	})
	e2e.Equal(t, "the saved file", d.Read(d.Manifest()[site.URL+"/late/"].Path), pages["/late/"])
}
