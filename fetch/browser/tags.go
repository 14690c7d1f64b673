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
	// attributes holds the tag's attributes, until the next tag.
	attributes []markup.Attribute
	// content is what a <script>, a menu or an element that is not shown holds. Its end tag is skipped with it.
	content []byte
}

func newTagScanner(page []byte) *tagScanner {
	return &tagScanner{page: page, tokens: markup.NewTokenizer(page), attributes: make([]markup.Attribute, 0, 4)}
}

// next moves to the next tag, and returns false at the end. A comment, or the page's end, is a tag without a name.
func (t *tagScanner) next() bool {
	start := t.tokens.Position()
	if start >= len(t.page) {
		return false
	}
	kind := t.tokens.Next()
	t.text = t.page[start:t.tokens.Start]
	t.name, t.content, t.attributes = nil, nil, t.attributes[:0]
	t.closing = kind == markup.EndTag
	if kind != markup.StartTag && kind != markup.EndTag {
		return true
	}
	t.name = markup.Lower(t.bytes(t.tokens.Name))
	for t.tokens.NextAttribute() {
		t.attributes = append(t.attributes, t.tokens.Attribute)
	}
	switch string(t.name) {
	case "script", "style", "title", "noscript", "textarea", "svg", "nav":
		if !t.closing && !t.tokens.SelfClosing && !t.tokens.CutShort {
			t.content = t.bytes(t.tokens.RawText())
			t.tokens.Next() // the end tag
		}
	}
	return true
}

func (t *tagScanner) is(name string) bool { return string(t.name) == name }

func (t *tagScanner) bytes(span markup.Span) []byte { return t.page[span.Start:span.End] }

// attribute returns the value of the tag's attribute with a name, which is in lower case, or nil.
func (t *tagScanner) attribute(name string) []byte {
	for i := range t.attributes {
		if markup.EqualFold(t.bytes(t.attributes[i].Name), name) {
			return t.bytes(t.attributes[i].Value)
		}
	}
	return nil
}
