package check

import (
	"slices"
	"strings"
	"testing"

	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/fetch/weburl"
)

func TestMarkdownKeepsItsLinksAndAnchors(t *testing.T) {
	const source = "# Kit ![build](badge.svg)\n\nUse <script> and <style>. [a](a.md)\n\n<iframe>\n\n[b](b.md)\n\n" +
		"<!--\n[c](c.md)\n-->\n[d](d.md)\n"
	scanner := links.Scanner{Anchors: true}
	body := newMarkdownReader().page([]byte(source))
	page, err := scanner.ScanHTML(links.Document{URL: weburl.Trusted("http://a.test/"), Body: body})
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, ref := range page.Refs {
		found = append(found, string(ref.Text))
	}
	if want := []string{"badge.svg", "a.md", "b.md", "d.md"}; !slices.Equal(found, want) {
		t.Errorf("got the links %q, want %q", found, want)
	}
	if got := string(page.Anchors[0]); got != "kit-" {
		t.Errorf("got the anchor %q", got)
	}
}

func TestMarkdownIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "# A\n\n[r]\n\n[r]: b.md\n"
	reader := newMarkdownReader()
	want := string(reader.page([]byte(clean)))
	for _, saved := range []string{
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		"\xFE\xFF\x00" + strings.Join(strings.Split(clean, ""), "\x00"), // UTF-16
	} {
		if got := string(reader.page([]byte(saved))); got != want {
			t.Errorf("%q: got %q, want %q", saved, got, want)
		}
	}
}
