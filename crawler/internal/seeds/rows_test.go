package seeds

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/crawl/fetch/weburl"
)

// namesOf gives "name URL" for each seed, "blank" for a row without URLs and "!" for a bad one.
func namesOf(t *testing.T, all []Seed, pattern string) string {
	t.Helper()
	template, err := ParseTemplate(pattern)
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, s := range all {
		name, _ := template.Expand(Row{Index: s.Row, Nth: s.Nth, Columns: s.Columns}, "", s.URL)
		switch {
		case errors.Is(s.Problem, ErrNoURL):
			parts = append(parts, "blank")
		case s.Problem != nil:
			parts = append(parts, "!")
		default:
			parts = append(parts, name+" "+s.URL.RequestURI())
		}
	}
	return strings.Join(parts, " | ")
}

func TestSeveralURLsToARow(t *testing.T) {
	const two = "A-1 /1 | A-2 /2"
	for _, c := range []struct {
		about, name, content, want string
		columns                    []string
	}{
		{"columns", "t.csv", "sku,a,b\nA,@/1,\"@/2\r\n@/3\"\nB,,@/4\nC,,\n", two + " | A-3 /3 | B-1 /4 | blank",
			[]string{"a", "B"}},
		{"commas", "t.csv", "sku,images\nA,\"@/1, @/2,@/w_1,h_2/3\"", two + " | A-3 /w_1,h_2/3", nil},
		{"bars and spaces", "t.csv", "sku,images\nA,@/1|@/2 @/a b", two + " | A-3 /a%20b", nil},
		{"URLs in a URL", "t.tsv", "sku\turl\nA\t@/?u=@/1,@/2", "A-1 /?u=http://a.test/1,http://a.test/2", nil},
		{"a JSON list", "t.csv", "sku,images\nA,\"[\"\"@/1\"\", null, \"\"@/2\"\"]\"\nB,[]", two + " | blank", nil},
		{"a Python list", "t.csv", "sku,images\nA,\"['@/1', '@/2']\"", two, nil},
		{"attachments", "t.csv", "sku,photos\nA,\"a.jpg (@/1),b (2).jpg (@/2)\"", two, nil},
		{"one bad of several", "t.csv", "sku,url\nA,\"@/1\nfile:///etc/passwd\n@/3\"", "A-1 /1 | ! | A-3 /3", nil},
		{"items", "t.jsonl", `{"page_url":"@/p","sku":"A","photos":["@/1","@/2"]}`, two, nil},
		{"items as CSV", "t.csv", "\uFEFFpage_url,sku,photos\r\n@/p,A,\"@/1\r\n@/2\"\r\n", two, nil},
		{"nested items", "t.jsonl", `{"sku":"A","p":[{"alt":"x","src":"@/1"},{"url":"@/2"}]}`, two, []string{"p"}},
	} {
		all, err := readAll(t, c.name, strings.ReplaceAll(c.content, "@", "http://a.test"), Options{URLColumns: c.columns})
		if got := namesOf(t, all, "{sku}-{n}"); err != nil || got != c.want {
			t.Errorf("%s:\n got %q, %v\nwant %q", c.about, got, err, c.want)
		}
	}
}

