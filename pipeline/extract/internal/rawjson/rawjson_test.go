package rawjson

import (
	"errors"
	"strings"
	"testing"
)

func TestSelect(t *testing.T) {
	root, err := Parse(` {"z": {"b": 1, "a": 12345678901234567890.10}, "max": 2, "a.b": null,
		"l": [{"n": 1, "s": "x"}, {"n": 2, "s": "\u00e9\n"}, {"n": 3, "l": [ [4], {} ]}]} `)
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"$.z.*":                    "1 12345678901234567890.10",
		"$.z":                      `{"b":1,"a":12345678901234567890.10}`,
		"$['a.b', 'none', 'max']":  "null 2",
		"$.l[-1].l":                "[[4],{}]",
		"$.l[::-2].n":              "3 1",
		"$..n":                     "1 2 3",
		"$..[0][0]":                "4",
		"$.l[?@.n >= $.max].s":     `"é\n"`,
		"$.l[?match(@.s, 'x')].n":  "1",
		"$.l[?length(@.l) == 2].n": "3",
		"$.max[*]":                 "",
		"$.z[0]":                   "",
	} {
		path, err := ParsePath(source)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		path.Select(root, func(v Value) bool {
			got = append(got, string(Append(nil, v, nil)))
			return true
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestFiltersTellLongIntegersApart(t *testing.T) {
	root := Trusted(`{"me": 1234567890123456789, "posts": [{"id": 1234567890123456788, "s": "a"},
		{"id": 1234567890123456789, "s": "b"}, {"id": 1234567890123456790, "s": "c"}, {"id": 2.0, "s": "d"}]}`)
	for filter, want := range map[string]string{
		"@.id == 1234567890123456789": "b",
		"@.id != 1234567890123456789": "acd",
		"@.id > 1234567890123456789":  "c",
		"@.id >= 1234567890123456789": "bc",
		"@.id < 1234567890123456789":  "ad",
		"@.id <= 1234567890123456789": "abd",
		"@.id == $.me":                "b",
		"@.id > $.me":                 "c",
		"@.id <= $.me":                "abd",
		"@.id >= 1234567890123456788 && @.id <= 1234567890123456790": "abc",
		"@.id > 1234567890123456788 && @.id < 1234567890123456790":   "b",
		"@.id > 1234567890123456787 && @.s != '1234567890123456787'": "abc",
		"@.id > -1234567890123456789 && @.id < 3":                    "d",
		"@.id == 1234567890123456790 && !@.é1234567890123456789":     "c",
		"@.id == 2": "d",
		"@.id == 1234567890123456788 || @.id == 1234567890123456790": "ac",
	} {
		path, err := ParsePath("$.posts[?" + filter + "].s")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		path.Select(root, func(v Value) bool {
			got += v.Str
			return true
		})
		if got != want {
			t.Errorf("%s: got %s, want %s", filter, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"": ErrSyntax, `{"a":`: ErrSyntax, "{} x": ErrSyntax, "[NaN]": ErrSyntax, strings.Repeat("[", 1<<20): ErrTooDeep,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
}

func TestInScript(t *testing.T) {
	values, err := InScript(`var a = {b: 1}; window.S = {"t": "}=[1]"}; push([2]);`)
	if err != nil || len(values) != 2 || values[0].Raw != `{"t": "}=[1]"}` || values[1].Raw != "[2]" {
		t.Errorf("got %v, %v", values, err)
	}
}
