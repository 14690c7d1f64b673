package weburl

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestWebPlatformCases(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/urls/urltestdata.json")
	if err != nil {
		t.Skipf("no public URL cases: %v", err)
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, entry := range entries {
		var c struct {
			Input, Base, Href, Protocol, Host, Pathname, Search string
			Failure                                             bool
		}
		if json.Unmarshal(entry, &c) != nil {
			continue // a comment
		}
		base, err := Parse(c.Base)
		if err != nil && c.Base != "" && c.Base != "about:blank" {
			continue
		}
		checked++
		got, err := base.Resolve(c.Input)
		want := ""
		if c.Protocol == "http:" || c.Protocol == "https:" {
			want = c.Protocol + "//" + c.Host + c.Pathname + c.Search
			if c.Search == "" && strings.HasSuffix(before(c.Href, '#'), "?") {
				want += "?"
			}
		}
		if got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q from %q: got %q, %v; want %q", c.Input, c.Base, got, err, want)
		}
	}
	if checked < 500 {
		t.Errorf("only %d cases applied", checked)
	}
}

// checkShortcuts holds the fast path and Join to the full parser.
func checkShortcuts(t *testing.T, base URL, ref string) (plain bool) {
	t.Helper()
	want, _, err := base.resolveAny(ref)
	got, plain := base.resolvePlain(ref)
	if plain && got != want {
		t.Fatalf("%q from %v: fast path %v; full parser %v, %v", ref, base, got, want, err)
	}
	head, tail := base.Join(before(ref, '#'))
	if joined, _ := Parse(head + tail); !joined.IsZero() && joined.String() == head+tail && joined != want {
		t.Fatalf("%q from %v: joined %v; full parser %v, %v", ref, base, joined, want, err)
	}
	if again, _ := Parse(want.String()); again != want || Trusted(want.String()) != want {
		t.Fatalf("%q from %v: %v parses again as %v", ref, base, want, again)
	}
	return plain
}

func TestFastPathAgreesWithFullParser(t *testing.T) {
	pieces := strings.Fields(`http:// https:// http: // / / / ../ ./ . .. %2e %2E a a b.test a.test/ xn--
		1 0x 127.0.0.1 01 : :80 :443 :8080 :0 ? # @ % é - _ A ' ?'`)
	bases := []URL{{}, mustParse(t, "http://a.test/"), mustParse(t, "https://a.test:8/b//c/d.html?e/f")}
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		ref := ""
		for range random.IntN(7) {
			if random.IntN(8) == 0 {
				ref += string(rune(random.IntN(128)))
			} else {
				ref += pieces[random.IntN(len(pieces))]
			}
		}
		if checkShortcuts(t, bases[random.IntN(len(bases))], ref) {
			plain++
		}
	}
	if plain < 5000 {
		t.Errorf("only %d references took the fast path", plain)
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("http://a.test/b/c?d", "../e/%2e./f?g#h")
	f.Add("https://127.0.0.1:8/", "//a-b.test:81/x")
	f.Fuzz(func(t *testing.T, base, ref string) {
		u, _ := Parse(base)
		checkShortcuts(t, u, ref)
	})
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse("https://images.example.com/photos/2024/05/harbour-1600.jpg?v=3"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAHostNameThatDNSCannotHoldIsRefused(t *testing.T) {
	for labels, fits := range map[int]bool{126: true, 127: false} {
		if _, err := Parse("http://" + strings.Repeat("a.", labels) + "b/"); (err == nil) != fits {
			t.Errorf("a name of %d bytes: %v", 2*labels+1, err)
		}
	}
}

func TestSignedNumberIsNoHostHoweverSpelt(t *testing.T) {
	for _, host := range []string{"-1", "%2d1", "－1", "a%2e-1", "a。-1", "01%2e-0x"} {
		if u, err := Parse("http://" + host + "/"); err == nil {
			t.Errorf("%s became %v", host, u)
		}
	}
}
