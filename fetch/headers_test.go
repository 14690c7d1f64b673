package fetch

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		value, date string
		want        time.Duration
	}{
		{"", "", 0}, {"soon", "", 0}, {"-5", "", 0}, {"NaN", "", 0},
		{" 120 ", "", 2 * time.Minute},
		{"0.5", "", time.Second / 2},
		{"99999999999999999999", "", math.MaxInt32 * time.Second},
		{"Tue, 01 Jan 2030 00:00:30 GMT", "", 30 * time.Second},
		{"Tuesday, 01-Jan-30 00:00:30 GMT", "", 30 * time.Second},
		{"Wed, 01 Jan 2020 00:00:30 GMT", "", 0},
		{"Wed, 01 Jan 2020 00:00:30 GMT", "Wed, 01 Jan 2020 00:00:20 GMT", 10 * time.Second},
	} {
		if got := RetryAfter(http.Header{"Retry-After": {tc.value}, "Date": {tc.date}}, now); got != tc.want {
			t.Errorf("%q at %q: got %v, want %v", tc.value, tc.date, got, tc.want)
		}
	}
}

func TestDispositionName(t *testing.T) {
	for header, want := range map[string]string{
		`attachment; filename="kit.tgz";`:                      "kit.tgz",
		`attachment;FILENAME = my file.txt`:                    "my file.txt",
		`filename="a;b=\"c\".txt"; filename=second`:            `a;b="c".txt`,
		`attachment; filename="open.txt`:                       "open.txt",
		`attachment; filename*=UTF-8''%E2%82%AC.c; filename=e`: "€.c",
		`attachment; filename*=iso-8859-1'en'%A3.c`:            "£.c",
		`attachment; filename*=bad; filename=e`:                "e",
		`attachment; filename*0="a"; filename*1="b.c"`:         "ab.c",
		`attachment; filename="=?UTF-8?B?w6QudHh0?="`:          "ä.txt",
		`attachment; filename="a%20b.txt"`:                     "a b.txt",
		`attachment; filename="50%.txt"`:                       "50%.txt",
		"attachment; filename=caf\xe9.txt":                     "café.txt",
		`attachment; filename="../../x/y"`:                     "y",
		`attachment; filename="C:\dir\a.txt"`:                  "a.txt",
		`attachment; filename*=utf-8''..%2F%1Bx%E2%80%AE`:      "x",
		`attachment; filename=".."`:                            "",
		`form-data; name="filename=x"`:                         "",
	} {
		if got := dispositionName(header); got != want {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
}

func TestParseContentType(t *testing.T) {
	for value, want := range map[string]string{
		`Text/HTML;Charset="Shift_JIS"`: "text/html shift_jis",
		`text/html; x; charset=utf-8;`:  "text/html utf-8",
		`text/html charset=utf-8`:       "text/html utf-8",
		`image/png, image/png`:          "image/png ",
		`application/unknown`:           " ",
		`jpeg`:                          " ",
	} {
		if mediaType, charset := parseContentType(value); mediaType+" "+charset != want {
			t.Errorf("%s: got %q and %q, want %q", value, mediaType, charset, want)
		}
	}
}

func TestValidator(t *testing.T) {
	const before, now = "Wed, 01 Jan 2020 00:00:00 GMT", "Wed, 01 Jan 2020 00:00:01 GMT"
	for _, tc := range [][3]string{{`"a"`, before, `"a"`}, {`W/"a"`, before, ""}, {"", before, before}, {"", now, ""},
		{"", "", ""}} {
		if got := validator(http.Header{"Etag": {tc[0]}, "Last-Modified": {tc[1]}, "Date": {now}}); got != tc[2] {
			t.Errorf("%q: got %q", tc, got)
		}
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add(`attachment; filename="a\"b"; filename*=utf-8''%2F`)
	f.Add("bytes 0-9/10")
	f.Fuzz(func(t *testing.T, value string) {
		name := dispositionName(value)
		if strings.ContainsAny(name, `/\`) || name == ".." || !utf8.ValidString(name) ||
			strings.ContainsFunc(name, unicode.IsControl) {
			t.Errorf("unsafe name %q", name)
		}
		if r, ok := parseContentRange(value); ok && (r.start < 0 || r.start >= r.end || r.end > r.total) {
			t.Errorf("impossible range %+v", r)
		}
		if mediaType, _ := parseContentType(value); strings.Contains(mediaType, ";") {
			t.Errorf("parameters in %q", mediaType)
		}
	})
}
