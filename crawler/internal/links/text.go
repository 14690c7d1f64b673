package links

import (
	"bytes"
	"html"
	"iter"
	"strings"
	"unicode/utf8"

	"example.com/crawl/pipeline/markup"
)

const (
	// maxLabel is the length in bytes at which a link's text is cut.
	maxLabel = 100
	// labelWindow is how far after its tag a link's text is looked for.
	labelWindow = 4096
)

// TextRuns yields the text between the tags of the latest page, as written, without scripts and styles.
func (s *Scanner) TextRuns() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		z := markup.NewTokenizer(s.text)
		for {
			z.SkipAttributes()
			start := min(z.Position(), len(s.text))
			kind := z.Next()
			run := bytes.TrimSpace(s.text[start:z.Start])
			if len(run) > 0 && !yield(run) || kind == markup.EndOfDocument {
				return
			}
			if kind == markup.StartTag && markup.HoldsRawText(markup.Lower(s.text[z.Name.Start:z.Name.End])) {
				z.RawText()
			}
		}
	}
}

// TextLength returns how many bytes of text the latest page shows.
func (s *Scanner) TextLength() (length int) {
	for run := range s.TextRuns() {
		length += len(run)
	}
	return length
}

// Line returns the line, from 1, of a reference in the latest document. It is quickest in the document's order.
func (s *Scanner) Line(ref *Ref) int {
	at := &s.lineCount
	if ref.span.start >= at.offset {
		at.breaks += bytes.Count(s.text[at.offset:ref.span.start], []byte("\n"))
	} else {
		at.breaks -= bytes.Count(s.text[ref.span.start:at.offset], []byte("\n"))
	}
	at.offset = ref.span.start
	return at.breaks + 1
}

// Label returns the text of a link in the latest page. For a link without text, and for a picture, it is the first
// alt, title or aria-label. Long text is cut.
func (s *Scanner) Label(ref *Ref) string {
	if ref.place != inAttribute && ref.place != inAttribute|inSrcset {
		return ""
	}
	b := s.text[ref.tagStart:min(ref.span.end+labelWindow, len(s.text))]
	z := markup.NewTokenizer(b)
	z.Next()
	isLink := markup.EqualFold(b[z.Name.Start:z.Name.End], "a")
	description := describingAttribute(&z, b)
	text := s.label[:0]
	for isLink && len(text) < maxLabel {
		start := min(z.Position(), len(b))
		kind := z.Next()
		text = appendWords(text, b[start:z.Start])
		if kind == markup.EndOfDocument || markup.EqualFold(b[z.Name.Start:z.Name.End], "a") {
			break
		}
		if inner := describingAttribute(&z, b); description == nil {
			description = inner
		}
	}
	if len(text) == 0 {
		text = appendWords(text, description)
	}
	s.label = text
	return s.readable(bytes.TrimSpace(text))
}

// describingAttribute reads the current tag to its end, and returns its first alt, title or aria-label.
func describingAttribute(z *markup.Tokenizer, b []byte) (description []byte) {
	for z.NextAttribute() {
		at := &z.Attribute
		switch string(markup.Lower(b[at.Name.Start:at.Name.End])) {
		case "alt", "title", "aria-label":
			if description == nil && at.Value.End > at.Value.Start {
				description = b[at.Value.Start:at.Value.End]
			}
		}
	}
	return description
}

// appendWords appends text with each run of white space as one space, until the label is full.
func appendWords(label, text []byte) []byte {
	for _, c := range text {
		switch {
		case len(label) >= maxLabel:
			return label
		case !markup.In(markup.Spaces, c):
			label = append(label, c)
		case len(label) > 0 && label[len(label)-1] != ' ':
			label = append(label, ' ')
		}
	}
	return label
}

// readable decodes a piece of the document into UTF-8.
func (s *Scanner) readable(text []byte) string {
	if isPlain(text) {
		return string(text)
	}
	if !s.transcoded && !isASCII(text) {
		s.findEncoding()
		if s.encoding != nil {
			text, _ = s.encoding.NewDecoder().Bytes(text) // decoders replace bad input
		}
	}
	return strings.ToValidUTF8(html.UnescapeString(string(text)), string(utf8.RuneError))
}
