package configs

import (
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"example.com/crawl/pipeline/extract"
)

var update = flag.Bool("update", false, "rewrite the generated files")

// TestGenerated keeps the schema and the key reference true to the Profile
// type and its comments. They are made here, not at run time, because comments
// exist only in the source.
func TestGenerated(t *testing.T) {
	schema := reflectSchema(t)
	schemaJSON, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"schema.json":             string(schemaJSON) + "\n",
		"../docs/profile-keys.md": keyReference(t, schema),
	} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(path) // A missing file shows as a difference.
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("%s is stale; run make docs:\n%s", path, diff)
		}
	}
}

func reflectSchema(t *testing.T) *jsonschema.Schema {
	var comments jsonschema.Reflector
	if err := comments.AddGoComments("example.com/crawl/configs", "."); err != nil {
		t.Fatal(err)
	}
	// The path of a package is made by joining the two.
	if err := comments.AddGoComments("example.com/crawl/configs", "../pipeline/extract"); err != nil {
		t.Fatal(err)
	}
	reflector := jsonschema.Reflector{
		Anonymous: true, ExpandedStruct: true, FieldNameTag: "yaml", RequiredFromJSONSchemaTags: true,
		Mapper: writtenSchema,
		Namer: func(t reflect.Type) string {
			// Two types are named Rule.
			return map[reflect.Type]string{reflect.TypeFor[Rule](): "URLRule", reflect.TypeFor[ExtractRule](): "ExtractRule"}[t]
		},
		LookupComment: func(owner reflect.Type, field string) string {
			text := strings.Join(strings.Fields(comments.CommentMap[owner.PkgPath()+"."+owner.Name()+"."+field]), " ")
			for _, opening := range []string{field + " is ", field + " are ", field + " "} {
				if rest, ok := strings.CutPrefix(text, opening); ok {
					return strings.ToUpper(rest[:1]) + rest[1:]
				}
			}
			return text
		},
	}
	schema := reflector.Reflect(Profile{})
	addField(schema, reflector.Reflect(ExtractField{}))
	schema.Title = "crawl profile"
	addRanges(schema, schema, reflect.TypeFor[Profile]())
	schema.Definitions["URLRule"].Required = []string{"match"}
	return schema
}

// addField defines an extract rule's field, which may be written as a bare selector.
func addField(root, longhand *jsonschema.Schema) {
	longhand.Version, longhand.Definitions = "", nil
	longhand.Properties.Value("decimal").Enum = []any{".", ","}
	root.Definitions["Field"] = &jsonschema.Schema{OneOf: []*jsonschema.Schema{
		{Type: "string", Description: "A selector whose text is the value."}, longhand,
	}}
}

// writtenSchema describes the types that are not written as Go has them.
func writtenSchema(t reflect.Type) *jsonschema.Schema {
	switch value := reflect.Zero(t).Interface().(type) {
	case ImageFormat:
		one := &jsonschema.Schema{Type: "string", Pattern: "^((" + strings.Join(spellings(value), "|") + "),? *)+$"}
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{one, {Type: "array", Items: one}}}
	case choice:
		schema := &jsonschema.Schema{Type: "string"}
		for _, name := range spellings(value) {
			schema.Enum = append(schema.Enum, name)
		}
		return schema
	case time.Duration, Bytes, Depth, Tolerance, Size:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number", Minimum: "0"}}}
	case JSON:
		return &jsonschema.Schema{Comments: "any value"}
	case Form, LoginFields:
		return &jsonschema.Schema{Type: "object"}
	case extract.Fields:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Ref: "#/$defs/Field"}}
	case encoding.TextMarshaler:
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

// addRanges copies the bounds of numbers from their tags, and lets one value
// stand for a list.
func addRanges(root, schema *jsonschema.Schema, t reflect.Type) {
	for name, field := range keys(t) {
		property := schema.Properties.Value(name)
		switch inner := innerType(field.Type); {
		case isSection(inner) && inner.PkgPath() == t.PkgPath() && name != "fields":
			addRanges(root, definition(root, property), inner)
		case property.Type == "integer":
			property.Minimum, property.Maximum = json.Number(field.Tag.Get("min")), json.Number(field.Tag.Get("max"))
		case property.Type == "array" && !isSection(inner):
			property.AnyOf = []*jsonschema.Schema{{Type: "array", Items: property.Items}, property.Items}
			property.Type, property.Items = "", nil
		}
	}
}

