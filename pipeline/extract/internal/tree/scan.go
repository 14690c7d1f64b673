package tree

import (
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

// scanner turns the tokenizer's positions into the strings and attributes of nodes.
type scanner struct {
	markup.Tokenizer
	memory *Memory
	src    string
	bytes  []byte           // src again, for the tokenizer
	attrs  []html.Attribute // a slab, whose spare capacity takes the next tag's attributes
}

// tag is a start tag.
type tag struct {
	name  string
	atom  atom.Atom
	attrs []html.Attribute
}

// maxAttrs bounds a tag's attributes, since finding a repeated one is quadratic.
const maxAttrs = 64

func newScanner(src string, memory *Memory) scanner {
	bytes := unsafe.Slice(unsafe.StringData(src), len(src)) // the tokenizer only reads
	return scanner{Tokenizer: markup.NewTokenizer(bytes), src: src, bytes: bytes, memory: memory}
}

// remaining returns the number of bytes that have not been read.
func (s *scanner) remaining() int { return len(s.src) - s.Position() }

// nextToken moves to the next token, and returns the text before it as written.
func (s *scanner) nextToken() (string, markup.TokenKind) {
	start := s.Position()
	kind := s.Next()
	return s.src[start:s.Start], kind
}

// lowered returns a name in lower case. It shares the source's memory if it can.
func (s *scanner) lowered(name markup.Span) string {
	written := s.bytes[name.Start:name.End]
	if lower := markup.Lower(written); &lower[0] != &written[0] {
		return string(lower)
	}
	return s.src[name.Start:name.End]
}

// tagAtom returns the atom of the current tag's name.
func (s *scanner) tagAtom() atom.Atom {
	return atom.Lookup(markup.Lower(s.bytes[s.Name.Start:s.Name.End]))
}

// startTag reads the current start tag into t. It reports false if the tag is cut short, repeats an attribute or has
// too many.
func (s *scanner) startTag(t *tag) bool {
	t.atom = s.tagAtom()
	t.name = t.atom.String()
	if t.atom == 0 {
		t.name = s.lowered(s.Name)
	}
	if cap(s.attrs) < maxAttrs {
		s.attrs = s.memory.newAttributes(maxAttrs + s.remaining()/64)
	}
	attrs, escaped := s.attrs, false
	for s.NextAttribute() {
		key, value := s.lowered(s.Attribute.Name), s.src[s.Attribute.Value.Start:s.Attribute.Value.End]
		if len(attrs) == maxAttrs {
			return false
		}
		for i := range attrs {
			if attrs[i].Key == key {
				return false
			}
		}
		escaped = escaped || strings.IndexByte(value, '&') >= 0
		attrs = attrs[:len(attrs)+1]
		attrs[len(attrs)-1].Key, attrs[len(attrs)-1].Val = key, value
	}
	if n := len(attrs); escaped && !unescapeAmpersands(attrs) {
		// Attributes have rules of their own for references that lack a semicolon.
		z := html.NewTokenizer(strings.NewReader(s.src[s.Start:s.Position()]))
		z.Next()
		t.attrs = z.Token().Attr
	} else if n > 0 {
		t.attrs, s.attrs = attrs[:n:n], attrs[n:]
	}
	return !s.CutShort
}

// unescapeAmpersands decodes attributes whose only reference is the usual one, and reports whether that was all.
func unescapeAmpersands(attrs []html.Attribute) bool {
	for i, a := range attrs {
		if strings.Count(a.Val, "&") != strings.Count(a.Val, "&amp;") {
			return false
		}
		attrs[i].Val = strings.ReplaceAll(a.Val, "&amp;", "&")
	}
	return true
}

// rawText reads the content of an element that holds no markup. It reports whether an end tag follows.
func (s *scanner) rawText() (string, bool) {
	text := s.RawText()
	return s.src[text.Start:text.End], s.Next() == markup.EndTag && !s.CutShort
}

// skipSubtree reads past the end tag of the element just opened. It reports false unless all tags between nest well.
func (s *scanner) skipSubtree(name string) bool {
	for open := []string{name}; len(open) > 0; {
		switch s.Next() {
		case markup.StartTag:
			s.SkipAttributes()
			if !s.SelfClosing {
				open = append(open, s.lowered(s.Name))
			}
		case markup.EndTag:
			if s.lowered(s.Name) != open[len(open)-1] {
				return false
			}
			open = open[:len(open)-1]
		case markup.Comment:
		default:
			return false
		}
		if s.CutShort || len(open) > maxDepth {
			return false
		}
	}
	return true
}
