package extract_test

import (
	"testing"

	"example.com/crawl/pipeline/extract"
)

func TestBackgroundsAndReadableSources(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{`<div style="color:red;background-image:url(/a;b)"></div>`, "/a;b"},
		{`<p style='BACKGROUND: linear-gradient(#000,#fff), URL( "/a(1)" ) no-repeat; cursor: url(/c)'>`, "/a(1)"},
		{`<p style="background:url('data:image/png;base64,AA'); mask:url(/m)">`, ""},
		{`<p style="background-image:image-set('/s' 1x, url(/l) 2x, '/x' type('image/jxl') 3x)">`, "/l"},
		{`<style>/* p{background:url(/old)} */ @font-face{src:url(/f)} .hero{background:#fff url(/a)}</style>`, "/a"},
		{`<p style="background:url(\2f img\2f a.png)">`, "/img/a.png"},
		{`<p style="b\61 ckground:url('/a\'b'); --background:url(/v)">`, "/a'b"},
		{`<style>a:hover{background:image-set(url("/l") 2dppx,"/s" 1x)}b{content:"background:url(/t)"}</style>`, "/l"},
		{`<img src=/blank data-original-set="/s 1x, /l 2x">`, "/l"},
		{`<div data-bg="/a" style="background:url(/blank)"></div>`, "/a"},
		{`<div data-bg="dark"></div><video poster="/a"></video>`, "/a"},
		{`<picture><source type="image/jxl" srcset="/x 900w"><source srcset="/m 500w"><img src=/s></picture>`, "/m"},
		{`<img src=/s srcset="/x.jxl?v=1 900w, /m.jpg 500w">`, "/m.jpg"},
	} {
		if got := paths(run(t, extract.Config{Pictures: true}, newPage("text/html", c.body)).Pictures); got != c.want {
			t.Errorf("%s: got %q, want %q", c.body, got, c.want)
		}
	}
}
