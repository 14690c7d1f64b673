package markdown

import (
	"bytes"
	"crypto/sha256"

	"example.com/crawl/pipeline/markdown/internal/gfm"
)

// Fingerprint is equal for documents with the same title and content.
type Fingerprint [16]byte

// Fingerprint returns the document's fingerprint. Links within the page count as equal, though each repeats the URL.
func (d *Document) Fingerprint() Fingerprint {
	hash := sha256.New()
	hash.Write([]byte(d.Title + "\n"))
	hash.Write(d.bodyWithoutOwnURL())
	return Fingerprint(hash.Sum(nil))
}

func (d *Document) bodyWithoutOwnURL() []byte {
	ownLink := "](" + gfm.Destination(d.Source)
	body := bytes.ReplaceAll(d.Body, []byte(ownLink+"#"), []byte("](#"))
	return bytes.ReplaceAll(body, []byte(ownLink+")"), []byte("]()"))
}

// Repeats reports whether the document has the title of another and says little that the other does not.
//
// It is the test for pages that share a canonical URL. That alone proves nothing, since many sites give every page of
// a list, or of the site, the same one.
func (d *Document) Repeats(other *Document) bool {
	const maxNewShare = 0.15
	known := map[string]bool{}
	for line := range bytes.Lines(other.Body) {
		known[withoutLinkTargets(line)] = true
	}
	all, added := 0, 0
	for line := range bytes.Lines(d.Body) {
		text := withoutLinkTargets(line)
		all += len(text)
		if !known[text] {
			added += len(text)
		}
	}
	return d.Title == other.Title && float64(added) <= maxNewShare*float64(all)
}

// withoutLinkTargets removes the URLs of a line's links, which in a copy often carry its query. A line with a picture
// stays whole, since there the URL is the content.
func withoutLinkTargets(line []byte) string {
	if bytes.Contains(line, []byte("![")) {
		return string(line)
	}
	var text []byte
	for len(line) > 0 {
		before, after, _ := bytes.Cut(line, []byte("]("))
		text = append(text, before...)
		_, line, _ = bytes.Cut(after, []byte(")"))
	}
	return string(text)
}
