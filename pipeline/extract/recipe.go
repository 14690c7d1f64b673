package extract

import (
	"fmt"
	"slices"
	"strings"
)

// Recipe writes out the settings that decide what the rule takes from a page. A page must be read again when it
// changes. Key, MinItems and the names of downloads are left out, since they apply to items that are already stored.
//
// Only the keys that are set are written, so a rule keeps its text when a later release adds keys.
func (r Rule) Recipe() string {
	var w recipeWriter
	w.setting("name", r.Name)
	w.setting("match", r.Match)
	w.setting("each", r.Each)
	w.setting("path", r.Path)
	w.setting("jsonld", r.JSONLD)
	inJSON := r.itemKind() != elementItems
	w.fields(r.Fields, inJSON)
	if r.Detail != nil {
		w.WriteString("detail{")
		w.setting("url", r.Detail.URL)
		w.field(r.Detail.Link, inJSON)
		w.fields(r.Detail.Fields, r.Detail.Fields.readJSON())
		w.WriteString("}")
	}
	return w.String()
}

// RowRecipe writes out the settings that decide which rows are made of the rule's stored items.
func (r Rule) RowRecipe() string {
	var w recipeWriter
	for _, name := range r.Key {
		w.setting("key", name)
	}
	fields := r.Fields
	if r.Detail != nil {
		fields = slices.Concat(fields, r.Detail.Fields)
	}
	for _, f := range fields {
		w.setting("download "+f.Name, f.Download)
	}
	return w.String()
}

// Recipe is [Rule.Recipe] for paging.
func (p Paging) Recipe() string {
	var w recipeWriter
	w.setting("match", p.Match)
	w.setting("set", p.Set)
	w.field(p.Next, false)
	return w.String()
}

type recipeWriter struct{ strings.Builder }

func (w *recipeWriter) setting(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "%s=%q;", key, value)
	}
}

func (w *recipeWriter) flag(key string, set bool) {
	if set {
		w.WriteString(key + ";")
	}
}

func (w *recipeWriter) fields(fields Fields, inJSON bool) {
	for _, f := range fields {
		w.field(f, inJSON)
	}
}

func (w *recipeWriter) field(f Field, inJSON bool) {
	f = f.resolved(inJSON)
	fmt.Fprintf(w, "%q{", f.Name)
	w.setting("css", f.CSS)
	w.setting("xpath", f.XPath)
	w.setting("jsonld", f.JSONLD)
	w.setting("path", f.Path)
	w.setting("attr", f.Attr)
	w.setting("regex", f.Regex)
	w.setting("type", string(f.valueType()))
	w.setting("decimal", f.Decimal)
	w.flag("list", f.List)
	w.flag("required", f.Required)
	w.fields(f.Fields, f.givesJSON(inJSON))
	w.WriteString("}")
}
