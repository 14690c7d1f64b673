package markup

import "bytes"

// Span is a range of bytes in a document.
type Span struct{ Start, End int }

// TokenKind is what [Tokenizer.Next] found.
type TokenKind uint8

// The kinds of token. Text is not a token: it is what lies between two.
const (
	EndOfDocument TokenKind = iota
	StartTag
	EndTag
	Comment
	// Declaration is a doctype, a CDATA section, or anything else that starts with "<!", "<?" or "</" and is no tag.
	Declaration
)

// Attribute is one attribute of a tag. It is written from Name.Start to End.
type Attribute struct {
	Name Span
	// Value leaves out the quotes. Character references in it are not decoded.
	Value Span
	End   int
}

// Tokenizer splits a document into tags by the rules of the HTML standard. It gives positions and copies nothing,
// so the document may be in any encoding that writes its markup in ASCII.
type Tokenizer struct {
	// InForeign tells the tokenizer that an SVG or MathML element is open, where CDATA sections exist.
	InForeign bool
	// SkipEndTags lets Next pass over end tags, which is faster.
	SkipEndTags bool

	// Start is where the current token begins.
	Start int
	// Name is the name of the current tag, as written.
	Name Span
	// Attribute is what NextAttribute found.
	Attribute Attribute
	// SelfClosing is set when the current tag has been read to its end, and ends in "/>".
	SelfClosing bool
	// CutShort is set once the document has ended inside a tag. Such a tag does not count.
	CutShort bool

	src   []byte
	pos   int
	inTag bool // the current tag's ">" has not been reached
}

// NewTokenizer returns a tokenizer at the start of src.
func NewTokenizer(src []byte) Tokenizer { return Tokenizer{src: src} }

// Position returns the index of the first byte that has not been read.
func (z *Tokenizer) Position() int { return z.pos }

// Next moves to the next token. Of a start tag it reads only the name; other tokens are read whole.
func (z *Tokenizer) Next() TokenKind {
	if z.inTag {
		z.SkipAttributes()
	}
	b := z.src
	for i := z.pos; ; {
		if i < len(b) && b[i] != '<' {
			i = Find(b, i, '<')
		}
		if i+1 >= len(b) {
			z.Start, z.pos = len(b), len(b)
			return EndOfDocument
		}
		kind, name := StartTag, i+len("<")
		switch c := b[name]; {
		case IsLetter(c):
		case c == '/' && name+1 < len(b) && IsLetter(b[name+1]):
			kind, name = EndTag, name+1
		case c == '!' || c == '?' || c == '/':
			z.Start = i
			return z.readDeclaration()
		default:
			i++
			continue
		}
		end := Until(b, name+1, endsTagName)
		closed := end < len(b) && b[end] == '>'
		if closed && kind == EndTag && z.SkipEndTags {
			i = end + 1
			continue
		}
		z.Start, z.Name, z.SelfClosing = i, Span{name, end}, false
		z.pos, z.inTag = end, !closed
		if closed {
			z.pos++
		} else if kind == EndTag {
			z.SkipAttributes()
		}
		return kind
	}
}

func (z *Tokenizer) readDeclaration() TokenKind {
	rest := z.src[z.Start:]
	switch {
	case bytes.HasPrefix(rest, []byte("<!--")):
		z.pos = commentEnd(z.src, z.Start+len("<!--"))
		return Comment
	case z.InForeign && bytes.HasPrefix(rest, []byte("<![CDATA[")):
		z.pos = After(z.src, z.Start, "]]>")
	default:
		z.pos = After(z.src, z.Start, ">")
	}
	return Declaration
}

// NextAttribute moves to the next attribute of the current start tag. It reports false at the end of the tag.
func (z *Tokenizer) NextAttribute() bool { return z.inTag && z.readAttribute() }

// SkipAttributes moves to the end of the current tag.
func (z *Tokenizer) SkipAttributes() {
	for z.inTag {
		z.readAttribute()
	}
}

