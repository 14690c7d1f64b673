package extract

import (
	"regexp"
	"slices"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// field is a checked Field.
type field struct {
	Field
	fieldContext
	place    keyPath
	key      []byte    // the name as JSON, with its colon
	selector *selector // from CSS or XPath
	path     *jsonPath
	regex    *regexp.Regexp
	download template // nil if there is none
	fields   []*field
}

// fieldContext is where a field stands.
type fieldContext struct {
	rule string
	// parents holds the names of the fields that this one is nested in, each with a dot after it.
	parents  string
	kind     itemKind
	inDetail bool
	size     *fieldsSize
}

// label names the field in messages.
func (f *field) label() string { return f.parents + f.Name }

// valueType returns Type, or the type that Download implies.
func (f Field) valueType() Type {
	if f.Type == "" && f.Download != "" {
		return URL
	}
	return f.Type
}

func compileFields(specs Fields, context fieldContext, parent keyPath) ([]*field, error) {
	var fields []*field
	names := map[string]bool{}
	for _, spec := range specs {
		path := parent.at("fields", spec.Name)
		if spec.Name == "" || names[spec.Name] {
			return nil, path.errorf("each field needs a name of its own")
		}
		names[spec.Name] = true
		f, err := compileField(spec, context, path)
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func compileField(spec Field, context fieldContext, path keyPath) (*field, error) {
	inJSON := context.kind != elementItems
	f := &field{Field: spec.resolved(inJSON), fieldContext: context, place: path}
	f.Type = f.valueType()
	f.key = append(rawjson.AppendString(nil, f.Name), ':')
	if err := f.check(); err != nil {
		return nil, err
	}
	if err := context.size.add(f.Field); err != nil {
		return nil, path.wrap(err)
	}
	if err := f.compileSelectors(); err != nil {
		return nil, err
	}
	context.parents = f.label() + "."
	switch {
	case !f.givesJSON(inJSON):
		context.kind = elementItems
	case context.kind == elementItems:
		context.kind = embeddedItems
	}
	var err error
	f.fields, err = compileFields(f.Fields, context, path)
	return f, err
}

func (f *field) compileSelectors() (err error) {
	if f.CSS != "" {
		f.selector, err = compileCSS(f.CSS)
		if err != nil {
			return f.place.at("css").wrap(err)
		}
	}
	if f.XPath != "" {
		f.selector, err = compileXPath(f.XPath)
		if err != nil {
			return f.place.at("xpath").wrap(err)
		}
	}
	if f.Path != "" {
		f.path, err = compileJSONPath(f.Path)
		if err != nil {
			return f.place.at("path").wrap(err)
		}
	}
	if f.Regex != "" {
		f.regex, err = regexp.Compile(f.Regex)
	}
	return f.place.at("regex").wrap(err)
}

// check refuses keys that do not go together, or that would do nothing where they stand.
func (f *field) check() error {
	selectsElement := f.CSS != "" || f.XPath != ""
	isMarkup := f.Type == HTML || f.Type == Table
	inJSON := f.kind != elementItems
	for _, c := range []struct {
		faulty       bool
		key, message string
	}{
		{!slices.Contains([]Type{"", Text, HTML, Number, URL, Table}, f.Type), "type",
			"it must be text, html, number, url or table"},
		{f.Decimal != "" && f.Decimal != "." && f.Decimal != ",", "decimal", `it must be "." or ","`},
		{f.Decimal != "" && f.Type != Number, "decimal", "it needs type: number"},
		{f.CSS != "" && f.XPath != "", "xpath", "a field has only one of css, xpath and jsonld"},
		{selectsElement && f.JSONLD != "", "jsonld", "a field has only one of css, xpath and jsonld"},
		{f.kind == answerItems && (selectsElement || f.JSONLD != ""), "",
			"other fields read this page as JSON, which has no elements: use a path"},
		{f.Attr != "" && !selectsElement && (inJSON || f.JSONLD != ""), "attr", "JSON has no attributes: use path"},
		{f.Attr != "" && endsInValue(f.XPath), "attr", "the XPath gives a value, which has no attributes"},
		{f.Attr != "" && isMarkup, "attr", "an attribute holds no elements, so its type cannot be html or table"},
		{isMarkup && f.givesJSON(inJSON), "type", "JSON holds no elements, so the type cannot be html or table"},
		{f.Type == Table && f.Regex != "", "regex", "a table is not one text"},
		{len(f.Fields) > 0 && (f.Attr != "" && f.Path == "" || f.Regex != "" || f.Type != ""), "",
			"a field with fields of its own has no attr, regex, type or download"},
		{f.Download != "" && f.Type != URL, "download", "it needs type: url"},
		{f.Download != "" && f.parents != "", "download", "it works in a rule's own fields, not in nested ones"},
	} {
		if c.faulty && c.key == "" {
			return f.place.errorf("%s", c.message)
		}
		if c.faulty {
			return f.place.at(c.key).errorf("%s", c.message)
		}
	}
	return nil
}

// compileSingle compiles a field that gives one plain value and has no name, such as a link or a cursor.
func compileSingle(spec Field, context fieldContext, path keyPath) (*field, error) {
	if spec.List || spec.Required || spec.Download != "" || len(spec.Fields) > 0 ||
		spec.Type == Table || spec.Type == HTML {
		return nil, path.errorf("this is one plain value: it has no list, required, download, fields or markup")
	}
	spec.Name = path[len(path)-1]
	return compileField(spec, context, path)
}
