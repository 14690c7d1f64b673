package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html/charset"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

const pageURL = "https://shop.example/a/list.html"

func newPage(contentType, body string) *extract.Page {
	return &extract.Page{
		URL: weburl.Trusted(pageURL), Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}},
		Body: []byte(body),
	}
}

func parseRules(t testing.TB, source string) []extract.Rule {
	t.Helper()
	profile, err := configs.Parse([]byte("extract:\n  "+strings.ReplaceAll(source, "\n", "\n  ")), "")
	if err != nil {
		t.Fatal(err)
	}
	return profile.Extract
}

func compile(t testing.TB, cfg extract.Config) *extract.Extractor {
	t.Helper()
	x, err := extract.Compile(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func run(t *testing.T, cfg extract.Config, page *extract.Page) extract.Found {
	t.Helper()
	found, err := compile(t, cfg).Run(t.Context(), page)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// members returns each item's members after its page URL, one item a line.
func members(t *testing.T, found extract.Found) string {
	t.Helper()
	var lines []string
	for _, item := range found.Items {
		rest, ok := strings.CutPrefix(string(item.JSON), `{"page_url":"`+pageURL+`",`)
		if !ok || !json.Valid(item.JSON) {
			t.Errorf("bad item %s", item.JSON)
		}
		lines = append(lines, strings.TrimSuffix(rest, "}"))
	}
	return strings.Join(lines, "\n")
}

func paths(urls []weburl.URL) string {
	var all []string
	for _, u := range urls {
		all = append(all, strings.TrimPrefix(u.String(), "https://shop.example"))
	}
	return strings.Join(all, " ")
}

const shop = `<title>Shop</title><meta name=description content="All of it"><base href="/p/">
<script type="application/ld+json">/*<![CDATA[*/{"@graph":[{"@type":"WebSite","name":"Shop"},
 {"@type":"ItemList","itemListElement":[{"item":{"@type":["Thing","https://schema.org/Product"],"name":"Kettle
XL","image":["k.jpg","l.jpg"],"offers":[{"price":1.234},{"price":"19.90"}]}}]}]}/*]]>*/</script>
<body><div class=product><h2> Kettle
 <b>"XL"</b><script>x()</script></h2><span class=price>1.234,50&nbsp;€</span><a href="kettle#buy">SKU 71</a>
<ul><li>red<li>blue</ul><pre>a
  b</pre></div>
<div class=product><h2>Cup<br>&amp; saucer</h2><span class=price>3</span></div><div class=product></div>`

func TestRules(t *testing.T) {
	for _, c := range []struct{ name, rule, want string }{
		{"text and missing values", `each: .product, fields: {title: h2, link: {css: a, attr: HREF}}`,
			`"title":"Kettle \"XL\"","link":"kettle#buy"` + "\n" + `"title":"Cup & saucer","link":null`},
		{"whole page", `fields: {z: title, a: "meta[name=description]", ul: ul, code: pre}`,
			`"z":"Shop","a":"All of it","ul":"red blue","code":"a\n  b"`},
		{"types", `fields: {p: {css: .price, type: number, list: true}, u: {css: a, type: url}, h: {css: ul, type: html}}`,
			`"p":[1234.50,3],"u":"https://shop.example/p/kettle#buy","h":"<li>red</li><li>blue</li>"`},
		{"regex", `fields: {sku: {css: "h2, a", regex: 'SKU (\d+)', type: number}, none: {css: nav, list: true}}`,
			`"sku":71,"none":[]`},
		{"nested", `fields: {all: {css: .product, list: true, fields: {name: h2, colours: {css: li, list: true}}}}`,
			`"all":[{"name":"Kettle \"XL\"","colours":["red","blue"]},{"name":"Cup & saucer","colours":[]}]`},
		{"own element", `each: li, fields: {colour: {}}`, `"colour":"red"` + "\n" + `"colour":"blue"`},
		{"xpath", `each: "//div[a]", fields: {site: //title, href: ./a/@href, ` +
			`n: {xpath: "count(.//li) div 16 + 1", type: number}, t: ./a/text()}`,
			`"site":"Shop","href":"kettle#buy","n":1.125,"t":"SKU 71"`},
		{"json-ld", `jsonld: Product, fields: {name: name, image: {path: image, type: url}, ` +
			`prices: {path: offers.price, type: number, list: true}, offer: offers}`,
			`"name":"Kettle XL","image":"https://shop.example/p/k.jpg","prices":[1.234,19.90],"offer":{"price":1.234}`},
		{"whole json-ld", `jsonld: website`, `"data":{"@type":"WebSite","name":"Shop"}`},
		{"all json-ld", `jsonld: "*", fields: {kind: {path: "@type"}}`, `"kind":"WebSite"` + "\n" + `"kind":"ItemList"`},
		{"nothing there", `fields: {title: h1}`, ``},
		{"matching URL", `match: "*/a/*", fields: {t: title}`, `"t":"Shop"`},
		{"other URL", `match: "*/b/*", fields: {t: title}`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := run(t, extract.Config{Rules: parseRules(t, "[{name: r, "+c.rule+"}]")}, newPage("text/html", shop))
			if got := members(t, found); got != c.want || found.Problems != nil {
				t.Errorf("got  %s\nwant %s\nproblems %v", got, c.want, found.Problems)
			}
		})
	}
}

func TestUnreadableValuesAreNullAndReported(t *testing.T) {
	rules := parseRules(t,
		`[{name: r, each: p, fields: {a: {type: number}, b: {type: number, decimal: ","}}}, {name: j, jsonld: Product}]`)
	found := run(t, extract.Config{Rules: rules},
		newPage("text/html", `<p>1.234<p>$19<sup>99</sup></p><script type="application/ld+json">{a}</script>`))
	if got, want := members(t, found), `"a":null,"b":1234`+"\n"+`"a":null,"b":null`; got != want {
		t.Errorf("got %s", got)
	}
	if len(found.Problems) != 3 {
		t.Fatalf("problems: %v", found.Problems)
	}
	for i, want := range []string{`rule r, field a: cannot read "1.234"`, "more than one number", "not JSON"} {
		if got := found.Problems[i].Error(); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	long := "<!--" + strings.Repeat("x", 2000) + "-->"
	for _, c := range []struct{ name, contentType, head, encoding, text string }{
		{"undeclared UTF-8 after a long head", "text/html", long, "utf-8", "Ünï 日本"},
		{"undeclared legacy", "text/html", "", "windows-1252", "café €"},
		{"header over meta", "TEXT/HTML; charset=koi8-r", "<meta charset=utf-8>", "koi8-r", "привет"},
		{"meta", "text/html", "<meta charset=shift_jis>", "shift_jis", "日本語"},
		{"late meta", "text/html", long + `<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=gbk">`, "gbk", "中文"},
		{"mark over header", "text/html; charset=latin1", "\uFEFF", "utf-8", "é"},
		{"UTF-16", "text/html", "\uFEFF", "utf-16le", "é"},
		{"false UTF-16", "text/html", "<meta charset=utf-16>", "utf-8", "é"},
		{"no type", "", "\uFEFF<html>", "utf-8", "é"},
	} {
		enc, _ := charset.Lookup(c.encoding)
		body, err := enc.NewEncoder().String(c.head + "<title>" + c.text + "</title>")
		if err != nil {
			t.Fatal(err)
		}
		found := run(t, extract.Config{Rules: parseRules(t, `[{name: r, fields: {t: "head > title"}}]`)},
			newPage(c.contentType, body))
		if got := members(t, found); got != `"t":"`+c.text+`"` {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestFollow(t *testing.T) {
	found := run(t, extract.Config{Follow: []string{"a.next", "li.more", "//link/@href", "i"}}, newPage("text/html",
		`<link href=/feed><a class=next href=" ?p=2#x"></a><a class=next href="?p=2"></a><a class=next href="mailto:a@b"></a>
		<li class=more><a href=b>b</a></li><a href=c><i>c</i></a><a href=no></a>`))
	if got, want := paths(found.Follow), "/a/list.html?p=2 /a/b /feed /a/c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPictures(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{`<img src=/a><img src=/a><img src=""><img src="data:image/gif,x">`, "/a"},
		{`<img src=/s srcset="/w_1,h_2/l 1200w, /m 600w,/n 900w">`, "/w_1,h_2/l"},
		{`<img src=/s srcset="/a, /b 2x, /c 1.5x">`, "/b"},
		{`<img src=/s srcset="/half 0.5x">`, "/s"},
		{`<img src=/blank data-src=/real><noscript><img src=/small></noscript>`, "/real"},
		{`<img srcset="data:image/gif;base64,AA 900w" data-src=/real>`, "/real"},
		{`<img src=/blank srcset="/blur 20w" data-src=/m data-srcset="/m 500w, /l 900w">`, "/l"},
		{`<noscript><img src=/only><img src=/count width=1 height=1></noscript>`, "/only"},
		{`<picture><source srcset="/l 900w"><source srcset="/m 500w"><img src=/s></picture>`, "/l"},
		{`<picture><source media="(min-width: 900px)" srcset=/l>` +
			`<source media="(min-width: 500px)" srcset=/m><img src=/s></picture>`, "/l"},
		{`<picture><source type=image/jxl srcset=/a.jxl><img src=/a.jpg></picture>`, "/a.jpg"},
		{`<meta property=og:image content=/og><meta property=og:image:width content=600>`, "/og"},
	} {
		body, want := c.body, c.want
		if got := paths(run(t, extract.Config{Pictures: true}, newPage("text/html", body)).Pictures); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestCompileNamesTheKey(t *testing.T) {
	for rules, want := range map[string]string{
		`[{name: ../r, fields: {a: b}}]`:                         "extract.0.name",
		`[{name: r, fields: {a: b}}, {name: R, fields: {a: b}}]`: "extract.1.name",
		`[{name: r}]`: "extract.0.fields",
		`[{name: r, each: "a[", fields: {a: b}}]`:        "extract.0.each",
		`[{name: r, fields: {page_url: b}}]`:             "extract.0.fields.page_url",
		`[{name: r, fields: {a: "h2::text"}}]`:           "extract.0.fields.a.css",
		`[{name: r, fields: {a: {fields: {b: "//["}}}}]`: "extract.0.fields.a.fields.b.xpath",
		`[{name: r, fields: {a: {css: b, regex: "("}}}]`: "extract.0.fields.a.regex",
		`[{name: r, fields: {a: {type: int}}}]`:          "extract.0.fields.a.type",
		`[{name: r, fields: {a: {decimal: ","}}}]`:       "extract.0.fields.a.decimal",
		`[]`: "follow.0",
	} {
		_, err := extract.Compile(extract.Config{Rules: parseRules(t, rules), Follow: []string{""}})
		if fault, ok := errors.AsType[*extract.ConfigError](err); !ok || strings.Join(fault.Path, ".") != want {
			t.Errorf("%s: got %v, want a fault at %s", rules, err, want)
		}
	}
}

// Fields that are merged in come after those written out.
func TestColumnsKeepTheirOrder(t *testing.T) {
	rules := parseRules(t, `[{name: r, fields: {z: h2, <<: {m: //p}, a: {list: true, fields: {y: b, x: i}}}}]`)
	if diff := cmp.Diff([]string{"page_url", "z", "a", "m"},
		compile(t, extract.Config{Rules: rules}).Columns("r")); diff != "" {
		t.Error(diff)
	}
}

func TestLimits(t *testing.T) {
	x := compile(t, extract.Config{Rules: parseRules(t, `[{name: r, match: "*/a/*", fields: {t: title}}]`)})
	huge, deep := strings.Repeat(" ", extract.MaxPageBytes+1), strings.Repeat("<div>", 600)
	for body, want := range map[string]error{huge: extract.ErrTooLarge, deep: extract.ErrTooComplex} {
		if _, err := x.Run(t.Context(), newPage("text/html", body)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	unwanted := newPage("text/html", deep)
	unwanted.URL = weburl.Trusted("https://shop.example/b/")
	if _, err := x.Run(t.Context(), unwanted); err != nil {
		t.Errorf("a page that no rule covers was parsed: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := x.Run(ctx, newPage("text/html", shop)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestConcurrentRuns(t *testing.T) {
	x := compile(t,
		extract.Config{Rules: parseRules(t, `[{name: r, each: "//div[h2]", fields: {n: {xpath: "count(.//li[1])"}}}]`)})
	page := newPage("text/html", shop)
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			found, err := x.Run(t.Context(), page)
			if got := members(t, found); err != nil || got != `"n":"1"`+"\n"+`"n":"0"` {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkRun(b *testing.B) {
	x := compile(b, extract.Config{
		Rules: parseRules(b, `[{name: r, each: .product, fields: {title: h2, price: {css: .price, type: number}}}]`),
	})
	_, products, _ := strings.Cut(shop, "<body>")
	body := "<body>" + strings.Repeat(products, 200)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := x.Run(b.Context(), newPage("text/html", body)); err != nil {
			b.Fatal(err)
		}
	}
}
