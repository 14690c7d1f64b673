package configs

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Aliases let a small file stand for an endless one; these bounds refuse it.
const (
	maxValues = 1_000_000
	maxPath   = 1000
	// maxText is the length of the longest single value.
	maxText = 64 << 10
)

// decoder lays one source of settings, a file or a flag, over a profile. It
// walks the YAML tree itself so as to know the line of every key.
type decoder struct {
	profile *Profile
	file    string        // names the source in errors
	dir     string        // where relative paths start
	chain   []fs.FileInfo // this file and those that extend it
	builtin Kind          // set while reading a built-in profile

	stored   bool // leave out withheld secrets instead of refusing them
	withheld []string
	values   int
}

func (d *decoder) fail(n *yaml.Node, key string, err error) *Error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		fault = &Error{Err: err}
	}
	fault.File, fault.Line, fault.Key = d.file, n.Line, key
	return fault
}

func (d *decoder) decodeProfile(root *yaml.Node) error {
	if d.profile.sources == nil {
		d.profile.sources = map[string]source{}
	}
	return d.section(root, reflect.ValueOf(d.profile).Elem(), "")
}

// count adds n to the size of the profile, in which long keys and texts weigh more. If n is an alias, it returns the
// node that n stands for.
func (d *decoder) count(n *yaml.Node, key string) (*yaml.Node, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	d.values += 1 + (len(key)+len(n.Value))/32
	switch {
	case d.values > maxValues || len(key) > maxPath:
		return n, d.fail(n, "", errors.New("the profile has too many values, or its aliases nest or repeat too much"))
	case len(n.Value) > maxText:
		return n, d.fail(n, key, fmt.Errorf("the value is longer than %s", Bytes(maxText)))
	}
	return n, nil
}

// value reads n into v, whose key path is key and whose field has the tag.
func (d *decoder) value(n *yaml.Node, v reflect.Value, key string, tag reflect.StructTag) error {
	n, err := d.count(n, key)
	if err != nil {
		return err
	}
	handled, err := d.mapping(n, v, key)
	if handled {
		return err
	}
	switch {
	case isSection(v.Type()):
		return d.section(n, v, key)
	case v.Kind() == reflect.Slice:
		return d.list(n, v, key, tag)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(n, v.Elem(), key, tag)
	case n.Kind == yaml.SequenceNode && v.Type() == reflect.TypeFor[ImageFormat]():
		return d.imageFormats(n, v, key)
	case n.Kind != yaml.ScalarNode:
		return d.fail(n, key, errors.New(`expected one value; put it in quotes if it starts with { or [ or holds ": "`))
	case isNull(n):
		return d.fail(n, key, errors.New("has no value; put one that starts with # in quotes"))
	}
	if err := setScalar(v, d.resolvePath(strings.TrimSpace(n.Value), tag)); err != nil {
		return d.fail(n, key, err)
	}
	return nil
}

// resolvePath makes a path start from the profile's folder. A seed is a path only
// if it is there: it may be a URL without its scheme.
func (d *decoder) resolvePath(text string, tag reflect.StructTag) string {
	switch tag.Get("path") {
	case "file":
		return resolve(d.dir, text)
	case "seed":
		if _, err := os.Stat(resolve(d.dir, text)); err == nil {
			return resolve(d.dir, text)
		}
	}
	return text
}

// section sets the fields of the struct v that n names, and keeps the rest.
func (d *decoder) section(n *yaml.Node, v reflect.Value, path string) error {
	return d.entries(n, path, func(name, value *yaml.Node, key string) error {
		field, ok := fieldOf(v.Type(), name.Value)
		switch {
		case strings.ContainsRune(name.Value, noBreakSpace):
			return d.fail(name, key, errors.New(noBreakHint))
		case !ok:
			return d.fail(name, key, &Error{Err: errors.New("unknown key"), Suggestion: nearestKey(name.Value, v.Type())})
		}
		// YAML reads `follow: #next` as no value and a comment.
		if comment := name.LineComment + value.LineComment; isNull(value) && len(comment) > 1 && comment[1] != ' ' {
			return d.fail(name, key, errors.New("put a value that starts with # in quotes"))
		}
		err := d.value(value, v.FieldByIndex(field.Index), key, field.Tag)
		if d.skipWithheld(err, key, value) {
			return nil
		}
		return err
	})
}

