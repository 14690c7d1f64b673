package cookies

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/crawl/fetch/weburl"
)

const exported = "# Netscape HTTP Cookie File\n\n" +
	".a.test\tTRUE\t/\tFALSE\t0\twide\t1\n" +
	"#HttpOnly_www.a.test\tFALSE\t/in\tTRUE\t4102444800.5\tnarrow\t\"a b\"\n" +
	"a.test\tFALSE\t/\tFALSE\t1000\texpired\tx\n" +
	"\tFALSE\t/home\tFALSE\t0\tlocal\tx\n::1\tFALSE\t/\tFALSE\t0\tsix\t6\n" +
	"b.test\tFALSE\t/\tFALSE\t\tempty"

func wantHeaders(t *testing.T, j *Jar, want map[string]string) {
	t.Helper()
	for url, header := range want {
		if got := j.Header(weburl.Trusted(url)); got != header {
			t.Errorf("%s: got %.80q, want %q", url, got, header)
		}
	}
}

func TestLoad(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		j := New()
		if err := j.Load(strings.ReplaceAll(exported, "\n", newline)); err != nil {
			t.Fatal(err)
		}
		wantHeaders(t, j, map[string]string{
			"https://www.a.test/in/x": `narrow="a b"; wide=1`,
			"http://www.a.test/in/x":  "wide=1",
			"http://a.test/":          "wide=1",
			"http://[::1]/":           "six=6",
			"http://b.test/":          "empty=",
			"http://sub.b.test/":      "",
		})
	}
}

func TestStore(t *testing.T) {
	j := New()
	j.Store(weburl.Trusted("http://shop.co.uk/a/b"),
		[]string{"suffix=1; Domain=co.uk", "cart[1]=é", "gone=1", "gone=; Max-Age=0", "bad=\x00"})
	wantHeaders(t, j, map[string]string{"http://shop.co.uk/a/50%": "cart[1]=é", "http://shop.co.uk/": "",
		"http://other.co.uk/a/": ""})
}

func TestJarIsBounded(t *testing.T) {
	j := New()
	if err := j.Load(exported); err != nil {
		t.Fatal(err)
	}
	greedy := weburl.Trusted("http://greedy.test/")
	for i := range 2 * maxPerSite {
		j.Store(greedy, []string{fmt.Sprintf("c%d=1", i), "session=1"})
	}
	if header := j.Header(greedy); strings.Count(header, "=") != maxPerSite || !strings.Contains(header, "session") {
		t.Errorf("one site holds %q", header)
	}
	large := []string{"large=" + strings.Repeat("x", 4000)}
	for i := range maxBytes / 4000 {
		j.Store(weburl.Trusted(fmt.Sprintf("http://h%d.test/", i)), large)
	}
	wantHeaders(t, j, map[string]string{"http://h0.test/": "", "http://a.test/": "wide=1"})
}

func FuzzJar(f *testing.F) {
	f.Add(exported)
	f.Add("a=b; Path=/")
	f.Fuzz(func(t *testing.T, text string) {
		j, u := New(), weburl.Trusted("https://a.test/")
		_ = j.Load(text)
		j.Store(u, []string{text})
		if header := j.Header(u); !httpguts.ValidHeaderFieldValue(header) {
			t.Errorf("%q cannot be sent", header)
		}
	})
}

func TestOlderDateFormsAreRead(t *testing.T) {
	want := time.Date(1994, time.November, 6, 8, 49, 37, 0, time.UTC)
	for _, text := range []string{
		"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994",
		"Sun, 06-NOV-1994 8:49:37 UTC", "6 November 1994 08:49:37 +0000", "Sun Nov 06 1994 08:49:37 GMT+0000 (UTC)",
	} {
		if got, ok := parseDate(text); !ok || !got.Equal(want) {
			t.Errorf("%q: got %v, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "never", "31 Feb 2030 00:00:00", "06 Nov 1994", "06 Nov 1994 25:00:00"} {
		if got, ok := parseDate(text); ok {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestCookiesKeepTheirAttributes(t *testing.T) {
	j, u := New(), weburl.Trusted("https://www.a.test/in/page")
	j.Store(u, []string{
		"id=1; Domain=.A.test; Secure; HttpOnly; SameSite=Lax; Expires=Fri, 01-Jan-2100 00:00:00 GMT",
		"other=1; Domain=b.test", "partial=1; Domain=w.a.test",
	})
	want := Cookie{
		Name: "id", Value: "1", Domain: "a.test", Subdomains: true, Path: "/in", Secure: true, HTTPOnly: true,
		SameSite: http.SameSiteLaxMode, Expires: time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	if got := j.Cookies(u); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
	wantHeaders(t, j, map[string]string{"https://a.test/in": "id=1", "https://a.test/inn": "", "http://a.test/in": ""})
	want.Expires = time.Unix(1, 0)
	j.Set(u, []Cookie{want})
	wantHeaders(t, j, map[string]string{"https://a.test/in": ""})
}
