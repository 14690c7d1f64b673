package browser

import "example.com/crawl/pipeline/markup"

// tagScanner steps through the tags of a page. Every page of a crawl goes through it, so it skips menus and
// whatever is not shown.
type tagScanner struct {
	page   []byte
	tokens markup.Tokenizer

	// text is what stands between the previous tag and this one.
	text []byte
	// name is in lower case.
	name    []byte
	closing bool
}

// attributes holds the few attributes of a tag that the check for a shell looks at.
type attributes struct{ id, class, role, ariaBusy, scriptType, httpEquiv []byte }

func newTagScanner(page []byte) tagScanner {
	return tagScanner{page: page, tokens: markup.NewTokenizer(page)}
}

// next moves to the next tag, and returns false at the end. A comment, or the page's end, is a tag without a name.
func (t *tagScanner) next() bool {
	t.content()
	start := t.tokens.Position()
	if start >= len(t.page) {
		return false
	}
	kind := t.tokens.Next()
	t.text, t.name, t.closing = t.page[start:t.tokens.Start], nil, kind == markup.EndTag
	if kind == markup.StartTag || kind == markup.EndTag {
		t.name = markup.Lower(t.bytes(t.tokens.Name))
	}
	return true
}

// attributes reads the tag's attributes. Call it at most once for a tag, and before content.
func (t *tagScanner) attributes() (found attributes) {
	for t.tokens.NextAttribute() {
		value := t.bytes(t.tokens.Attribute.Value)
		switch string(markup.Lower(t.bytes(t.tokens.Attribute.Name))) {
		case "id":
			found.id = value
		case "class":
			found.class = value
		case "role":
			found.role = value
		case "aria-busy":
			found.ariaBusy = value
		case "type":
			found.scriptType = value
		case "http-equiv":
			found.httpEquiv = value
		}
	}
	return found
}

// content reads the rest of the tag. Of a <script>, a menu or an element that is not shown, it also reads and returns
// the content, and skips the end tag.
func (t *tagScanner) content() (content []byte) {
	t.tokens.SkipAttributes()
	switch string(t.name) {
	case "script", "style", "title", "noscript", "textarea", "svg", "nav":
		if !t.closing && !t.tokens.SelfClosing && !t.tokens.CutShort {
			content = t.bytes(t.tokens.RawText())
			t.tokens.Next()
			t.closing = true
		}
	}
	return content
}

func (t *tagScanner) is(name string) bool { return string(t.name) == name }

func (t *tagScanner) bytes(span markup.Span) []byte { return t.page[span.Start:span.End] }
