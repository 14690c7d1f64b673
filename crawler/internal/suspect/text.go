package suspect

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

const (
	// sampleSize is how many of a page's words are kept to compare it with others.
	sampleSize = 32
	// volatileLength is the length from which a word with a digit is taken for a time, an address or a request's ID.
	volatileLength = 6
	// mostText bounds how much of a page is looked at.
	mostText = 1 << 20
)

// text stands for what a reader sees of an answer, less the words that differ from one
// request to the next: those that quote its URL, times and IDs.
type text struct {
	// digest is the same for the same words in the same order. It is 0 if the text is unknown.
	digest uint64
	// sample holds the lowest hashes of its distinct words, in order.
	sample []uint16
}

// page is what is read of an HTML answer.
type page struct {
	text
	words       int
	hasPassword bool
	// opening is how the text begins, in lower case.
	opening []byte
}

// openingLength is enough for the title and the whole text of a notice.
const openingLength = 600

func readPage(body []byte, requested weburl.URL) (p page) {
	body = body[:min(len(body), mostText)]
	quotes := quotesOf(requested)
	tokens := markup.NewTokenizer(body)
	for from := 0; ; from = tokens.Position() {
		kind := tokens.Next()
		end := tokens.Start
		if kind == markup.EndOfDocument {
			end = len(body)
		}
		p.addWords(body[min(from, end):end], quotes)
		if kind == markup.EndOfDocument {
			p.digest |= 1
			return p
		}
		if kind == markup.StartTag {
			p.readTag(&tokens, body, quotes)
		}
	}
}

func (p *page) readTag(tokens *markup.Tokenizer, body []byte, quotes [][]byte) {
	name := markup.Lower(body[tokens.Name.Start:tokens.Name.End])
	isInput := string(name) == "input"
	for tokens.NextAttribute() {
		key, value := tokens.Attribute.Name, tokens.Attribute.Value
		if isInput && markup.EqualFold(body[key.Start:key.End], "type") {
			p.hasPassword = p.hasPassword || markup.EqualFold(body[value.Start:value.End], "password")
		}
	}
	if markup.HoldsRawText(name) {
		raw := tokens.RawText()
		if string(name) == "title" {
			p.addWords(body[raw.Start:raw.End], quotes)
		}
	}
}

// quotesOf returns the forms in which a page may quote the path that was asked for.
func quotesOf(u weburl.URL) [][]byte {
	path := u.RequestURI()
	if path == "/" {
		return nil
	}
	if u.Path() != "/" {
		path = u.Path()
	}
	return [][]byte{[]byte(path), []byte(url.QueryEscape(path)), []byte(weburl.Unescape(path))}
}

func (p *page) addWords(run []byte, quotes [][]byte) {
	for at := markup.Skip(run, 0, markup.Spaces); at < len(run); at = markup.Skip(run, at, markup.Spaces) {
		start := at
		at = markup.Until(run, at, markup.Spaces)
		word := run[start:at]
		if isVolatile(word, quotes) {
			continue
		}
		hash := xxhash.Sum64(word)
		p.words, p.digest = p.words+1, p.digest*0x9e3779b97f4a7c15+hash
		p.addToSample(uint16(hash))
		if len(p.opening) < openingLength {
			p.opening = append(append(p.opening, markup.Lower(word)...), ' ')
		}
	}
}

func isVolatile(word []byte, quotes [][]byte) bool {
	var digit, slash bool
	for _, c := range word {
		digit = digit || '0' <= c && c <= '9'
		slash = slash || c == '/' || c == '%'
	}
	// Scripts without spaces have whole sentences for words, and those are no IDs.
	if digit && len(word) >= volatileLength && !slices.ContainsFunc(word, func(c byte) bool { return c >= 0x80 }) {
		return true
	}
	return slash && slices.ContainsFunc(quotes, func(quote []byte) bool { return bytes.Contains(word, quote) })
}

func (t *text) addToSample(hash uint16) {
	if len(t.sample) == sampleSize && hash >= t.sample[sampleSize-1] {
		return
	}
	if i, found := slices.BinarySearch(t.sample, hash); !found {
		t.sample = slices.Insert(t.sample[:min(len(t.sample), sampleSize-1)], i, hash)
	}
}

// overlap estimates how many of the words of t are in other, and how many of the words of either are in both.
func (t text) overlap(other text) (kept, shared float64) {
	// A full sample says nothing of the hashes above its last.
	limit := uint16(0xffff)
	for _, sample := range [][]uint16{t.sample, other.sample} {
		if len(sample) == sampleSize {
			limit = min(limit, sample[sampleSize-1])
		}
	}
	var mine, theirs, both float64
	for _, hash := range t.sample {
		if hash > limit {
			break
		}
		mine++
		if _, found := slices.BinarySearch(other.sample, hash); found {
			both++
		}
	}
	for _, hash := range other.sample {
		if hash <= limit {
			theirs++
		}
	}
	return both / max(mine, 1), both / max(mine+theirs-both, 1)
}

// textOfFile returns the text of an answer that is no page, given its SHA-256.
func textOfFile(sha256 string) text { return text{digest: xxhash.Sum64String(sha256) | 1} }

// String returns the stored form.
func (t text) String() string {
	stored := binary.LittleEndian.AppendUint64(nil, t.digest)
	for _, hash := range t.sample {
		stored = binary.LittleEndian.AppendUint16(stored, hash)
	}
	return base64.RawStdEncoding.EncodeToString(stored)
}

// parseText reads the stored form. Anything else is an unknown text.
func parseText(stored string) (t text) {
	data, _ := base64.RawStdEncoding.DecodeString(stored)
	if len(data) < 8 {
		return t
	}
	t.digest = binary.LittleEndian.Uint64(data)
	for rest := data[8:]; len(rest) >= 2; rest = rest[2:] {
		t.sample = append(t.sample, binary.LittleEndian.Uint16(rest))
	}
	return t
}

// mostlyLostIn reports whether under half of a page's words are in a later one.
func (t text) mostlyLostIn(later text) bool {
	kept, _ := t.overlap(later)
	return len(t.sample) > 0 && kept < 0.5
}
