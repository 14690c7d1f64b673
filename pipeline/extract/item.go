package extract

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"example.com/crawl/pipeline/extract/internal/number"
)

// source is what a field is read from: a node, or else a JSON-LD value.
type source struct {
	dom  *goquery.Selection
	json json.RawMessage
}

// addItem writes one item, unless none of its fields is there.
func (r *reading) addItem(rule *rule, from source) {
	out := append(make([]byte, 0, 256), `{"`+PageURLKey+`":`...)
	out = append(appendString(out, r.page.URL.String()), ',')
	out, found := r.appendFields(out, rule.fields, from)
	if found {
		r.items = append(r.items, Item{Rule: rule.name, JSON: out})
		r.itemBytes += len(out)
	}
}

// appendFields writes an object's members and its closing brace, and reports whether any field was there.
func (r *reading) appendFields(out []byte, fields []*field, from source) (_ []byte, found bool) {
	for _, f := range fields {
		var there bool
		out, there = r.appendField(append(out, f.key...), f, from)
		out, found = append(out, ','), found || there
	}
	out[len(out)-1] = '}'
	return out, found
}

func (r *reading) appendField(out []byte, f *field, from source) (_ []byte, found bool) {
	if f.List {
		out = append(out, '[')
	}
	for _, match := range f.matches(from) {
		start := len(out)
		if found {
			out = append(out, ',')
		}
		var there bool
		if out, there = r.appendValue(out, f, match); !there {
			out = out[:start]
		} else if found = true; !f.List {
			return out, true
		}
		if r.stopped(len(out)) != nil {
			break
		}
	}
	if f.List {
		return append(out, ']'), found
	}
	return append(out, "null"...), false
}

func (f *field) matches(from source) []source {
	switch {
	case from.dom == nil:
		return descend(from.json, f.path)
	case f.selector == nil:
		return []source{from}
	}
	var matches []source
	for _, match := range f.selector.find(from.dom).EachIter() {
		matches = append(matches, source{dom: match})
	}
	return matches
}

// appendValue writes the value of one match, and reports whether it has one.
func (r *reading) appendValue(out []byte, f *field, match source) ([]byte, bool) {
	if f.fields != nil {
		return r.appendFields(append(out, '{'), f.fields, match)
	}
	var text string
	ok, exact := true, false // exact: the text is a number that a machine wrote
	switch {
	case match.dom != nil:
		text, ok = f.read(match.dom.Get(0))
		exact = match.dom.Get(0).Type == html.RawNode
	case json.Unmarshal(match.json, &text) == nil:
	case f.Type == "" && f.regex == nil:
		compact := bytes.NewBuffer(out)
		err := json.Compact(compact, match.json)
		return compact.Bytes(), err == nil
	default:
		text = string(match.json)
		exact = !strings.ContainsAny(text[:1], "{tf")
	}
	if ok && f.regex != nil {
		groups := f.regex.FindStringSubmatch(text)
		if ok, exact = groups != nil, false; ok {
			text = groups[min(1, len(groups)-1)]
		}
	}
	switch {
	case !ok || (strings.TrimSpace(text) == "" && (f.Type == Number || f.Type == URL)):
		return out, false
	case f.Type == URL:
		return appendString(out, r.page.Absolute(text)), true
	case f.Type != Number:
		return appendString(out, text), true
	case exact && json.Valid([]byte(text)):
		return append(out, text...), true
	}
	value, err := number.Parse(text, f.Decimal)
	if err != nil {
		r.addProblem(f.rule, f.label, text, err)
		value = "null"
	}
	return append(out, value...), true
}

// read returns the text, attribute or markup that the field asks of n.
func (f *field) read(n *html.Node) (string, bool) {
	switch {
	case f.Attr != "":
		value, ok := attribute(n, f.Attr)
		return strings.TrimSpace(value), ok
	case f.Type == HTML:
		var markup strings.Builder
		for child := range n.ChildNodes() {
			if html.Render(&markup, child) != nil {
				return "", false
			}
		}
		return strings.TrimSpace(markup.String()), true
	case f.Type == URL && f.regex == nil:
		for _, key := range [...]string{"href", "src"} {
			if ref, ok := attribute(n, key); ok {
				return ref, true
			}
		}
		if n.Data == "a" && n.Type == html.ElementNode {
			return "", false
		}
	}
	if content, ok := attribute(n, "content"); ok && n.Data == "meta" {
		return strings.TrimSpace(content), true
	}
	return visibleText(n, f.Type == Number), true
}

func (r *reading) addProblem(rule, field, value string, err error) {
	if !slices.ContainsFunc(r.problems, func(p Problem) bool { return p.Rule == rule && p.Field == field }) {
		value = strings.Clone(strings.ToValidUTF8(value[:min(len(value), 80)], ""))
		r.problems = append(r.problems, Problem{Rule: rule, Field: field, Value: value, Err: err})
	}
}

// appendString writes s as a JSON string, leaving <, > and & readable.
func appendString(out []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
		return append(append(append(out, '"'), s...), '"')
	}
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return buffer.Bytes()[:buffer.Len()-len("\n")]
}
