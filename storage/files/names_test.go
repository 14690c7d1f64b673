package files

import (
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/crawl/fetch/weburl"
)

func TestTree(t *testing.T) {
	for url, want := range map[string]string{
		"http://a.test/":                "a.test/index.html",
		"http://a.test:81/docs":         "a.test_81/docs.html",
		"http://[::1]/a.pdf?v=2&b=/c":   "[__1]/a@v=2&b=%2Fc.pdf",
		"http://a.test/a%20b/%C3%A9.x":  "a.test/a b/é.x",
		"http://a.test/a%2Fb.x":         "a.test/a%2Fb.x",
		"http://a.test/a%252Fb.x":       "a.test/a%252Fb.x",
		"http://a.test//con/nul.tar.gz": "a.test/_/con_/nul_.tar.gz",
		"http://a.test/a:b/c./d.x":      "a.test/a%3Ab/c%2E/d.x",
		"http://a.test/..%2F..%2F/a.x":  "a.test/..%2F..%2F/a.x",
		"http://a.test/%1B%E2%80%AE.x":  "a.test/%1B%E2%80%AE.x",
	} {
		if got := Tree(weburl.Trusted(url), ".html"); got != want {
			t.Errorf("Tree(%s) = %s, want %s", url, got, want)
		}
	}
}

func TestRelative(t *testing.T) {
	for name, want := range map[string]string{
		"../../x": "x", "/etc/./x": "etc/x", `C:\a\..\b`: "C%3A/a/b", "..": "", "a /b": "a%20/b",
	} {
		if got := Relative(name); got != want {
			t.Errorf("Relative(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestWithExtension(t *testing.T) {
	for name, want := range map[string]string{
		"d/a.PNG": "d/a.jpg", "d/a.JPG": "d/a.jpg", "d/a.php": "d/a.php.jpg", "d.x/a": "d.x/a.jpg",
	} {
		if got := WithExtension(name, ".jpg", ".png"); got != want {
			t.Errorf("WithExtension(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLongNamesStayApartAndKeepTheirExtension(t *testing.T) {
	long := strings.Repeat("日", 119)
	a, b := Segment(long+"一.tar.gz"), Segment(long+"二.tar.gz")
	if a == b || len(a) > 255 || !strings.HasSuffix(a, ".tar.gz") {
		t.Errorf("the names are %q and %q", a, b)
	}
}

// checkNames checks every name that can be made of text against the rules of Linux, macOS and Windows.
func checkNames(t *testing.T, text string) {
	names := []string{Segment(text), Relative(text + "/x"), Relative("x/" + text)}
	if u, err := weburl.Parse("http://a.test/" + text); err == nil {
		names = append(names, Tree(u, ""), Tree(u, ".html"))
	}
	for _, name := range names {
		tagged := withTag(name, "owner")
		if fold(tagged) == fold(name) || !IsVariant(tagged, name) {
			t.Fatalf("%q becomes %q in a clash", name, tagged)
		}
		for _, name := range []string{name, tagged, WithExtension(name, ".webp", ".jpg")} {
			if !fs.ValidPath(name) || len(path.Dir(name)) > maxFolders {
				t.Fatalf("%q gives the path %q", text, name)
			}
			for part := range strings.SplitSeq(name, "/") {
				stem, _, _ := strings.Cut(strings.ToUpper(part), ".")
				device := slices.Contains([]string{"CON", "NUL", "AUX", "PRN", "COM1", "LPT9"}, strings.TrimRight(stem, " "))
				if len(part) > 255 || !utf8.ValidString(part) || strings.ContainsAny(part, "<>:\"\\|?*\x00\n\x1b\u202e") ||
					strings.TrimRight(part, ". ") != part || device {
					t.Fatalf("%q gives the name %q", text, part)
				}
			}
		}
	}
}

func TestAnyTextGivesANameThatEverySystemTakes(t *testing.T) {
	parts := []string{
		"/", "/", ".", "..", " ", "%2e", "%2F", "%", "%25", "?", "\\", ":", "con", "NUL", "com1", ".tar", ".gz", ".jpg", "~",
		"é", "\xff", "\x00", "\u202e",
		strings.Repeat("日", 40), strings.Repeat("a", 120), strings.Repeat(".", 100), strings.Repeat(" ", 100),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(10) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkNames(t, text.String())
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a/%2e%2e/con .tar.gz?q=\xff")
	f.Fuzz(checkNames)
}
