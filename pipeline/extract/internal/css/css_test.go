package css

import (
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

func TestSelectors(t *testing.T) {
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(`<div><ul id=u>
		<li id=a class=x><b id=b></b></li><li id=c><i id=d><b id=e></b></i></li>
		<li id=f class="x 1:y" title="a, (b > c"><ul id=g><li id=h></li></ul><input id=i required></li></ul></div>`))
	if err != nil {
		t.Fatal(err)
	}
	scope := doc.Find("#u")
	for source, want := range map[string]string{
		"li:has(> b)":                 "a",
		"li:has(b)":                   "a c",
		"li:has(div b)":               "",
		"li:has(> i > b, > ul)":       "c f",
		"li:has(+ .x)":                "c",
		"li:has(~ .x)":                "a c",
		"li:not(:has(> b)).x":         "f",
		":is(i, li.x) > b":            "b e",
		"li:where(#a, #f)+li":         "c",
		"> li":                        "a c f",
		":scope > li ul":              "g",
		":nth-child(2 of .x)":         "f",
		":nth-last-child(even of .x)": "a",
		":nth-child(-n+1 of .x)":      "a",
		":required":                   "i",
		`[title="a, (b > c"]:is(li)`:  "f",
		`.\31 \:y:is(li)`:             "f",
	} {
		s, err := Compile(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		ids := scope.FindMatcher(s.Within(scope.Get(0))).Map(func(_ int, s *goquery.Selection) string {
			return s.AttrOr("id", "")
		})
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	for _, source := range []string{
		"", "a,", "a >", ":has()", ":is(a", "a[", `a\`, ":nth-child(x of a)", "a::text", ":no",
	} {
		if _, err := Compile(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}
