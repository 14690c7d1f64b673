package extract_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"example.com/crawl/pipeline/extract"
)

type ruleCase struct{ rule, want string }

func checkRules(t *testing.T, contentType, body string, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		found := run(t, extract.Config{Rules: parseRules(t, "[{name: r, "+c.rule+"}]")}, newPage(contentType, body))
		if got := members(t, found); got != c.want || found.Problems != nil {
			t.Errorf("%s\ngot  %s\nwant %s\nproblems %v", c.rule, got, c.want, found.Problems)
		}
	}
}

func TestJSONAnswers(t *testing.T) {
	const answer = "\uFEFF" + `{"note": "<meta charset=latin1>", "rows": [[1, "a"]], "data": [
		{"id": 12345678901234567890, "by": {"name": "Åsa"}, "tags": ["x", "y"], "price": "1,5 €", "url": "/1"},
		{"id": 2.50, "by": null, "tags": []}]}`
	for _, contentType := range []string{"application/vnd.api+json", "text/html", "text/plain"} {
		checkRules(t, contentType, answer, []ruleCase{
			{`each: "$.data[*]", fields: {id: $.id, by: by.name, tags: $.tags}`,
				`"id":12345678901234567890,"by":"Åsa","tags":["x","y"]` + "\n" + `"id":2.50,"by":null,"tags":[]`},
			{`each: $.data, fields: {id: {path: id, type: text}}`, `"id":"12345678901234567890"` + "\n" + `"id":"2.50"`},
			{`each: "$.data[?@.url]", fields: {p: {path: price, type: number}, u: {path: url, type: url}}`,
				`"p":1.5,"u":"https://shop.example/1"`},
			{`fields: {t: {path: data.tags, list: true}, n: data.0.by.name}`, `"t":["x","y"],"n":"Åsa"`},
			{`each: "$.rows[*]", fields: {n: "$[0]", s: "$[1]"}`, `"n":1,"s":"a"`},
			{`each: $..by`, `"data":{"name":"Åsa"}`},
			{`fields: {all: {path: data, list: true, fields: {id: id, by: {path: by.name, required: true}}}}`,
				`"all":[{"id":12345678901234567890,"by":"Åsa"}]`},
		})
	}
	x := compile(t, extract.Config{Rules: parseRules(t, `[{name: r, each: "$[*]"}]`)})
	if _, err := x.Run(t.Context(), newPage("application/json", `[{"a":`)); err == nil {
		t.Error("an answer that is cut short gave no error")
	}
}

func TestJSONInsideAPage(t *testing.T) {
	checkRules(t, "text/html",
		`<h1>Oars</h1><script>go()</script><script id=s>{"p": {"all": [{"n": 1}, {"n": 2}]}}</script>
		<script>window.STATE = {"town": "Malm\u00f6"};</script><div data-v='{"sku": "A&amp;1"}'></div>`, []ruleCase{
			{`fields: {n: {css: "#s", path: p.all.n, list: true}, t: {css: script, path: $.town}}`, `"n":[1,2],"t":"Malmö"`},
			{`fields: {sku: {css: div, attr: data-v, path: sku}}`, `"sku":"A&1"`},
			{`each: "#s", path: p.all, fields: {n: n, h: {css: h1}}`, `"n":1,"h":"Oars"` + "\n" + `"n":2,"h":"Oars"`},
		})
}

func TestJSONLDValues(t *testing.T) {
	checkRules(t, "text/html", `<h1>Oar</h1><script type="application/ld+json">{"@graph": [
		{"@type": "WebPage", "mainEntity": {"@type": "Product", "@id": "#p"}},
		{"@type": "Product", "@id": "#p", "name": "Oar &amp; lock &#8211; ash", "brand": {"@id": "/#b"},
		 "url": "/o?a=1&copy=2", "image": [{"@id": "#i"}], "sku": {"@value": "A1"}}]}</script>
		<script type="application/ld+json">[{"@id": "https://shop.example/#b", "name": "Ek", "owns": {"@id": "#p"}},
		{"@type": "ImageObject", "@id": "#i", "url": "/page", "contentUrl": "/oar.jpg"}]</script>`, []ruleCase{
		{`jsonld: Product, fields: {name: name, brand: brand.name, sku: brand.owns.sku, url: url, h: {css: h1}}`,
			`"name":"Oar & lock – ash","brand":"Ek","sku":"A1","url":"/o?a=1&copy=2","h":"Oar"`},
		{`fields: {h: h1, i: {jsonld: Product, path: image, type: url}, w: {jsonld: Product, path: image}}`,
			`"h":"Oar","i":"https://shop.example/oar.jpg","w":"/oar.jpg"`},
	})
}

func TestXMLFeeds(t *testing.T) {
	checkRules(t, "application/rss+xml", `<?xml version="1.0"?><rss xmlns:dc="urn:dc" xmlns:media="urn:m"><channel>
		<title>Log</title><item><title>A &amp; B</title><link>/a</link><pubDate>May</pubDate><dc:creator>Ann</dc:creator>
		<description><![CDATA[<b>hi</b>]]></description><media:content url="/a.jpg"/></item></channel></rss>`, []ruleCase{
		{`each: //item, fields: {t: title, d: pubDate, x: ./pubDate, by: ./dc:creator, feed: /rss/channel/title}`,
			`"t":"A & B","d":"May","x":"May","by":"Ann","feed":"Log"`},
		{`each: item, fields: {u: {css: link, type: url}, h: {css: description, type: html}, m: ./media:content/@url}`,
			`"u":"https://shop.example/a","h":"<b>hi</b>","m":"/a.jpg"`},
	})
	checkRules(t, "application/atom+xml", `<feed xmlns="urn:atom"><entry><link href="/b"/></entry></feed>`, []ruleCase{
		{`each: //entry, fields: {u: {xpath: link, type: url}}`, `"u":"https://shop.example/b"`},
	})
}