func (z *Tokenizer) readAttribute() bool {
	b := z.src
	start := Skip(b, z.pos, Spaces|1<<'/') // past the end after a quote that never closed
	if start >= len(b) {
		z.pos, z.inTag, z.CutShort = len(b), false, true
		return false
	}
	if b[start] == '>' {
		z.SelfClosing = start > z.pos && b[start-1] == '/'
		z.pos, z.inTag = start+1, false
		return false
	}
	a := &z.Attribute
	const class = `class="` // by far the most common attribute
	if rest := b[start:]; len(rest) > len(class) && string(rest[:len(class)]) == class {
		a.Name = Span{start, start + len("class")}
		a.Value = Span{start + len(class), Find(b, start+len(class), '"')}
		a.End, z.pos = a.Value.End+1, a.Value.End+1
		return true
	}
	a.Name = Span{start, Until(b, start+1, endsAttributeName)}
	equals := Skip(b, a.Name.End, Spaces)
	if equals == len(b) || b[equals] != '=' {
		a.Value = Span{a.Name.End, a.Name.End}
		a.End, z.pos = a.Name.End, a.Name.End
		return true
	}
	value := Skip(b, equals+1, Spaces)
	if value < len(b) && (b[value] == '"' || b[value] == '\'') {
		a.Value = Span{value + 1, Find(b, value+1, b[value])}
		a.End, z.pos = a.Value.End+1, a.Value.End+1
		return true
	}
	a.Value = Span{value, Until(b, value, endsBareValue)}
	a.End, z.pos = a.Value.End, a.Value.End
	return true
}

// HoldsRawText reports whether the content of an HTML element is text, in which "<" starts no tag.
// The name is in lower case. Scripts are taken not to run, so <noscript> holds elements.
func HoldsRawText(name []byte) bool {
	switch string(name) {
	case "script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes", "plaintext":
		return true
	}
	return false
}

// RawText reads the content of the current start tag's element as text, up to its end tag or the document's end.
func (z *Tokenizer) RawText() Span {
	z.SkipAttributes()
	start, name := z.pos, z.src[z.Name.Start:z.Name.End]
	switch {
	case EqualFold(name, "script"):
		z.pos = scriptEnd(z.src, start)
	case EqualFold(name, "plaintext"):
		z.pos = len(z.src)
	default:
		z.pos = rawTextEnd(z.src, start, string(Lower(name)))
	}
	return Span{start, z.pos}
}

// commentEnd returns the index after the comment whose text begins at start.
func commentEnd(b []byte, start int) int {
	for i := Find(b, start, '>'); i < len(b); i = Find(b, i+1, '>') {
		// The opening dashes may also close it, as in "<!-->".
		if string(b[i-2:i]) == "--" || bytes.HasSuffix(b[start:i], []byte("--!")) {
			return i + 1
		}
	}
	return len(b)
}

// startsWithTag reports whether b starts with opening, which is "<" or "</", and then the whole of name.
func startsWithTag(b []byte, opening, name string) bool {
	end := len(opening) + len(name)
	return len(b) > end && HasPrefixFold(b, opening) && HasPrefixFold(b[len(opening):], name) && In(endsTagName, b[end])
}

// rawTextEnd returns the index of the end tag with this name, or len(b).
func rawTextEnd(b []byte, start int, name string) int {
	opening := "</" + name
	i := FindTag(b, start, opening)
	for i < len(b) && !startsWithTag(b[i:], "</", name) {
		i = FindTag(b, i+1, opening)
	}
	return i
}

// scriptEnd is rawTextEnd for a script. There, a "<script>" after "<!--" takes the next closing tag for itself.
func scriptEnd(b []byte, start int) int {
	inComment, nested := false, false
	i := Find(b, start, '<')
	for i < len(b) {
		switch {
		case startsWithTag(b[i:], "</", "script"):
			if !nested {
				return i
			}
			nested = false
		case bytes.HasPrefix(b[i:], []byte("<!--")):
			inComment = true
		case inComment && startsWithTag(b[i:], "<", "script"):
			nested = true
		}
		next := Find(b, i+1, '<')
		if inComment && bytes.Contains(b[i:next], []byte("-->")) {
			inComment, nested = false, false
		}
		i = next
	}
	return i
}
