package weburl

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
)

func mustParse(t testing.TB, s string) URL {
	t.Helper()
	u, err := Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestParts(t *testing.T) {
	const idn = "xn--bcher-kva.test"
	for input, want := range map[string][]string{
		"HTTP://A_b.Test:80": {
			"http", "http://a_b.test", "a_b.test", "a_b.test", "80", "/", "", "/", "http://a_b.test/",
		},
		"https://u:p@[::1]:8/a/b?c/d#e": {
			"https", "https://[::1]:8", "[::1]:8", "::1", "8", "/a/b", "c/d", "/a/b?c/d", "https://[::1]:8/a/",
		},
		"https://bücher.test/?": {"https", "https://" + idn, idn, idn, "443", "/", "", "/?", "https://" + idn + "/"},
	} {
		u := mustParse(t, input)
		got := []string{
			u.Scheme(), u.Origin(), u.Host(), u.Hostname(), u.Port(), u.Path(), u.Query(), u.RequestURI(), u.Folder(),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", input, diff)
		}
	}
	var u URL
	if s := u.Scheme() + u.Origin() + u.Host() + u.Hostname() + u.Port() + u.Path() + u.Query() + u.Folder(); s != "" {
		t.Errorf("the zero URL has parts: %q", s)
	}
}

func TestRequestReachesTheWireUnchanged(t *testing.T) {
	for _, uri := range []string{
		"/sale-50%.html", "//a", "/i.php?/t/7/&z=1&a", "/a%252Fb", "/a%2fb", "/a|b[1]", "/a?", "/a?%", "/%41",
	} {
		u := mustParse(t, "http://a.test"+uri)
		var direct, proxied strings.Builder
		err := errors.Join((&http.Request{URL: u.NetURL()}).Write(&direct),
			(&http.Request{URL: u.ProxiedNetURL()}).WriteProxy(&proxied))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Fields(direct.String())[1]; got != uri {
			t.Errorf("sent %q, want %q", got, uri)
		}
		if got := strings.Fields(proxied.String())[1]; got != u.String() {
			t.Errorf("sent %q to a proxy, want %q", got, u)
		}
	}
}

func TestErrorsNameTheCauseAndHidePasswords(t *testing.T) {
	for input, want := range map[string]error{
		"ftp://me:secret@a.test/": ErrScheme,
		"http://-1/":              nil,
		"me:secret@a.test":        ErrScheme,
		"//me:secret@a.test":      ErrRelative,
		"http://me:secret@a.test/" + strings.Repeat("a", MaxLength): ErrTooLong,
		"http://a.test/" + strings.Repeat("é", MaxLength/4):         ErrTooLong,
		"http://me:secret@a b/":                                     nil,
		"http://me:secret/x@a.test":                                 nil,
	} {
		_, err := Parse(input)
		if err == nil || want != nil && !errors.Is(err, want) ||
			strings.Contains(err.Error(), "secret") || len(err.Error()) > 400 {
			t.Errorf("%.40s: got %v, want %v", input, err, want)
		}
	}
}

func TestParseWithUser(t *testing.T) {
	u, user, err := ParseWithUser("http://m%40e:50%@a.test/")
	password, _ := user.Password()
	if err != nil || u.String() != "http://a.test/" || user.Username() != "m@e" || password != "50%" {
		t.Errorf("got %v, %v, %v", u, user, err)
	}
}

func TestResolveInEncodesOnlyTheQuery(t *testing.T) {
	base := mustParse(t, "http://a.test/")
	if u, _ := base.ResolveIn("é?é=☃&x#é", charmap.Windows1252); u.RequestURI() != "/%C3%A9?%E9=%26%239731%3B&x" {
		t.Errorf("windows-1252: got %v", u)
	}
	if u, _ := base.ResolveIn("?表", japanese.ShiftJIS); u.Query() != `%95\` {
		t.Errorf("Shift_JIS: got %v", u)
	}
}

func TestTextRoundTrip(t *testing.T) {
	want := []URL{mustParse(t, "http://a.test/b?c"), {}}
	text, err := json.Marshal(want)
	var got []URL
	err = errors.Join(err, json.Unmarshal(text, &got))
	if err != nil || !cmp.Equal(got, want, cmp.Comparer(func(a, b URL) bool { return a == b })) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPattern(t *testing.T) {
	for _, c := range []struct {
		pattern, url string
		want         bool
	}{
		{"*.pdf", "http://a.test/x/B.PDF?v=1", true},
		{"*.PDF", "http://a.test/b.pdf", true},
		{"*.pdf", "http://a.test/b.pdf.html", false},
		{"*.pdf", "http://a.test/get?f=b.pdf", true},
		{"*logout*", "http://a.test/auth.php?action=logout", true},
		{"*/a", "http://a.test/a?b=c", true},
		{"*.example.com", "http://a.test/?ref=www.example.com", false},
		{"*.example.com/*", "http://a.test/?ref=www.example.com/a", false},
		{"*.zip", "http://a.zip/index.html", false},
		{"*.tar.gz", "http://a.test/b.tar.gz", true},
		{"/docs/*", "https://a.test/docs/a/b", true},
		{"/docs/*", "https://a.test/en/docs/a", false},
		{"docs/*", "https://a.test/en/docs/a", true},
		{"docs/*", "https://a.test/mydocs/a", false},
		{"report-*.pdf", "https://a.test/x/report-1.pdf", true},
		{"example.com/a/*", "https://example.com:8443/a/b", true},
		{"example.com/a/*", "https://notexample.com/a/b", false},
		{"example.com/a/*", "https://other.test/example.com/a/b", false},
		{"example.com", "https://example.com/a", true},
		{"example.com", "https://example.com.other.test/a", false},
		{"example.com:81/*", "https://example.com:82/a", false},
		{"*.example.com", "https://www.example.com/a", true},
		{"*.example.com/*", "https://www.example.com:81/a", true},
		{"https://example.com:443", "https://example.com/a", true},
		{"https://example.com/*", "http://example.com/a", false},
		{"*://example.com/*", "http://example.com/a", true},
		{"http://127.0.0.1:*/a", "http://127.0.0.1:81/a", true},
		{"bücher.test/*", "http://xn--bcher-kva.test/a", true},
		{"*/my file é*", "http://a.test/my%20file%20%C3%89.txt", true},
		{"*/cart/*", "http://a.test/x/cart/", true},
		{"*?sort=*", "http://a.test/x?sort=up", true},
		{"?sort=*", "http://a.test/x?sort=up", true},
		{"*/a?", "http://a.test/ab", false},
		{strings.Repeat("*a", 500) + "*b", "http://x.test/" + strings.Repeat("a", 10000), false},
	} {
		p, err := CompilePattern(c.pattern)
		if err != nil || p.Match(mustParse(t, c.url)) != c.want {
			t.Errorf("%.40q on %.60s: want %v (error %v)", c.pattern, c.url, c.want, err)
		}
	}
	for _, bad := range []string{" ", `.*\.pdf`, "^/a", "ftp://a/*", "*/a#b"} {
		if _, err := CompilePattern(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
