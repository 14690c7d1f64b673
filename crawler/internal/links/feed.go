package links

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

// maxEntries is the most entries taken from one sitemap or feed.
const maxEntries = 500_000

// MaxFeedSize is the most bytes read from a sitemap or feed, once unpacked. The
// sitemap protocol allows 50 MiB.
const MaxFeedSize = 64 << 20

// Why a feed was refused.
var (
	ErrNotFeed      = errors.New("the document is not a sitemap, RSS or Atom feed")
	ErrFeedTooLarge = errors.New("the sitemap or feed is larger than 64 MiB unpacked")
	ErrFeedTooDeep  = errors.New("the sitemap or feed nests more than 100 elements")
	ErrFeedTooLong  = errors.New("the sitemap or feed has more than 500000 entries")
)

// DefaultPriority is the priority of an entry that states none.
const DefaultPriority = 0.5

// Entry is one URL in a sitemap or feed.
type Entry struct {
	URL      weburl.URL
	Kind     Kind    // KindFeed for a further sitemap or page of the feed, KindAsset for an enclosure, else KindPage
	Priority float64 // from 0 to 1
}

// IsFeed reports whether the first bytes of a body, of which 4 KiB is plenty,
// are those of an XML sitemap or feed, gzipped or not. A text sitemap looks
// like any list of URLs, so only being named as a sitemap makes it one.
func IsFeed(head []byte) bool {
	const doctype = "<!doctype html" // how nearly every page starts, which spares it the XML decoder
	if start := bytes.TrimSpace(head); bytes.EqualFold(start[:min(len(start), len(doctype))], []byte(doctype)) {
		return false
	}
	r, err := unpack(bytes.NewReader(head), 16<<10)
	if err != nil || !startsWithTag(r) {
		return false
	}
	for decoder := newXMLDecoder(r); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		if start, ok := token.(xml.StartElement); ok {
			return isFeedRoot(start.Name.Local)
		}
	}
}

// ScanFeed yields the entries of a sitemap (XML, index or text), RSS or Atom
// feed fetched from base, gzipped up to twice. Entries that are not http or
// https URLs are passed over. Those yielded before an error stand.
func ScanFeed(body io.Reader, base weburl.URL, yield func(Entry)) error {
	r, err := unpack(body, MaxFeedSize)
	if err != nil {
		return err
	}
	f := feed{base: base, yield: yield}
	if startsWithTag(r) {
		return f.scanXML(newXMLDecoder(r))
	}
	return f.scanText(r)
}

// unpack removes gzip layers and a byte order mark, bounding every layer.
func unpack(body io.Reader, limit int64) (*bufio.Reader, error) {
	r := bufio.NewReader(&boundedReader{body, limit})
	for range 2 {
		if magic, _ := r.Peek(2); string(magic) != "\x1f\x8b" { // a read error comes up again later
			break
		}
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, fmt.Errorf("unpack the sitemap or feed: %w", err)
		}
		r = bufio.NewReader(&boundedReader{unzipped, limit})
	}
	return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), nil
}

type boundedReader struct {
	io.Reader
	left int64
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.left -= int64(n)
	if r.left < 0 {
		return n, ErrFeedTooLarge
	}
	return n, err
}

func startsWithTag(r *bufio.Reader) bool {
	head, _ := r.Peek(r.Size()) // a short body is no fault
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("<"))
}

func newXMLDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.Strict = false // a bare '&' in a URL is common
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil // the label could be read, so this is UTF-8 by now
		}
		return charset.NewReaderLabel(label, r)
	}
	return decoder
}

// feed is the state of one ScanFeed.
type feed struct {
	base      weburl.URL
	yield     func(Entry)
	count     int
	expansion int // see maxExpansion
}

func (f *feed) add(base weburl.URL, ref string, kind Kind, priority float64) error {
	u, _ := base.Resolve(ref) // an entry that is no http or https URL is passed over
	if u.IsZero() || strings.TrimSpace(ref) == "" {
		return nil
	}
	f.count++
	f.expansion += max(len(u.String())-len(ref)-usualBaseLength, 0)
	switch {
	case f.count > maxEntries:
		return ErrFeedTooLong
	case f.expansion > maxExpansion:
		return ErrExpandsTooFar
	}
	f.yield(Entry{u, kind, priority})
	return nil
}

func (f *feed) scanText(r io.Reader) error {
	lines, stray := bufio.NewScanner(r), false
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if !markup.HasPrefixFold(line, "http://") && !markup.HasPrefixFold(line, "https://") {
			stray = stray || len(line) > 0
		} else if err := f.add(f.base, string(line), KindPage, DefaultPriority); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read the sitemap: %w", err)
	}
	if stray && f.count == 0 {
		return ErrNotFeed
	}
	return nil
}
