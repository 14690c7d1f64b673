package robots

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAllowed(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct {
		name, file, uri string
		want            bool
	}{
		{"mark and Latin-1", "\xEF\xBB\xBF# caf\xE9\r" + all + "Disallow: /p", "/p/x", false},
		{"UTF-16", "\xFF\xFE" + strings.Join(strings.Split(all+"Disallow: /p", ""), "\x00") + "\x00", "/p", false},
		{"longest", all + "Disallow: /p\nAllow: /p/ok", "/p/ok", true},
		{"tie", all + "Disallow: /p\nAllow: /p", "/p", true},
		{"own group", all + "Disallow: /\nUser-agent: Crawl/2\nDisallow:", "/p", true},
		{"longer name", "User-agent: crawler\nDisallow: /", "/p", true},
		{"merged groups", "User-agent: crawl\nDisallow: /a\n" + all + "Allow: /\nUser-agent: crawl\nDisallow: /b", "/b",
			false},
		{"unreserved escape", all + "Disallow: /%7ea", "/~%61", false},
		{"escaped slash", all + "Disallow: /a/b", "/a%2Fb", true},
		{"non-ASCII", all + "Disallow: /é b", "/%c3%a9%20b", false},
		{"literal star", all + "Disallow: /a%2A", "/a*", false},
		{"end", all + "Disallow: /*.pdf$", "/a.pdf?x", true},
		{"itself", all + "Disallow: /", "/robots.txt", true},
		{"many stars", all + "Disallow: /" + strings.Repeat("*a", 2000) + "*b", "/" + strings.Repeat("a", 16000), true},
		{"cut line", all + strings.Repeat("#", MaxSize-len(all)-12) + "\nDisallow: /private", "/public", true},
	} {
		if got := Parse([]byte(c.file), "crawl/1.0 (+about)").Refusal(c.uri) == ""; got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestExtensions(t *testing.T) {
	r := Parse([]byte("Sitemap: /m.xml\nUser-agent: *\nCrawl-delay: 0.5\nDisallow: /\x1b*x\n"+
		"User-agent: b\nCrawl-delay: 9\nsitemap:http://a.test/s # c"), "crawl")
	if r.CrawlDelay() != 500*time.Millisecond || !slices.Equal(r.Sitemaps(), []string{"/m.xml", "http://a.test/s"}) {
		t.Errorf("got %v and %q", r.CrawlDelay(), r.Sitemaps())
	}
	if got := r.Refusal("/%1Bax"); got != "Disallow: /%1B*x" {
		t.Errorf("refused by %q", got)
	}
	for value, want := range map[string]time.Duration{"NaN": 0, "-1": 0, "1e99": MaxCrawlDelay,
		"1\nUser-agent: b\nCrawl-delay: 60": time.Second} {
		if got := Parse([]byte("User-agent: *\nCrawl-delay: "+value), "crawl").CrawlDelay(); got != want {
			t.Errorf("Crawl-delay %q: got %v, want %v", value, got, want)
		}
	}
}

func TestPublicCases(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/data/robots/*.textproto")
	if len(files) == 0 {
		t.Skip("no public robots.txt cases in ../shared/data")
	}
	const quoted = `"(?:[^"\\]|\\.)*"`
	field := regexp.MustCompile(`(\w+):\s*((?:` + quoted + `\s*)+|[A-Z_]+)|}`)
	literal := regexp.MustCompile(quoted)
	checked := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		c := map[string]string{}
		for _, m := range field.FindAllStringSubmatch(string(data), -1) {
			if m[0] != "}" {
				c[m[1]] = strings.TrimSpace(literal.ReplaceAllString(m[2], ""))
				for _, s := range literal.FindAllString(m[2], -1) {
					text, _ := strconv.Unquote(s)
					c[m[1]] += text
				}
				continue
			}
			if _, uri, ok := strings.Cut(strings.Replace(c["testurl"], "//", "", 1), "/"); ok &&
				c["test_type"] != "GOOGLE_SPECIFIC" {
				checked++
				got := Parse([]byte(c["robotstxt"]), c["useragent"]).Refusal("/"+uri) == ""
				if got != (c["expected_outcome"] == "ALLOWED") {
					t.Errorf("%s: %q for %s at /%s: got %v", filepath.Base(file), c["robotstxt"], c["useragent"], uri, got)
				}
			}
			c = map[string]string{"robotstxt": c["robotstxt"]}
		}
	}
	if checked < 100 {
		t.Errorf("only %d cases applied", checked)
	}
}

// FuzzParse checks that two spellings of a URL get one answer.
func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nAllow: /a*b$\nCrawl-delay: 1", "/a%2fb")
	f.Fuzz(func(t *testing.T, file, uri string) {
		r := Parse([]byte(file), "crawl")
		other := canonical(uri, isAlphanumeric)
		if (r.Refusal(uri) == "") != (r.Refusal(other) == "") && other != "/robots.txt" || r.CrawlDelay() < 0 ||
			r.CrawlDelay() > MaxCrawlDelay {
			t.Errorf("%q at %q: spellings differ, or the delay is %v", file, uri, r.CrawlDelay())
		}
	})
}
