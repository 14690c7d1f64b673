package markup

import (
	"strings"
	"testing"
)

func TestEncoding(t *testing.T) {
	late := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ body, label, want string }{
		{"caf\xe9", "", "windows-1252"},
		{"café", "latin1", "windows-1252"},
		{"\uFEFFcafé", "latin1", "utf-8"},
		{late + "café", "", "utf-8"},
		{late + "café", "no such label", "utf-8"},
		{late + "<meta charset=koi8-r>\xc4\xc1", "", "koi8-r"},
		{late + "<body><meta charset=koi8-r>\xc4\xc1", "", "windows-1252"},
		{"<meta charset=utf-16>é", "", "utf-8"},
	} {
		if got := Encoding([]byte(c.body), c.label); got != c.want {
			t.Errorf("%q under %q is %s, want %s", strings.TrimPrefix(c.body, late), c.label, got, c.want)
		}
	}
}

func TestSrcset(t *testing.T) {
	for attribute, want := range map[string]string{
		" , ":                           "",
		"/w_1,h_2/a.png 1x, /b.png\n2x": "/w_1,h_2/a.png| 1x;/b.png|\n2x;",
		"a,, b 2x,c":                    "a|;b| 2x;c|;",
		"a f(1, 2) 9w,b (":              "a| f(1, 2) 9w;b| (;",
	} {
		got := ""
		for c := range Srcset(attribute) {
			got += attribute[c.Start:][:len(c.URL)] + "|" + c.Descriptors + ";"
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", attribute, got, want)
		}
	}
}

func TestFindTag(t *testing.T) {
	for padding := range 40 {
		before := strings.Repeat("<span t>", 5)[:padding]
		for _, after := range []string{"", " src=a.js></script>"} {
			if got := FindTag([]byte(before+"<SCRIPT"+after), 0, "<script"); got != padding {
				t.Errorf("got %d, want %d", got, padding)
			}
		}
		if got := FindTag([]byte(before), 0, "<script"); got != padding {
			t.Errorf("got %d in %q", got, before)
		}
	}
}
