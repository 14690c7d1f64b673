package links

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/crawl/fetch/weburl"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/htmlindex"
)

func document(body string) Document {
	return Document{URL: weburl.Trusted("http://a.test/d/p.html"), Body: []byte(body)}
}

// describe lists references as "kind:text".
func describe(page Page) string {
	var list []string
	for _, ref := range page.Refs {
		list = append(list, fmt.Sprintf("%c:%s", "pafsrwv"[ref.Kind], ref.Text))
	}
	return strings.Join(list, " ")
}

type example struct{ body, want string }

func htmlCases() []example {
	return []example{
		{`<A HREF=a><area href=' b ' href=c><a rel="x NoFollow" href="d">`,
			"p:a p:b p:d"},
		{`<a href="?a=1&copy=2&amp;b&#38;c&#x26;&copyx;&lt">`,
			"p:?a=1&copy=2&b&c&&copyx;<"},
		{`<img srcset="/w_1,h_2/a.png 1x, /b.png 2x,c,, d (x,y) 1w,e" src=f>`,
			"a:f a:/w_1,h_2/a.png a:/b.png a:c a:d a:e"},
		{`<video poster=a src=b><source srcset=c><track src=d><object data=e><embed src=f>`,
			"a:b a:a a:c a:d a:e a:f"},
		{`<link rel=preconnect href=a><link rel="dns-prefetch" href=b><link rel=next href=c>`,
			"p:c"},
		{`<link rel="alternate stylesheet" href=a><link rel="shortcut ICON" href=b>`,
			"a:a a:b"},
		{`<link rev=made href=a><link rel=" " href=b><link itemprop=url href=c>`,
			""},
		{`<link rel=preload imagesrcset="a 1x"><link rel=canonical href=b>`,
			"a:a p:b"},
		{`<link rel=alternate type=application/rss+xml href=a><link rel=sitemap href=b>`,
			"s:a s:b"},
		{`<iframe src=a><a href=no></iframe><frame src=b><img src=""><img src>`,
			"f:a f:b"},
		{`<meta http-equiv=Refresh content="0; URL='a b'"><meta http-equiv=refresh content=5>`,
			"w:a b"},
		{`<p style="background:url(&quot;a&amp;b&quot;)"><style>@import "c&amp;";</style>`,
			"a:a&b a:c&amp;"},
		{`<svg><title/><use xlink:href="a#i"/><use href="#j"/><image href=b /><![CDATA[><a href=no>]]></svg>`,
			"a:a#i a:b"},
		{`<noscript><img src=a></noscript><form action=no><input type=image src=b><input src=no>`,
			"a:a a:b"},
		{`<!-- <a href=no> --><!--><a href=a><textarea><a href=no></textarea><p title="><a href=no>">`,
			"p:a"},
		{`<script src=a><!-- <script></script><a href=no></script><a href=b><a href="cut`,
			"a:a p:b"},
	}
}

func TestScanHTML(t *testing.T) {
	var s Scanner
	for _, c := range htmlCases() {
		body, want := c.body, c.want
		if page, err := s.ScanHTML(document(body)); err != nil || describe(page) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", body, describe(page), err, want)
		}
	}
}

func cssCases() []example {
	return []example{
		{`@import"a";@IMPORT /* */ url(b) print;p{x:URL( 'c' );y:url( d )}`,
			"a:a a:b a:c a:d"},
		{`/* url(no) */p{content:"url(no)";x:myurl(no);y:url(#no);z:url()}`,
			""},
		{`p{x:url(a\)b\20 c);y:url("d\"\` + "\n" + `e");z:\75rl(f)}`,
			`a:a)b c a:d"e a:f`},
		{`p{x:image-set("a" type("image/png"),url("b") 2x,'c' 3x);content:"no"}`,
			"a:a a:b a:c"},
		{`@namespace s url(no);@font-face{src:url(a?#x) format("no"),local("no")}`,
			"a:a?#x"},
		{`p{x:url(no no);y:url(a)}`,
			"a:a"},
	}
}

func TestScanCSS(t *testing.T) {
	var s Scanner
	for _, c := range cssCases() {
		body, want := c.body, c.want
		if page, err := s.ScanCSS(document(body)); err != nil || describe(page) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", body, describe(page), err, want)
		}
	}
	for body, want := range map[string]string{"p{x:url(é)}": "a:é", "@charset \"latin1\";p{x:url(\xE9?\xE9)}": "a:é?é"} {
		if page, _ := s.ScanCSS(document(body)); describe(page) != want {
			t.Errorf("%q: got %s", body, describe(page))
		}
	}
}

