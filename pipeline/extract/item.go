package extract

import (
	"bytes"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// source is what a field is read from: one node, or else a JSON value.
type source struct {
	dom  *goquery.Selection
	json rawjson.Value
	// linked is set for JSON-LD.
	linked bool
}

// readRule makes the rule's items.
func (r *reading) readRule(rule *rule) {
	context := fieldContext{rule: rule.Name}
	add := func(from source) bool {
		r.addItem(rule, from)
		return r.running() && (!r.firstItemOnly || len(r.found.Items) == 0)
	}
	switch {
	case rule.JSONLD != "":
		for _, object := range r.linkedObjects(rule.JSONLD, context) {
			if !add(source{json: object, linked: true}) {
				return
			}
		}
	case rule.each != nil && rule.path != nil:
		r.onHTML(rule.each, func(e *colly.HTMLElement) {
			for _, value := range r.jsonInside(e.DOM, "", context, "path") {
				r.selectJSON(rule.path, source{json: value}, true, add)
			}
		})
	case rule.each != nil:
		r.onHTML(rule.each, func(e *colly.HTMLElement) { add(source{dom: e.DOM}) })
	case rule.path != nil:
		r.selectJSON(rule.path, r.whole(), true, add)
	default:
		add(r.whole())
	}
}

// addItem writes one item, unless it has no value at all or lacks a required one.
func (r *reading) addItem(rule *rule, from source) {
	out, outcome := r.appendFields(append(r.buffer[:0], r.itemStart...), rule.fields, from)
	r.buffer = out
	if outcome.lacks != nil {
		r.addProblem(outcome.lacks.fieldContext, outcome.lacks.label(), "", ErrRequired)
		return
	}
	if rule.detail != nil {
		if link, ok := r.detailLink(rule, from, out); ok {
			r.details.add(link)
			out = appendDetailLink(out, link)
			outcome.hasValue = true
		}
	}
	if outcome.hasValue {
		r.keep(rule.Name, out)
	}
}

// keep adds a copy of an item to what was found.
func (r *reading) keep(name string, item []byte) {
	r.found.Items = append(r.found.Items, Item{Rule: name, JSON: bytes.Clone(item)})
	r.itemBytes += len(item)
}

// fieldsOutcome is what came of reading the fields of one item.
type fieldsOutcome struct {
	hasValue bool
	lacks    *field // a required field that has no value
}

// appendFields writes an object's members and its closing brace.
func (r *reading) appendFields(out []byte, fields []*field, from source) (_ []byte, outcome fieldsOutcome) {
	for _, f := range fields {
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		if r.firstItemOnly && outcome.hasValue && !f.Required { // only whether there is an item matters
			out = append(append(out, f.key...), "null"...)
			continue
		}
		var found bool
		out, found = r.appendField(append(out, f.key...), f, from)
		outcome.hasValue = outcome.hasValue || found
		if f.Required && outcome.lacks == nil && (!found || isEmpty(out)) {
			outcome.lacks = f
		}
	}
	return append(out, '}'), outcome
}

// isEmpty reports whether the member that out ends with is null or the empty string.
func isEmpty(out []byte) bool {
	return bytes.HasSuffix(out, []byte(":null")) || bytes.HasSuffix(out, []byte(`":""`))
}

// appendField writes the field's value, and reports whether it has one.
func (r *reading) appendField(out []byte, f *field, from source) ([]byte, bool) {
	w := valueWriter{reading: r, field: f, out: out}
	if f.List {
		w.out = append(w.out, '[')
	}
	r.eachMatch(f, from, w.write)
	switch {
	case f.List:
		w.out = append(w.out, ']')
	case w.count == 0:
		w.out = append(w.out, "null"...)
	}
	return w.out, w.count > 0
}