// entries calls visit for each key of the mapping n, and notes where it stands.
func (d *decoder) entries(n *yaml.Node, path string, visit func(name, value *yaml.Node, key string) error) error {
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return d.fail(n, path, errors.New(`expected keys and values, each written "key: value"`))
	}
	lines := map[string]int{}
	for name, value := range pairs(n) {
		key := join(path, name.Value)
		if first, repeated := lines[name.Value]; repeated {
			return d.fail(name, key, fmt.Errorf("already set on line %d", first))
		}
		lines[name.Value] = name.Line
		d.profile.sources[key] = source{d.file, name.Line}
		if err := visit(name, value, key); err != nil {
			return err
		}
	}
	return nil
}

// list replaces the slice v. One value stands for a list of one.
func (d *decoder) list(n *yaml.Node, v reflect.Value, path string, tag reflect.StructTag) error {
	v.SetZero()
	for _, item := range items(n, v.Type().Elem(), tag.Get("split")) {
		key := fmt.Sprintf("%s[%d]", path, v.Len())
		d.profile.sources[key] = source{d.file, item.Line}
		element := reflect.New(v.Type().Elem()).Elem()
		err := d.value(item, element, key, tag)
		if d.skipWithheld(err, path, item) {
			continue
		}
		if err != nil {
			return err
		}
		v.Set(reflect.Append(v, element))
	}
	return nil
}

// skipWithheld reports whether err is only a stored profile's withheld secret.
func (d *decoder) skipWithheld(err error, key string, n *yaml.Node) bool {
	if !d.stored || !errors.Is(err, errWithheld) {
		return false
	}
	d.withheld = append(d.withheld, key+": "+n.Value)
	return true
}

// items returns the nodes of a list's elements. If separator is not empty, it
// divides text into several.
func items(n *yaml.Node, element reflect.Type, separator string) []*yaml.Node {
	written := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		written = n.Content
	}
	var out []*yaml.Node
	for _, item := range written {
		switch {
		case item == n && isNull(n):
		case item.Kind == yaml.MappingNode && element == reflect.TypeFor[Header]():
			// Without quotes, YAML reads `Name: value` as a mapping.
			for name, value := range pairs(item) {
				out = append(out, &yaml.Node{Kind: value.Kind, Line: name.Line, Value: name.Value + ": " + value.Value})
			}
		case item.Kind == yaml.ScalarNode && separator != "":
			for part := range strings.SplitSeq(item.Value, separator) {
				if !meansNone(part) {
					out = append(out, &yaml.Node{Kind: yaml.ScalarNode, Line: item.Line, Value: part})
				}
			}
		default:
			out = append(out, item)
		}
	}
	return out
}

// pairs yields the keys and values of a mapping, then those that it merges in
// with << and does not set itself.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		taken, queued := map[string]*yaml.Node{}, map[*yaml.Node]bool{n: true}
		for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
			mapping := queue[0]
			for i := 0; i+1 < len(mapping.Content); i += 2 {
				key, value := mapping.Content[i], mapping.Content[i+1]
				if value.Kind == yaml.AliasNode {
					value = value.Alias
				}
				if key.Value == "<<" && value.Kind == yaml.MappingNode {
					if !queued[value] {
						queue, queued[value] = append(queue, value), true
					}
					continue
				}
				if owner, ok := taken[key.Value]; ok && owner != mapping {
					continue
				}
				taken[key.Value] = mapping
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
