package links

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"example.com/crawl/pipeline/markup"
)

// source is a document in a form whose syntax can be read as ASCII. Most are so
// as served, and their encoding is not looked up until a reference needs it.
type source struct {
	doc        Document
	isText     bool // it is CSS or a script, and so has no meta tags
	text       []byte
	transcoded bool              // text is doc.Body turned into UTF-8
	name       string            // of the encoding, once looked up
	encoding   encoding.Encoding // nil for UTF-8
}

func newSource(doc Document, isText bool) source {
	s := source{doc: doc, isText: isText, text: doc.Body}
	// Only UTF-16 and ISO-2022-JP use the bytes of ASCII for other characters.
	// The first has zero bytes in its markup and the second needs ESC.
	head := doc.Body[:min(len(doc.Body), 1024)]
	if bytes.IndexByte(head, 0) < 0 && bytes.IndexByte(doc.Body, 0x1B) < 0 {
		return s
	}
	s.findEncoding()
	if s.isUTF16() || s.name == "iso-2022-jp" {
		s.text, _ = s.encoding.NewDecoder().Bytes(doc.Body) // decoders replace bad input
		s.transcoded = true
	}
	return s
}

// findEncoding sets name and encoding, once.
func (s *source) findEncoding() {
	if s.name != "" {
		return
	}
	label, body := s.doc.Charset, s.doc.Body
	if s.isText && label == "" {
		label = "utf-8"
		if rest, ok := bytes.CutPrefix(body, []byte(`@charset "`)); ok && !markup.HasPrefixFold(rest, "utf-16") {
			label = string(rest[:markup.Find(rest, 0, '"')])
		}
	}
	s.name = markup.Encoding(body, label)
	if s.name != "utf-8" {
		s.encoding, _ = htmlindex.Get(s.name) // the name came from this index
	}
}

// encodingName returns the WHATWG name for a label of an encoding, or "".
func encodingName(label string) string {
	_, name := charset.Lookup(strings.Trim(label, `"'; `))
	return name
}

func (s *source) isUTF16() bool { return s.name == "utf-16le" || s.name == "utf-16be" }

// queryEncoding returns the encoding of a reference's query, nil for UTF-8.
func (s *source) queryEncoding(ref []byte) encoding.Encoding {
	if isASCII(ref) {
		return nil
	}
	s.findEncoding()
	if s.isUTF16() {
		return nil
	}
	return s.encoding
}

// value is a stretch of the document, decoded.
type value struct {
	text   []byte
	start  int     // where it stands in the document
	plain  bool    // it is ASCII and needed no decoding
	shifts []shift // one after each piece that decoding changed
}

// shift ties an index in a value's text to an offset in the document.
type shift struct{ index, offset int }

// offset returns where text[i] stands in the document.
func (v *value) offset(i int) int {
	if len(v.shifts) == 0 || i < v.shifts[0].index {
		return v.start + i
	}
	last := v.shifts[sort.Search(len(v.shifts), func(n int) bool { return v.shifts[n].index > i })-1]
	return last.offset + i - last.index
}

// decode sets v to a span in UTF-8, with its character references decoded if it
// is an attribute. It copies only when that changes something.
func (s *Scanner) decode(v *value, at span, isAttribute bool) {
	v.text, v.start = s.text[at.start:at.end:at.end], at.start
	v.plain = isPlain(v.text)
	if !v.plain {
		s.decodeEscapes(v, isAttribute)
	}
}

func (s *Scanner) decodeEscapes(v *value, isAttribute bool) {
	raw := v.text
	var decoder *encoding.Decoder
	if !s.transcoded && !isASCII(raw) {
		s.findEncoding()
		if s.encoding != nil {
			decoder = s.encoding.NewDecoder()
		}
	}
	if decoder == nil && (!isAttribute || bytes.IndexByte(raw, '&') < 0) {
		return
	}
	first, firstShift := len(s.decoded), len(s.shifts)
	for i := 0; i < len(raw); {
		piece, n := "", 0
		switch c := raw[i]; {
		case c == '&' && isAttribute:
			piece, n = characterReference(raw[i:])
		case c >= utf8.RuneSelf && decoder != nil:
			// No encoding uses punctuation below '@' within a character.
			n = markup.Until(raw, i, ^uint64(markup.Digits)) - i
			piece, _ = decoder.String(string(raw[i : i+n])) // decoders replace bad input
		}
		if n == 0 {
			end := i + 1
			if decoder == nil {
				end = markup.Find(raw, end, '&')
			}
			s.decoded, i = append(s.decoded, raw[i:end]...), end
			continue
		}
		i += n
		s.decoded = append(s.decoded, piece...)
		s.shifts = append(s.shifts, shift{len(s.decoded) - first, v.start + i})
	}
	v.text, v.shifts = s.decoded[first:len(s.decoded):len(s.decoded)], s.shifts[firstShift:]
}

// characterReference decodes the reference that b starts with and returns its
// length, or 0. In an attribute a name must match whole, and "&copy=1" is not a
// reference; the library decodes by the looser rules for text.
func characterReference(b []byte) (text string, n int) {
	if bytes.HasPrefix(b, []byte("&amp;")) {
		return "&", len("&amp;")
	}
	numeric := len(b) > 1 && b[1] == '#'
	switch {
	case markup.HasPrefixFold(b, "&#x"):
		n = markup.SkipFunc(b, len("&#x"), markup.IsHex)
	case numeric:
		n = markup.Skip(b, len("&#"), markup.Digits)
	default:
		n = markup.SkipFunc(b, 1, func(c byte) bool { return markup.IsLetter(c) || markup.In(markup.Digits, c) })
	}
	longest := 1 // in characters
	if n < len(b) && b[n] == ';' {
		n, longest = n+1, 2
	} else if n < len(b) && b[n] == '=' && !numeric {
		return "", 0
	}
	text = html.UnescapeString(string(b[:n]))
	if text == string(b[:n]) || utf8.RuneCountInString(text) > longest {
		return "", 0
	}
	return text, n
}

func isASCII(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c >= utf8.RuneSelf })
}

// isPlain reports whether b is ASCII without a '&', eight bytes at a time.
func isPlain(b []byte) bool {
	const ones = 0x0101010101010101
	var bits uint64
	for ; len(b) >= 8; b = b[8:] {
		// Among ASCII bytes, only a '&' becomes zero and so borrows.
		word := binary.LittleEndian.Uint64(b)
		bits |= word | ((word ^ '&'*ones) - ones)
	}
	for _, c := range b {
		bits |= uint64(c | ((c ^ '&') - 1))
	}
	return bits&(0x80*ones) == 0
}