func TestURLsOfARowNeverShareAName(t *testing.T) {
	all, err := readAll(t, "t.csv", "url\nhttp://a.test/1 http://a.test/2\nhttp://a.test/3", Options{})
	if got, want := namesOf(t, all, "{row}"), "1 /1 | 1-2 /2 | 2 /3"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestMistypedOptionsAreNeverQuoted(t *testing.T) {
	for _, line := range []string{
		"header Authorization: Bearer s3cret", "  header: Cookie: a=s3cret", "Authorization: Basic s3cret=", "s3cret",
		"  -H 'X-Key: s3cret'", "http-passwd s3cret", "haeder X-Key: s3cret, b", "  s3cret==", "X-Key:s3cret",
		"http://a.test/2 header=X-Key: s3cret", "http://a.test/2\tAuthorization: s3cret", "http://a.test/2\ts3cret",
	} {
		for _, list := range []string{"http://a.test/1\n" + line + "\n out=x\n", line + "\nhttp://a.test/1\n"} {
			all, err := readAll(t, "l.txt", list, Options{})
			failed := slices.ContainsFunc(all, func(s Seed) bool { return s.Problem != nil })
			if text := fmt.Sprint(all, err); strings.Contains(text, "s3cret") || !failed {
				t.Errorf("%q gave %s", list, text)
			}
		}
	}
	all, _ := readAll(t, "l.txt", "http://a.test/1\n header Cookie: a\n out=x\n", Options{})
	if got := brief(all); got != "1 /1 | 2 !" || all[0].Out != "x" {
		t.Errorf("the options after a mistyped one are lost: %v", all)
	}
}

// The list has the form that aria2c 1.36 writes with --save-session.
func TestAria2Session(t *testing.T) {
	const session = "http://a.test/1\thttp://b.test/1\t\n gid=e64f467be7aa9bc7\n timeout=20\n dir=dl\n out=x.iso\n" +
		" referer=*\n max-download-limit=1048576\n pause=true\n bt-max-peers=5\n ftp-pasv=true\n no-proxy=localhost\n" +
		"http://a.test/2\t\n gid=72496e452a4cb62e\n all-proxy=http://p.test/\n all-proxy-user=me\n"
	all, err := readAll(t, "session", session, Options{})
	if got := brief(all); err != nil || got != "1 /1 | 12 !" {
		t.Fatal(got, err)
	}
	if s := all[0]; s.Out != "dl/x.iso" || s.Timeout.Seconds() != 20 || s.Header.Get("Referer") != s.Raw ||
		len(s.Mirrors) != 1 {
		t.Errorf("got %+v", s)
	}
	all, _ = readAll(t, "session", session, Options{HasProxy: true})
	if got := brief(all); got != "1 /1 | 12 /2" {
		t.Errorf("with a proxy: got %s", got)
	}
}

func TestRanges(t *testing.T) {
	for arg, want := range map[string]string{
		"http://a.test/?p={1..3}":        "0 /?p=1 | 0 /?p=2 | 0 /?p=3",
		"http://a.test/{09..10}/{1..0}":  "0 /09/1 | 0 /09/0 | 0 /10/1 | 0 /10/0",
		"http://a.test/{0..50..20}":      "0 /0 | 0 /20 | 0 /40",
		"http://a.test/?q={a}%7B1..2%7D": "0 /?q={a}%7B1..2%7D",
		"s{1..2}.example.com":            "0 https://s1.example.com/ | 0 https://s2.example.com/",
		"http://a.test/{1..2..0}":        "the range {1..2..0}: its step is 0",
		"a.test/{1..9999}{1..9999}":      "the range {1..9999} makes more than 10 million URLs, the limit for one seed",
	} {
		source, err := Classify(arg)
		got := fmt.Sprint(err)
		if err == nil {
			all, _ := collect(t, source, Options{})
			got = brief(all)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
}

func TestDirectLink(t *testing.T) {
	const drive = "https://drive.usercontent.google.com/download?id=1a-B&export=download&confirm=t"
	for link, want := range map[string]string{
		"https://www.dropbox.com/scl/fi/x/a.jpg?rlkey=k&dl=0":         "https://www.dropbox.com/scl/fi/x/a.jpg?rlkey=k&dl=1",
		"https://www.dropbox.com/s/x/a.jpg":                           "https://www.dropbox.com/s/x/a.jpg?dl=1",
		"https://drive.google.com/file/d/1a-B/view?usp=sharing":       drive,
		"https://drive.google.com/file/u/0/d/1a-B/view?resourcekey=k": drive + "&resourcekey=k",
		"https://drive.google.com/open?id=1a-B":                       drive,
		"https://www.dropbox.com/s/x/a.jpg?raw=1":                     "",
		"https://www.dropbox.com/features":                            "",
		"https://drive.google.com/drive/folders/1a-B":                 "",
		"https://a.test/s/x/a.jpg?dl=0":                               "",
	} {
		if want == "" {
			want = link
		}
		if got := DirectLink(weburl.Trusted(link)).String(); got != want {
			t.Errorf("%s: got %s, want %s", link, got, want)
		}
	}
}