func TestElementValues(t *testing.T) {
	checkRules(t, "text/html", `<head><noscript><img src=/pixel></noscript><title>T</title></head><body>
		<noscript><h1>Turn on scripts</h1></noscript><h1>Oar</h1><p>#a #b</p><p>#c</p>
		<div><img src="data:," data-src=/real><noscript><img src=/small></noscript><img src=/plain></div>
		<table id=a><tr><th colspan=2>Specs<tr><th>Wood:<td>ash<th>Size<td>2 m<tr><td>Wood<td>oak</table>
		<dl><div><dt>Colour<dd>red<dd>blue</div><dt>Age<dd>3</dl>
		<table id=b><thead><tr><td>A<td>B<td>C<tbody><tr><td colspan=2>1<td>3</table>
		<table id=c><tr><th>A<th colspan=2>B<th>C
		<tr><td rowspan=2>1<td>2<td rowspan=2>3<td>4<tr><td>5<td>6</table>`, []ruleCase{
		{`fields: {t: head > title, h: h1, n: {css: div noscript img, attr: src}}`, `"t":"T","h":"Oar","n":"/small"`},
		{`fields: {i: {css: div img, type: url, list: true}}`,
			`"i":["https://shop.example/real","https://shop.example/plain"]`},
		{`fields: {tags: {css: p, regex: '#(\w)', list: true}}`, `"tags":["a","b","c"]`},
		{`fields: {a: {css: "#a", type: table}}`, `"a":{"Wood":"ash","Size":"2 m","Wood (2)":"oak"}`},
		{`fields: {d: {css: dl, type: table}}`, `"d":{"Colour":"red, blue","Age":"3"}`},
		{`fields: {b: {css: "#b", type: table}}`, `"b":[{"A":"1","C":"3"}]`},
		{`fields: {c: {css: "#c", type: table}}`,
			`"c":[{"A":"1","B":"2","B (2)":"3","C":"4"},{"A":"1","B":"5","B (2)":"3","C":"6"}]`},
	})
}

func TestRequiredFieldDropsTheItemAndSaysSo(t *testing.T) {
	rules := parseRules(t, `[{name: r, match: "*/a/*", each: p, fields: {t: {}, n: {attr: n, required: true}}}]`)
	found := run(t, extract.Config{Rules: rules}, newPage("text/html", `<p n=1>a<p>b<p n="">c`))
	if got := members(t, found); got != `"t":"a","n":"1"` {
		t.Errorf("got %s", got)
	}
	if p := found.Problems; len(p) != 1 || p[0].Count != 2 || !errors.Is(p[0].Err, extract.ErrRequired) {
		t.Errorf("problems: %v", p)
	}
}

func TestRecipeHoldsOnlyWhatIsSet(t *testing.T) {
	const want = `name="r";each="li";"a"{css="b";}"c"{xpath="./@n";type="number";list;}`
	for _, source := range []string{
		`[{name: r, each: li, fields: {a: b, c: {xpath: ./@n, type: number, list: true}}}]`,
		`[{name: r, each: li, key: a, min_items: 5, fields: {a: {css: b}, c: {list: true, type: number, xpath: ./@n}}}]`,
	} {
		if got := parseRules(t, source)[0].Recipe(); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestPagesWithHugeTreesAreRefused(t *testing.T) {
	for name, body := range map[string]string{
		"paragraphs": "<body>" + strings.Repeat("<p>x", 800_000),
		"end tags":   "<body>" + strings.Repeat("</p>", 1_600_000),
		"reopened":   "<p><b><i><u><s><em><tt>" + strings.Repeat("<p>x", 50_000),
		"merged":     "<body " + strings.Repeat("x=1 ", 2000) + ">" + strings.Repeat("<body>", 2000),
		"attributes": "<p><a " + strings.Repeat("x=1 ", 2000) + ">" + strings.Repeat("<p>x", 2000),
	} {
		_, err := newPage("text/html", body).Document()
		if !errors.Is(err, extract.ErrTooManyTags) && !errors.Is(err, extract.ErrTooComplex) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLargePagesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, large := extract.NewTreeBudget(), strings.Repeat("<p>x", 500_000)
		release, _ := budget.Admit(t.Context(), newPage("text/html", large))
		admitted := make(chan string, 2)
		for _, body := range []string{large, "<p>"} {
			go func() {
				_, _ = budget.Admit(t.Context(), newPage("text/html", body))
				admitted <- body
			}()
		}
		synctest.Wait()
		if len(admitted) != 1 || <-admitted == large {
			t.Error("only the small page should pass while a large one is held")
		}
		release()
		<-admitted
	})
}

func TestFindsNothing(t *testing.T) {
	rules := parseRules(t, `[{name: r, each: p, fields: {t: {}}, detail: {fields: {h: h1}}}]`)
	x := compile(t, extract.Config{Rules: rules})
	for _, c := range []struct {
		body           string
		isDetail, want bool
	}{{"<p>a", false, false}, {"<h1>a", false, true}, {"<h1>a", true, false}, {"<p>a", true, true}} {
		page := newPage("text/html", c.body)
		page.IsDetail, page.DetailOnly = c.isDetail, c.isDetail
		if got := x.FindsNothing(t.Context(), page); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestJSONLDListObject(t *testing.T) {
	const page = `<script type=application/ld+json>
		{"@type":"Book","author":{"@list":[{"name":"A"},{"name":"B"}]}}</script>`
	checkRules(t, "text/html", page, []ruleCase{
		{`jsonld: Book, fields: {by: {path: author.name, list: true}}`, `"by":["A","B"]`},
	})
}