func TestPage(t *testing.T) {
	s := Scanner{Anchors: true}
	page, err := s.ScanHTML(document(`<a href=x name=n><base target=t><base href="/docs/"><base href=/no/>
		<input name=no id="i&amp;"><meta name=ROBOTS content="noindex,nofollow">`))
	if err != nil || page.Base.String() != "http://a.test/docs/" || !page.Nofollow ||
		fmt.Sprintf("%s", page.Anchors) != "[n i&]" {
		t.Errorf("got %v, %v, %s, %v", page.Base, page.Nofollow, page.Anchors, err)
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct{ encoding, header, start, word, want string }{
		{"utf-8", "", "", "é", "/d/%C3%A9?%C3%A9"},
		{"windows-1252", "ISO-8859-1", "", "é", "/d/%C3%A9?%E9"},
		{"shift_jis", "", "<meta charset=shift_jis>", "表", `/d/%E8%A1%A8?%95\`},
		{"iso-2022-jp", "iso-2022-jp", "", "あ", "/d/%E3%81%82?%1B$B$%22%1B(B"},
		{"utf-16le", "utf-8", "\uFEFF", "é", "/d/%C3%A9?%C3%A9"},
		{"utf-16be", "utf-16be", "", "é", "/d/%C3%A9?%C3%A9"},
	} {
		encode := func(ref string) string {
			enc, _ := htmlindex.Get(c.encoding)
			body, err := enc.NewEncoder().String(c.start + c.word + `<a href="` + ref + `">` + c.word)
			if err != nil {
				t.Fatal(err)
			}
			return body
		}
		doc := document(encode(c.word + "?" + c.word))
		doc.Charset = c.header
		var got string
		out, err := new(Scanner).RewriteHTML(doc, func(u weburl.URL, _ string) string {
			got = u.RequestURI()
			return "x"
		})
		if err != nil || got != c.want || !strings.HasSuffix(string(out), encode("x")) {
			t.Errorf("%s: found %s, wrote %q, %v", c.encoding, got, out, err)
		}
	}
}

func TestTooManyRefs(t *testing.T) {
	page, err := new(Scanner).ScanHTML(document(`<img srcset="` + strings.Repeat("a, ", MaxRefs+1) + `">`))
	if !errors.Is(err, ErrTooManyRefs) || len(page.Refs) != MaxRefs {
		t.Errorf("got %d references and %v", len(page.Refs), err)
	}
}

func TestRewrite(t *testing.T) {
	replace := func(u weburl.URL, fragment string) string {
		switch {
		case u.Host() != "a.test":
			return u.String()
		case strings.HasSuffix(u.Path(), "odd"):
			return `é '("&<,`
		case fragment != "":
			return "L" + u.Path() + "#" + fragment
		}
		return "L" + u.Path()
	}
	for _, c := range []example{
		{`<A  HREF = ' x#f ' >&amp;<a href="#top"><a href=mailto:a>`,
			`<A  HREF = ' L/d/x#f ' >&amp;<a href="#top"><a href=mailto:a>`},
		{`<a href=#f><base href=/b/ target=t>`,
			`<a href=L/b/#f><base href="" target=t>`},
		{`<a href=odd>`,
			`<a href=%C3%A9%20&#39;(%22&amp;%3C,>`},
		{`<img srcset="odd 1x,&#32;y 2x" src=z>`,
			`<img srcset="%C3%A9%20&#39;(%22&amp;%3C%2C 1x,&#32;L/d/y 2x" src=L/d/z>`},
		{`<p style="x:url(&quot;odd&quot;)">`,
			`<p style="x:url(&quot;%C3%A9%20\&#39;\(%22&amp;%3C,&quot;)">`},
		{`<style>p{x:url(odd)}</style>`,
			`<style>p{x:url(%C3%A9%20\'\(%22&%3C,)}</style>`},
		{`<script src=s integrity="h" crossorigin></script>`,
			`<script src=L/d/s  ></script>`},
		{`<script src=//b.test/s integrity=h></script>`,
			`<script src=http://b.test/s integrity=h></script>`},
	} {
		body, want := c.body, c.want
		got, err := new(Scanner).RewriteHTML(document(body), replace)
		if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", body, err, diff)
		}
	}
	got, err := new(Scanner).RewriteCSS(document(`@import 'a\62';/**/`), replace)
	if err != nil || string(got) != `@import 'L/d/ab';/**/` {
		t.Errorf("got %s, %v", got, err)
	}
}

// FuzzRewrite checks that a rewritten document leads to the same URLs.
func FuzzRewrite(f *testing.F) {
	for _, c := range htmlCases() {
		f.Add(c.body, false)
	}
	for _, c := range cssCases() {
		f.Add(c.body, true)
	}
	f.Fuzz(func(t *testing.T, body string, isCSS bool) {
		rewrite := new(Scanner).RewriteHTML
		if isCSS {
			rewrite = new(Scanner).RewriteCSS
		}
		var found [2][]string
		doc := document(body)
		doc.Charset = "windows-1252"
		for pass := range found {
			var err error
			doc.Body, err = rewrite(doc, func(u weburl.URL, _ string) string {
				// A comma or quote may come back percent-encoded.
				found[pass] = append(found[pass], weburl.Unescape(u.String()))
				return u.String()
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(found[0], found[1]); diff != "" {
			t.Errorf("%q became %q: %s", body, doc.Body, diff)
		}
	})
}
