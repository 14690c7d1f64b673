package links

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/crawl/fetch/weburl"
	"golang.org/x/net/html"
)

// tokenized lists the links and ids that the reference tokenizer finds.
func tokenized(body []byte) (hrefs, ids []string) {
	for z := html.NewTokenizer(bytes.NewReader(body)); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken {
			continue
		}
		if token.Data == "noscript" {
			z.NextIsNotRawText()
		}
		for _, key := range []string{"href", "id", "name"} {
			i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == key })
			switch {
			case i < 0:
			case key == "href" && (token.Data == "a" || token.Data == "area"):
				hrefs = append(hrefs, token.Attr[i].Val)
			case key == "id" || key == "name" && token.Data == "a":
				ids = append(ids, token.Attr[i].Val)
			}
		}
	}
	return hrefs, ids
}

func checkAgainstTokenizer(t *testing.T, body []byte) {
	t.Helper()
	doc := document(string(body))
	doc.Charset = "utf-8"
	page, err := (&Scanner{Anchors: true}).ScanHTML(doc)
	var hrefs, ids []string
	for _, ref := range page.Refs {
		before := bytes.ToLower(body[max(ref.span.start-40, 0):ref.span.start])
		if ref.Kind == KindPage && !bytes.Contains(before, []byte("xlink:")) {
			hrefs = append(hrefs, string(ref.Text))
		}
	}
	for _, id := range page.Anchors {
		ids = append(ids, string(id))
	}
	// The tokenizer normalises line breaks, which URLs ignore anyway.
	clean := func(list []string) []string {
		for i := range list {
			list[i] = weburl.Clean(list[i])
		}
		return slices.DeleteFunc(list, func(s string) bool { return s == "" })
	}
	wantHrefs, wantIDs := tokenized(body)
	hrefs, wantHrefs = clean(hrefs), clean(wantHrefs)
	if err != nil || !slices.Equal(hrefs, wantHrefs) {
		t.Fatalf("%.300q: links %.300q, want %.300q (%v)", body, hrefs, wantHrefs, err)
	}
	ids, wantIDs = clean(ids), clean(wantIDs)
	if !slices.Equal(ids, wantIDs) {
		t.Fatalf("%.300q: anchors %.300q, want %.300q", body, ids, wantIDs)
	}
}

// withoutLinkTags leaves <a> and <area> as the only sources of KindPage.
func withoutLinkTags(body []byte) []byte {
	return bytes.ReplaceAll(body, []byte("<link"), []byte("<lonk"))
}

func TestAgreesWithTokenizerOnTagSoup(t *testing.T) {
	pieces := strings.Split(`<a |<a href=|<A HREF="|<p id=|<a href=x>|<a id=y>| |"|'|=|/|>|>|<|</|</a |<!--|-->|--!>|-|`+
		`<!|<?|<script>|</script>|<script |<style>|</STYLE |<title>|</title>|<noscript>|`+
		`&amp|&not|&notin;|&#|x|65|;|é|name=`, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var body []byte
		for range random.IntN(20) {
			body = append(body, pieces[random.IntN(len(pieces))]...)
		}
		checkAgainstTokenizer(t, body)
	}
}

func FuzzAgreesWithTokenizer(f *testing.F) {
	for _, c := range htmlCases() {
		body := c.body
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		// The tokenizer alone knows nothing of SVG or of encodings.
		lower := bytes.ToLower(body)
		if !bytes.Contains(lower, []byte("<svg")) && !bytes.Contains(lower, []byte("link")) &&
			utf8.Valid(body) && !bytes.ContainsRune(body, 0) {
			checkAgainstTokenizer(t, body)
		}
	})
}

// manual returns every nth page of an installed manual.
func manual(t testing.TB, name string, n int) (docs []Document) {
	seen := 0
	err := filepath.WalkDir("/usr/share/doc/"+name+"/html/", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		seen++
		if seen%n != 0 {
			return nil
		}
		body, err := os.ReadFile(path)
		docs = append(docs, Document{URL: weburl.Trusted("http://a.test" + path), Body: body})
		return err
	})
	if err != nil {
		t.Skipf("the manual is not installed: %v", err)
	}
	return docs
}

// TestAgreesWithTokenizerOnManuals takes a sample, or every page if
// CRAWL_TEST_ALL_PAGES is set.
func TestAgreesWithTokenizerOnManuals(t *testing.T) {
	for name, every := range map[string]int{"postgresql-doc-15": 50, "python3.11": 100, "rust-doc": 1000} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("CRAWL_TEST_ALL_PAGES") != "" {
				every = 1
			}
			for _, doc := range manual(t, name, every) {
				checkAgainstTokenizer(t, withoutLinkTags(doc.Body))
			}
		})
	}
}

func BenchmarkRustManual(b *testing.B) {
	docs, size := manual(b, "rust-doc", 7), 0
	for _, doc := range docs {
		size += len(doc.Body)
	}
	for name, resolve := range map[string]bool{"scan": false, "scan and resolve": true} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			var s Scanner
			for b.Loop() {
				r := NewResolver[bool](8 << 20)
				for _, doc := range docs {
					page, _ := s.ScanHTML(doc)
					for i := 0; resolve && i < len(page.Refs); i++ {
						r.Resolve(page.Base, page.Refs[i].Text)
					}
				}
			}
		})
	}
}
