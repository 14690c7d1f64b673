package extract

import (
	"errors"
	"fmt"
	"strings"
)

// template is text with {field} in it. Literal text is at the even places, and names at the odd ones.
type template []string

// parseTemplate refuses a name for which known is false.
func parseTemplate(source string, known func(name string) bool) (template, error) {
	var t template
	for {
		literal, rest, opened := strings.Cut(source, "{")
		name, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.ContainsAny(literal+name, "{}") {
			return nil, errors.New("each { needs a field's name and a }")
		}
		t = append(t, literal)
		if !opened {
			break
		}
		if !known(name) {
			return nil, fmt.Errorf("the rule has no field named %q", name)
		}
		t, source = append(t, name), rest
	}
	if len(t) == 1 {
		return nil, errors.New("it has no {field}, so it would be the same for every item")
	}
	return t, nil
}

// expand puts a value in place of each name. The error names a field for which value gave "".
func (t template) expand(value func(name string) string) (string, error) {
	var text strings.Builder
	for i, part := range t {
		if i%2 == 0 {
			text.WriteString(part)
			continue
		}
		filled := value(part)
		if filled == "" {
			return "", fmt.Errorf("the item has no value for {%s}", part)
		}
		text.WriteString(filled)
	}
	return text.String(), nil
}
