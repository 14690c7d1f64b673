// Package rawjson reads JSON where it stands in its text. Numbers keep every digit, members keep their order, and a
// large answer takes no more memory than its bytes.
package rawjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Value is a JSON value. Its Raw field is its text.
type Value = gjson.Result

// MaxDepth bounds nesting. A search at every depth reads a value once for each level above it.
const MaxDepth = 128

// Why a text gives no value.
var (
	ErrSyntax  = errors.New("it is not JSON")
	ErrTooDeep = fmt.Errorf("its JSON nests more than %d deep", MaxDepth)
)

// Parse checks that text is one JSON value, and returns it.
func Parse(text string) (Value, error) {
	text = strings.TrimSpace(text)
	if _, depth := measure(text); depth > MaxDepth {
		return Value{}, ErrTooDeep
	}
	if !gjson.Valid(text) {
		// The standard decoder says what is wrong.
		return Value{}, fmt.Errorf("%w: %w", ErrSyntax, json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	return gjson.Parse(text), nil
}

// Prefix returns the object or array that text starts with, without what follows it.
func Prefix(text string) string {
	text = strings.TrimSpace(text)
	length, _ := measure(text)
	return text[:length]
}

// measure returns the length of the first object or array in text, and how deep it nests.
func measure(text string) (length, deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(text), deepest
}

// InScript returns the objects and arrays that a script assigns or passes on, as in `window.STATE = {…};`.
// A text that is JSON as a whole gives that one value.
func InScript(text string) ([]Value, error) {
	whole, err := Parse(text)
	if err == nil {
		return []Value{whole}, nil
	}
	var values []Value
	// Each failure may read to the end of the script, so there is a bound on them.
	for failures := 0; failures < 64; {
		operator := strings.IndexAny(text, "=(")
		if operator < 0 {
			break
		}
		text = strings.TrimLeft(text[operator+1:], " \t\r\n")
		if !strings.HasPrefix(text, `{`) && !strings.HasPrefix(text, "[") {
			continue
		}
		value, err := Parse(Prefix(text))
		if err != nil {
			failures++
			continue
		}
		values, text = append(values, value), text[len(value.Raw):]
	}
	if values == nil {
		return nil, err
	}
	return values, nil
}

// IsNull reports whether v is null or absent.
func IsNull(v Value) bool { return v.Type == gjson.Null }

// Member returns the value of an object's member. It is null if there is none.
func Member(object Value, name string) (member Value) {
	if object.IsObject() {
		object.ForEach(func(key, value Value) bool {
			if key.Str != name {
				return true
			}
			member = value
			return false
		})
	}
	return member
}

// Children calls yield for each element of an array or member of an object, until yield returns false.
// It reports whether it reached the end.
func Children(parent Value, yield func(Value) bool) (finished bool) {
	finished = true
	if parent.Type == gjson.JSON {
		parent.ForEach(func(_, child Value) bool {
			finished = yield(child)
			return finished
		})
	}
	return finished
}

// Elements is [Children] for an array. Any other value is yielded itself.
func Elements(v Value, yield func(Value) bool) bool {
	if v.IsArray() {
		return Children(v, yield)
	}
	return yield(v)
}

// AppendString writes s as a JSON string, leaving <, > and & readable.
func AppendString(out []byte, s string) []byte {
	out = append(out, '"')
	s = strings.ToValidUTF8(s, "\uFFFD")
	copied := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, s[copied:i]...)
		copied = i + 1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, s[copied:]...), '"')
}

// Append writes v on one line. If rewrite is not nil, it gives the text of each string value.
func Append(out []byte, v Value, rewrite func(string) string) []byte {
	switch {
	case v.Type == gjson.String && rewrite != nil:
		return AppendString(out, rewrite(v.Str))
	case v.Type == gjson.String:
		return AppendString(out, v.Str)
	case v.Type == gjson.Null:
		return append(out, "null"...)
	case v.Type != gjson.JSON:
		return append(out, v.Raw...)
	}
	out = append(out, v.Raw[0])
	start := len(out)
	v.ForEach(func(key, child Value) bool {
		if len(out) > start {
			out = append(out, ',')
		}
		if v.IsObject() {
			out = append(AppendString(out, key.Str), ':')
		}
		out = Append(out, child, rewrite)
		return true
	})
	return append(out, v.Raw[len(v.Raw)-1])
}

// Trusted returns the value in a text that is known to be JSON, with no space round it.
func Trusted(text string) Value { return gjson.Parse(text) }