func innerType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// definition returns the schema of the section that a property holds or lists.
func definition(root, property *jsonschema.Schema) *jsonschema.Schema {
	if property.Items != nil {
		property = property.Items
	}
	return root.Definitions[strings.TrimPrefix(property.Ref, "#/$defs/")]
}

func keyReference(t *testing.T, root *jsonschema.Schema) string {
	var profiles []*Profile
	for _, kind := range Kinds() {
		profiles = append(profiles, mustBuiltin(t, kind))
	}
	var doc strings.Builder
	var table func(title, path string, schema *jsonschema.Schema, section reflect.Type)
	table = func(title, path string, schema *jsonschema.Schema, section reflect.Type) {
		// A section with a shorthand lists its keys in the last alternative.
		if alternatives := slices.Concat(schema.AnyOf, schema.OneOf); len(alternatives) > 0 {
			schema = alternatives[len(alternatives)-1]
		}
		var rows string
		var below []func()
		for name, field := range keys(section) {
			key, property, inner := join(path, name), schema.Properties.Value(name), innerType(field.Type)
			isField := inner == reflect.TypeFor[ExtractField]()
			if isSection(inner) && !isField && name != "fields" {
				if field.Type.Kind() == reflect.Slice {
					key += "[]"
				}
				below = append(below, func() {
					table("`"+key+"`\n\n"+property.Description, key, definition(root, property), inner)
				})
				continue
			}
			if name == "fields" && isField {
				property = &jsonschema.Schema{
					Description: "Maps each value's name to a selector, or to the keys of `extract[].fields.NAME`.",
				}
				if path == "extract[]" {
					below = append(below, func() { table("`"+key+".NAME`", key+".NAME", root.Definitions["Field"], inner) })
				}
			}
			rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, typeName(field.Type), builtinValues(profiles, key),
				property.Description)
		}
		fmt.Fprintf(&doc, "\n## %s\n", title)
		if rows != "" {
			doc.WriteString("\n| Key | Type | Built in | Meaning |\n|---|---|---|---|\n" + strings.ReplaceAll(rows, "; * is",
				"; `*` is"))
		}
		for _, write := range below {
			write()
		}
	}
	doc.WriteString("# Profile keys\n\n<!-- Generated by `make docs` from the Profile type in configs/. -->\n\n" +
		"[Profiles](profiles.md) explains how files and values are written. \"Built in\" gives the value in " +
		"`site`, then in\n" +
		"each built-in profile that differs.\n")
	table("Top level", "", root, reflect.TypeFor[Profile]())
	return doc.String()
}

func typeName(t reflect.Type) string {
	switch value := reflect.Zero(innerType(t)).Interface().(type) {
	case ExtractField, LoginField, Form, JSON:
		if t == reflect.TypeFor[ExtractField]() {
			return "selector or field"
		}
		return "mapping"
	case choice:
		return "`" + strings.Join(spellings(value), "`, `") + "`"
	case time.Duration:
		return "duration"
	case Bytes:
		return "bytes"
	case Tolerance:
		return "N or N%"
	case int, int64, float64, Depth:
		return "number"
	case bool:
		return "boolean"
	}
	if t.Kind() == reflect.Slice {
		return "list"
	}
	return "text"
}

func builtinValues(profiles []*Profile, key string) string {
	if key == "extends" {
		return ""
	}
	var parts []string
	for i, p := range profiles {
		value := "`" + strings.ReplaceAll(p.Get(key), ",", "`, `") + "`"
		switch {
		case i == 0 && p.Get(key) != "":
			parts = append(parts, value)
		case p.Get(key) != profiles[0].Get(key):
			parts = append(parts, string(p.Kind)+": "+strings.Replace(value, "``", "empty", 1))
		}
	}
	return strings.Join(parts, "; ")
}
