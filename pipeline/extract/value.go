package extract

import (
	"cmp"
	"encoding/json"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/extract/internal/number"
	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// valueWriter turns the matches of one field into its JSON values.
type valueWriter struct {
	reading *reading
	field   *field
	out     []byte
	count   int // of the values written
}

// write adds the values of one match, and reports whether the field wants more.
func (w *valueWriter) write(match source) bool {
	switch f := w.field; {
	case f.fields != nil:
		w.writeNested(match)
	case match.dom == nil:
		w.writeJSON(match)
	case f.Type == Table:
		if table := readTable(match.dom); table != nil {
			w.out = append(w.next(), table...)
		}
	default:
		n := match.dom.Get(0)
		if text, ok := f.read(n); ok {
			w.writeText(text, n.Type == html.RawNode)
		}
	}
	return w.wantsMore()
}

func (w *valueWriter) wantsMore() bool {
	return (w.field.List || w.count == 0) && w.reading.hasRoomFor(len(w.out))
}

// next counts one more value, and returns the buffer to append it to.
func (w *valueWriter) next() []byte {
	w.count++
	if w.count > 1 {
		return append(w.out, ',')
	}
	return w.out
}

func (w *valueWriter) writeNested(match source) {
	out, outcome := w.reading.appendFields(append(w.next(), '{'), w.field.fields, match)
	if outcome.hasValue && outcome.lacks == nil {
		w.out = out
	} else {
		w.count--
	}
}

func (w *valueWriter) writeJSON(match source) {
	f, v := w.field, match.json
	var rewrite func(string) string
	if match.linked {
		rewrite = decodeReferences
	}
	if v.IsObject() && (f.Type == URL || match.linked && f.path != nil && hasType(v, "ImageObject")) {
		v = urlOf(v)
	}
	isString := v.Raw[0] == '"'
	switch {
	case f.Type == "" && f.regex == nil:
		w.out = rawjson.Append(w.next(), v, rewrite)
	case isString && match.linked:
		w.writeText(decodeReferences(v.Str), false)
	case isString:
		w.writeText(v.Str, false)
	case f.Type == URL && f.regex == nil, f.Type == Number && f.regex == nil && !isJSONNumber(v.Raw):
		w.writeUnreadable(v.Raw, ErrWrongKind)
	default:
		w.writeText(string(rawjson.Append(nil, v, rewrite)), true)
	}
}

func isJSONNumber(text string) bool {
	return strings.IndexAny(text, "-0123456789") == 0 && json.Valid([]byte(text))
}

// writeText applies the field's regex and type. If fromMachine is set, a number in the text is in JSON's form.
func (w *valueWriter) writeText(text string, fromMachine bool) {
	if w.field.regex == nil {
		w.writeTyped(text, fromMachine)
		return
	}
	matches := 1
	if w.field.List {
		matches = maxRegexMatches + 1
	}
	found := w.field.regex.FindAllStringSubmatch(text, matches)
	if len(found) > maxRegexMatches {
		w.reading.stop(ErrTooManyItems)
		return
	}
	for _, groups := range found {
		// With alternatives, the group that took part may not be the first.
		w.writeTyped(cmp.Or(groups[min(1, len(groups)-1):]...), false)
	}
}

// maxRegexMatches bounds the matches in one text, each of which takes far more memory than its characters.
const maxRegexMatches = 1_000_000

func (w *valueWriter) writeTyped(text string, fromMachine bool) {
	switch f := w.field; {
	case f.Type != Number && f.Type != URL:
		w.out = rawjson.AppendString(w.next(), text)
	case strings.TrimSpace(text) == "":
	case f.Type == URL:
		w.out = rawjson.AppendString(w.next(), w.reading.page.Absolute(text))
	case fromMachine && isJSONNumber(text):
		w.out = append(w.next(), text...)
	default:
		value, err := number.Parse(text, f.Decimal)
		if err != nil {
			w.writeUnreadable(text, err)
			return
		}
		w.out = append(w.next(), value...)
	}
}

func (w *valueWriter) writeUnreadable(text string, cause error) {
	w.reading.addProblem(w.field.fieldContext, w.field.label(), text, cause)
	w.out = append(w.next(), "null"...)
}

// read returns the text, attribute or markup that the field asks of n.
func (f *field) read(n *html.Node) (string, bool) {
	wantsLink := f.Type == URL && f.regex == nil
	switch {
	case wantsLink && n.DataAtom == atom.Img && (f.Attr == "" || f.Attr == "src"):
		return shownSource(n), true
	case f.Attr != "":
		value, ok := attribute(n, f.Attr)
		return strings.TrimSpace(value), ok
	case f.Type == HTML:
		return innerHTML(n)
	case wantsLink:
		if ref, ok := linkOf(n); ok || n.DataAtom == atom.A {
			return ref, ok
		}
	}
	if n.DataAtom == atom.Meta {
		if content, ok := attribute(n, "content"); ok {
			return strings.TrimSpace(content), true
		}
	}
	return visibleText(n, f.Type == Number), true
}

// linkOf returns an element's href or src.
func linkOf(n *html.Node) (string, bool) {
	if ref, ok := attribute(n, "href"); ok {
		return ref, true
	}
	return attribute(n, "src")
}

func innerHTML(n *html.Node) (string, bool) {
	_, isXML := xmlName(n)
	var markup strings.Builder
	for child := range n.ChildNodes() {
		if isXML && child.Type == html.TextNode { // a feed holds its HTML as text
			markup.WriteString(child.Data)
		} else if html.Render(&markup, child) != nil {
			return "", false
		}
	}
	return strings.TrimSpace(markup.String()), true
}
