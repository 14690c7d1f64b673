package browser

import "bytes"

// tagScanner steps through the tags of a page without allocating. Every page of a crawl goes through it, so it
// reads attributes only when asked, and skips what is not shown.
type tagScanner struct {
	rest []byte

	// text is what stands between the previous tag and this one.
	text []byte
	// name is in lower case, and is valid until the next tag.
	name       []byte
	closing    bool
	attributes []byte
	// content is what a <script>, a menu or an element that is not shown holds. Its end tag is skipped with it.
	content []byte

	nameBuffer [24]byte
}

// next moves to the next tag, and returns false at the end. A comment, or the page's end, is a tag without a name.
func (t *tagScanner) next() bool {
	if len(t.rest) == 0 {
		return false
	}
	t.name, t.attributes, t.content = nil, nil, nil
	start := bytes.IndexByte(t.rest, '<')
	if start < 0 {
		t.text, t.rest = t.rest, nil
		return true
	}
	t.text, t.rest = t.rest[:start], t.rest[start+1:]
	if bytes.HasPrefix(t.rest, []byte("!--")) {
		_, t.rest, _ = bytes.Cut(t.rest, []byte("-->"))
		return true
	}
	t.rest, t.closing = bytes.CutPrefix(t.rest, []byte("/"))
	spelling := t.rest
	t.readName()
	if len(t.name) == 0 {
		return true
	}
	t.readAttributes()
	switch string(t.name) {
	case "script", "style", "title", "noscript", "textarea", "svg", "nav":
		if !t.closing && !bytes.HasSuffix(t.attributes, []byte("/")) {
			t.readContent(spelling[:len(t.name)])
		}
	}
	return true
}

func (t *tagScanner) is(name string) bool { return string(t.name) == name }

func (t *tagScanner) readName() {
	t.name = t.nameBuffer[:0]
	for _, c := range t.rest {
		if c <= ' ' || c == '>' || c == '/' || len(t.name) == len(t.nameBuffer) {
			break
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		t.name = append(t.name, c)
	}
	t.rest = t.rest[len(t.name):]
}

// readAttributes reads up to the first > that is not in a quoted value.
func (t *tagScanner) readAttributes() {
	end := max(bytes.IndexByte(t.rest, '>'), 0)
	if end > 0 && t.rest[end-1] != '"' || bytes.Count(t.rest[:end], []byte(`"`))%2 == 1 {
		end = 0 // unless the tag plainly ends there, read it byte by byte
	}
	for end < len(t.rest) && t.rest[end] != '>' {
		if c := t.rest[end]; (c == '"' || c == '\'') && end > 0 && t.rest[end-1] == '=' {
			end += bytes.IndexByte(t.rest[end+1:], c) + 1
		}
		end++
	}
	t.attributes, t.rest = t.rest[:end], t.rest[min(end+1, len(t.rest)):]
}

// readContent reads up to the end tag, which it expects to be spelled as the start tag was.
func (t *tagScanner) readContent(spelling []byte) {
	var buffer [16]byte
	endTag := append(append(buffer[:0], "</"...), spelling...)
	t.content, t.rest, _ = bytes.Cut(t.rest, endTag)
	t.rest = t.rest[bytes.IndexByte(t.rest, '>')+1:]
}

// attribute returns the value of the tag's attribute with a name, or nil.
func (t *tagScanner) attribute(wanted string) []byte {
	for name, value := range t.eachAttribute {
		if bytes.EqualFold(name, []byte(wanted)) {
			return value
		}
	}
	return nil
}

// eachAttribute yields the attributes that have a value.
func (t *tagScanner) eachAttribute(yield func(name, value []byte) bool) {
	for rest := t.attributes; ; {
		equals := bytes.IndexByte(rest, '=')
		if equals < 0 || equals == len(rest)-1 {
			return
		}
		start := equals
		for start > 0 && rest[start-1] > ' ' {
			start--
		}
		name, terminator := rest[start:equals], byte(' ')
		rest = rest[equals+1:]
		if rest[0] == '"' || rest[0] == '\'' {
			terminator, rest = rest[0], rest[1:]
		}
		end := bytes.IndexByte(rest, terminator)
		if end < 0 {
			end = len(rest)
		}
		if !yield(name, rest[:end]) {
			return
		}
		rest = rest[min(end+1, len(rest)):]
	}
}
