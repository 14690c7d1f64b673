package configs_test

import (
	"strings"
	"testing"

	"example.com/crawl/configs"
)

func parse(t *testing.T, source string) *configs.Profile {
	t.Helper()
	p, err := configs.Parse([]byte(source), "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func store(t *testing.T, p *configs.Profile) (string, *configs.Profile) {
	t.Helper()
	text, err := p.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	stored, _, err := configs.ParseStored(text)
	if err != nil {
		t.Fatal(err)
	}
	return string(text), stored
}

func TestRequestBodiesKeepTheirValues(t *testing.T) {
	for written, want := range map[string]string{
		`json: {z: 12345678901234567890, a: [1.10, "2", 007, no, true, ~], e: {}, s: "<"}`: "application/json " +
			`{"z":12345678901234567890,"a":[1.10,"2","007","no",true,null],"e":{},"s":"<"}`,
		`form: {q: a&b, t: [1, 2], e: }`: "application/x-www-form-urlencoded q=a%26b&t=1&t=2&e=",
		`body: "<a/>"`:                   "application/xml <a/>",
	} {
		p := parse(t, "requests: [{url: 'http://a.test/', "+written+"}]")
		if err := p.Validate(); err != nil {
			t.Fatal(err)
		}
		_, stored := store(t, p)
		for _, request := range []configs.Request{p.Requests[0], stored.Requests[0]} {
			kind, body := request.Payload()
			if got := kind + " " + string(body); got != want || request.Verb() != "POST" {
				t.Errorf("got %s %s, want %s", request.Verb(), got, want)
			}
		}
	}
}

func TestLoginPasswordIsNeverStored(t *testing.T) {
	t.Setenv("PIN", "8642")
	p := parse(t, "login: {url: 'http://a.test/', fields: {user: ann, user_pass: hunter2, pin: '${PIN}'}}")
	text, stored := store(t, p)
	if strings.Contains(text, "hunter2") || strings.Contains(text, "8642") {
		t.Errorf("a secret is stored:\n%s", text)
	}
	if f := stored.Login.Fields; len(f) != 2 || f[0].Value.Reveal() != "ann" || f[1].Value.Reveal() != "8642" {
		t.Errorf("the stored login has %v", f)
	}
}

func TestScrapingMistakesNameTheirKey(t *testing.T) {
	const rule = "extract: [{name: r, "
	for source, want := range map[string]string{
		"requests: [{url: a.test}]":                                      "requests[0].url",
		"requests: [{url: 'http://a/', method: DELETE}]":                 "requests[0].method",
		"requests: [{url: 'http://a/', method: GET, json: {}}]":          "requests[0].method",
		"requests: [{url: 'http://a/', json: {}, body: x}]":              "only one of",
		"requests: [{url: 'http://a/', form: {k: '${KEY}'}}]":            "requests are stored",
		"login: {fields: {a: b}}":                                        "login.url",
		"login: {url: 'http://a/', fields: {a: '${CRAWL_UNSET}'}}":       "login.fields.a",
		"login: {url: 'http://a/', fields: {a: b}, expect: 'a['}":        "login.expect",
		"paginate: [{set: a}]":                                           "paginate[0].next",
		rule + "each: $.a, fields: {b: {css: c}}}]":                      "extract[0].fields.b",
		rule + "each: $.a, fields: {b: {path: c, attr: d}}}]":            "fields.b.attr",
		rule + "each: '$.a-b'}]":                                         "extract[0].each",
		rule + "key: c, fields: {b: b}}]":                                "extract[0].key",
		rule + "fields: {b: {xpath: ./@a, attr: a}}}]":                   "fields.b.attr",
		rule + "fields: {b: {download: '{c}'}}}]":                        "fields.b.download",
		rule + "fields: {b: {download: '../{b}'}}}]":                     "fields.b.download",
		rule + "fields: {b: {download: '{b}', list: true}}}]":            "need {n}",
		rule + "each: a, fields: {b: b}, detail: {fields: {b: b}}}]":     "extract[0].detail.fields.b",
		rule + "fields: {b: b}, detail: {url: '/{c}', fields: {d: d}}}]": "extract[0].detail.url",
	} {
		if err := parse(t, source).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestProfileStoredByVersion1KeepsItsPaths(t *testing.T) {
	p, _, err := configs.ParseStored([]byte("extract: [{name: r, jsonld: Product, fields: {n: {css: brand.name}}}]"))
	if err != nil || p.Extract[0].Fields[0].Path != "brand.name" {
		t.Fatalf("got %+v, %v", p, err)
	}
	_, stored := store(t, parse(t, "extract: [{name: r, jsonld: Product, fields: {n: {css: h1}}}]"))
	if field := stored.Extract[0].Fields[0]; field.CSS != "h1" {
		t.Errorf("a profile stored now has %+v", field)
	}
}

func TestHugeProfileIsRefusedUnparsed(t *testing.T) {
	_, err := configs.Parse([]byte("seeds: ["+strings.Repeat("a,", 600_000)+"]"), "")
	if err == nil || !strings.Contains(err.Error(), "too many values") {
		t.Errorf("got %v", err)
	}
}
