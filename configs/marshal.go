package configs

import (
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Marshal returns the merged profile as YAML that extends only its built-in
// and holds no secret. [Parse] reads it unless a secret was withheld, and
// [ParseStored] always.
func (p *Profile) Marshal() ([]byte, error) {
	merged := *p
	merged.Extends = string(p.Kind)
	if err := merged.moveSeedLogins(); err != nil {
		return nil, err
	}
	return yaml.Dump(encode(reflect.ValueOf(merged), false), yaml.WithV4Defaults(), yaml.WithLineWidth(-1))
}

// encode is the inverse of decoder.value. In a list, where nothing is
// inherited, zero fields are left out.
func encode(v reflect.Value, inList bool) *yaml.Node {
	v = reflect.Indirect(v)
	if n := encodeMapping(v); n != nil {
		return n
	}
	switch {
	case isSection(v.Type()):
		n := &yaml.Node{Kind: yaml.MappingNode}
		for name, field := range keys(v.Type()) {
			if value := v.FieldByIndex(field.Index); !inList || !value.IsZero() {
				n.Content = append(n.Content, stringNode(name), encode(value, inList))
			}
		}
		return n
	case v.Kind() == reflect.Slice:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			n.Content = append(n.Content, encode(v.Index(i), true))
		}
		return n
	}
	text := scalarText(v)
	if _, err := strconv.ParseFloat(text, 64); v.Kind() == reflect.Bool || v.Kind() != reflect.String && err == nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	}
	return stringNode(text)
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
