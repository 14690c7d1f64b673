package scope

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/crawl/fetch/weburl"
)

func at(t *testing.T, ref string) weburl.URL {
	t.Helper()
	u, err := weburl.Trusted("http://www.example.co.uk/").Resolve(ref)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestWithin(t *testing.T) {
	root, page := RootOf(at(t, "/docs/index.html")), at(t, "/docs/a/b.html")
	for link, want := range map[string][3]bool{
		"/docs/c":                           {true, true, true},
		"https://www.example.co.uk/docs/":   {true, true, true},
		"/docs2/":                           {false, true, true},
		"http://www.example.co.uk:81/docs/": {false, false, true},
		"//example.co.uk/docs/":             {false, false, true},
		"//other.co.uk/docs/":               {false, false, false},
	} {
		for i, mode := range []Mode{Prefix, Host, Domain} {
			if got := Within(mode, page, root, at(t, link)); got != want[i] {
				t.Errorf("%s in %s scope: got %v", link, mode, got)
			}
		}
	}
	if Within(Domain, at(t, "//10.0.0.1/"), 1, at(t, "//10.1.0.1/")) {
		t.Error("two addresses share a domain")
	}
}

func TestGlobs(t *testing.T) {
	globs, err := CompileGlobs([]string{"*.pdf", "/a/*"})
	if err != nil || globs.Index(at(t, "/a/b")) != 1 || globs.Match(at(t, "/b")) {
		t.Errorf("wrong matches, or %v", err)
	}
	if _, err := CompileGlobs([]string{""}); err == nil {
		t.Error("an empty pattern was accepted")
	}
}

func TestDropParams(t *testing.T) {
	drop := DropParams([]string{"utm_*", ";jsessionid="})
	for input, want := range map[string]string{
		"/a?z=%41+b&UTM_source=x&&a": "/a?z=%41+b&&a",
		"/a?utm_a=1&utm_b":           "/a",
		"/a;v=1;JSESSIONID=F0?b":     "/a;v=1?b",
		"/a/..;jsessionid=1":         "/",
		"/i.php?/t/7/&x=utm_a":       "/i.php?/t/7/&x=utm_a",
		"/a?":                        "/a?",
	} {
		if got := drop(at(t, input)).RequestURI(); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}

func today() time.Time { return time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC) }

func TestTrap(t *testing.T) {
	for want, links := range map[string]string{
		TrapPath:  "/a/a/a/a/ /x/a/b/a/b/a/b /a/b/c/a/b/c/a/b/c /a/b/b/a/a/b/a/b/ " + strings.Repeat("/1", 41),
		TrapQuery: "/?a=1&a=1&a=1 /?a&amp;amp;amp;b /in?next=%252525 /?u=/?u=/?u=/?u=/ /?a=" + strings.Repeat("x", 5000),
		TrapCalendar: `/calendar/2033/1 /calendar/1990/12/ /calendar/2040 /events/2033-01-05 /cal.php?y=1980&m=3
			/?year=2040&month=3 /?date=9999-12-31 /blog/2040/01/ /?month=204001 /calendar?date=2500000000
			/agenda?d=2040%2F01%2F02`,
		TrapSession: "/a;jsessionid=0A1B2C3D4E5F60718293 /?x&PHPSESSID=abc123abc123abc123 /(S(lit3py55t21z5v55vlm25s55))/a",
		"": `/ /a/a/a /std/vec/struct.Vec.html /tiles/0/0/0/0.png /1851/09/18/news /blog/1998/05/ /archive?year=1920&month=3
			/calendar/2028/12 /events/2005/03/ /events/2050 /events/4521/3 /product/2099 /product/2045/12 /item/4521/03
			/?id=2099&page=3
			/rfc/2045 /?sid=42 /?session_id=keynote /?tag=a&tag=b&tag=c /cars?year=1965 /climate/2050-report /?y=2048&x=1024`,
	} {
		for link := range strings.FieldsSeq(links) {
			if got := Trap(at(t, link), today()); got != want {
				t.Errorf("%.60s: got %q, want %q", link, got, want)
			}
		}
	}
}

func TestNoPageOfTheManualsIsATrap(t *testing.T) {
	for _, manual := range []string{"postgresql-doc-15", "python3.11", "rust-doc"} {
		t.Run(manual, func(t *testing.T) {
			err := filepath.WalkDir("/usr/share/doc/"+manual+"/html/", func(path string, _ fs.DirEntry, err error) error {
				if reason := Trap(at(t, path), today()); reason != "" {
					t.Errorf("%s: %s", path, reason)
				}
				return err
			})
			if err != nil {
				t.Skipf("the manual is not installed: %v", err)
			}
		})
	}
}
