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
	t.text, t.rest, _ = bytes.Cut(t.rest, []byte("<"))
	if bytes.HasPrefix(t.rest, []byte("!--")) {
		_, t.rest, _ = bytes.Cut(t.rest, []byte("-->"))
		return true
	}
	t.rest, t.closing = bytes.CutPrefix(t.rest, []byte("/"))
	t.readName()
	if len(t.name) == 0 {
		return true
	}
	t.readAttributes()
	switch string(t.name) {
	case "script", "style", "title", "noscript", "textarea", "svg", "nav":
		if !t.closing && !bytes.HasSuffix(t.attributes, []byte("/")) {
			t.readContent()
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
	end := 0
	for end < len(t.rest) && t.rest[end] != '>' {
		if c := t.rest[end]; (c == '"' || c == '\'') && end > 0 && t.rest[end-1] == '=' {
			end += bytes.IndexByte(t.rest[end+1:], c) + 1
		}
		end++
	}
	t.attributes, t.rest = t.rest[:end], t.rest[min(end+1, len(t.rest)):]
}

func (t *tagScanner) readContent() {
	for end := 0; ; end += len("</") {
		i := bytes.Index(t.rest[end:], []byte("</"))
		if i < 0 {
			t.content, t.rest = t.rest, nil
			return
		}
		end += i
		after := t.rest[end+len("</"):]
		if len(after) >= len(t.name) && bytes.EqualFold(after[:len(t.name)], t.name) {
			t.content = t.rest[:end]
			_, t.rest, _ = bytes.Cut(after, []byte(">"))
			return
		}
	}
}

// attribute returns the value of the tag's attribute with a name in lower case, or nil.
func (t *tagScanner) attribute(name string) []byte {
	for rest := t.attributes; ; {
		before, after, found := bytes.Cut(rest, []byte("="))
		if !found || len(after) == 0 {
			return nil
		}
		var value []byte
		if quote := after[:1]; quote[0] == '"' || quote[0] == '\'' {
			value, rest, _ = bytes.Cut(after[1:], quote)
		} else {
			value, rest, _ = bytes.Cut(after, []byte(" "))
		}
		start := len(before) - len(name)
		if start >= 0 && bytes.EqualFold(before[start:], []byte(name)) && (start == 0 || before[start-1] <= ' ') {
			return value
		}
	}
}
