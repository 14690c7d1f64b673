package configs

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/crawl/pipeline/extract"
)

// This file reads and writes the values whose keys the user chooses: a rule's fields, a login's, and a request's body.

// ExtractRule says how to turn pages into items of one kind.
type ExtractRule = extract.Rule

// ExtractField says where one value of an item comes from.
type ExtractField = extract.Field

// Paging says how one page of a list leads to the next.
type Paging = extract.Paging

// mapping reads n into v if v is of such a type, and reports whether it was.
func (d *decoder) mapping(n *yaml.Node, v reflect.Value, key string) (bool, error) {
	switch target := v.Addr().Interface().(type) {
	case *extract.Fields:
		return true, d.fields(n, target, key)
	case *extract.Field:
		if n.Kind == yaml.ScalarNode && !isNull(n) {
			*target = extract.Field{Selector: n.Value}
			return true, nil
		}
	case *LoginFields:
		return true, d.loginFields(n, target, key)
	case *Form:
		return true, d.form(n, target, key)
	case *JSON:
		var text bytes.Buffer
		err := d.json(n, &text, key)
		*target = JSON(text.String())
		return true, err
	}
	return false, nil
}

// fields reads a mapping from name to field, in order.
func (d *decoder) fields(n *yaml.Node, fields *extract.Fields, path string) error {
	return d.entries(n, path, func(name, value *yaml.Node, key string) error {
		if isNull(value) {
			return d.fail(name, key, errors.New("has no selector; put one that starts with # in quotes"))
		}
		var field extract.Field
		err := d.value(value, reflect.ValueOf(&field).Elem(), key, "")
		field.Name = name.Value
		*fields = append(*fields, field)
		return err
	})
}

func (d *decoder) loginFields(n *yaml.Node, fields *LoginFields, path string) error {
	*fields = nil
	return d.entries(n, path, func(name, value *yaml.Node, key string) error {
		if value.Kind != yaml.ScalarNode || isNull(value) {
			return d.fail(name, key, errors.New("expected one value; put it in quotes"))
		}
		field, err := newLoginField(name.Value, value.Value)
		if d.skipWithheld(err, key, value) {
			return nil
		}
		if err != nil {
			return d.fail(name, key, err)
		}
		*fields = append(*fields, field)
		return nil
	})
}

func (d *decoder) form(n *yaml.Node, form *Form, path string) error {
	var encoded []string
	err := d.entries(n, path, func(name, value *yaml.Node, key string) error {
		values := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			values = value.Content
		}
		for _, written := range values {
			one, err := d.count(written, key)
			if err != nil {
				return err
			}
			if one.Kind != yaml.ScalarNode {
				return d.fail(name, key, errors.New("a form's value is text, or a list of texts"))
			}
			text := one.Value
			if isNull(one) {
				text = ""
			}
			encoded = append(encoded, url.QueryEscape(name.Value)+"="+url.QueryEscape(text))
		}
		return nil
	})
	*form = Form(strings.Join(encoded, "&"))
	return err
}

// json writes n as JSON, with its keys in order and its numbers as they are written.
func (d *decoder) json(n *yaml.Node, out *bytes.Buffer, path string) error {
	n, err := d.count(n, path)
	if err != nil {
		return err
	}
	start := out.Len()
	separate := func() {
		if out.Len() > start+1 {
			out.WriteByte(',')
		}
	}
	switch {
	case n.Kind == yaml.MappingNode:
		out.WriteByte('{')
		err = d.entries(n, path, func(name, value *yaml.Node, key string) error {
			separate()
			writeJSONString(out, name.Value)
			out.WriteByte(':')
			return d.json(value, out, key)
		})
		out.WriteByte('}')
	case n.Kind == yaml.SequenceNode:
		out.WriteByte('[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			separate()
			err = d.json(n.Content[i], out, path+"[]")
		}
		out.WriteByte(']')
	case isNull(n):
		out.WriteString("null")
	case n.Tag == "!!bool":
		out.WriteString(strings.ToLower(n.Value))
	case n.Style == 0 && n.Value != "" && json.Valid([]byte(n.Value)): // a number: 007 and 0x1F are not
		out.WriteString(n.Value)
	default:
		writeJSONString(out, n.Value)
	}
	return err
}

func writeJSONString(out *bytes.Buffer, text string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	out.Truncate(out.Len() - len("\n"))
}

// encodeMapping is the inverse of decoder.mapping. It returns nil for a value of another type.
func encodeMapping(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch value := v.Interface().(type) {
	case extract.Fields:
		for _, field := range value {
			n.Content = append(n.Content, stringNode(field.Name), encode(reflect.ValueOf(field), true))
		}
	case extract.Field:
		if value.Selector == "" {
			return nil
		}
		return stringNode(value.Selector)
	case LoginFields:
		for _, field := range value {
			n.Content = append(n.Content, stringNode(field.Name), stringNode(field.Value.String()))
		}
	case Form:
		return formNode(value)
	case JSON:
		decoder := json.NewDecoder(strings.NewReader(string(value)))
		decoder.UseNumber()
		return jsonNode(decoder)
	default:
		return nil
	}
	return n
}

func formNode(form Form) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	lists := map[string]*yaml.Node{}
	for pair := range strings.SplitSeq(string(form), "&") {
		decoded, _ := url.ParseQuery(pair) // a malformed pair is left out
		for name, values := range decoded {
			if lists[name] == nil {
				lists[name] = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
				n.Content = append(n.Content, stringNode(name), lists[name])
			}
			lists[name].Content = append(lists[name].Content, stringNode(values[0]))
		}
	}
	return n
}

// jsonNode reads one value.
func jsonNode(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token() // nil at a fault, which Validate reports
	switch token := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for at := int64(-1); decoder.More() && decoder.InputOffset() > at; {
			at = decoder.InputOffset()
			n.Content = append(n.Content, jsonNode(decoder))
		}
		_, _ = decoder.Token() // the closing bracket
		return n
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: token}
	}
	text, _ := json.Marshal(token) // a number, a boolean or null
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

// upgradeStored mends a profile that was stored with state version 1, which had no paginate key. It wrote a bare path
// in a JSON-LD rule as css, which now means CSS.
func (p *Profile) upgradeStored() {
	if _, current := p.sources["paginate"]; current {
		return
	}
	var mend func(extract.Fields)
	mend = func(fields extract.Fields) {
		for i := range fields {
			fields[i].Path, fields[i].CSS = fields[i].Path+fields[i].CSS, ""
			mend(fields[i].Fields)
		}
	}
	for _, rule := range p.Extract {
		if rule.JSONLD != "" {
			mend(rule.Fields)
		}
	}
}
