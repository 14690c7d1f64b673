package extract

import "strings"

// Rule says how to turn pages into items of one kind.
type Rule struct {
	// Name names the rule and its file in items/: letters, digits, - and _.
	Name string `yaml:"name" jsonschema:"required"`
	// Match limits the rule to the pages whose URL fits this pattern.
	Match string `yaml:"match"`
	// Each selects what becomes one item each, in CSS, XPath or JSONPath. By default a page is one item.
	Each string `yaml:"each"`
	// Path makes the items from the JSON inside the elements that each selects.
	Path string `yaml:"path" json:",omitzero"`
	// JSONLD makes an item of each JSON-LD object of this @type, at any depth, or of each top-level one for *.
	JSONLD string `yaml:"jsonld"`
	// Fields are the item's values. A rule over JSON that has none keeps each object whole, under data.
	Fields Fields `yaml:"fields"`
	// Detail adds fields to each item from the page that the item links to.
	Detail *Detail `yaml:"detail" json:",omitzero"`
	// Key names the fields that identify an item. Of the items that agree in them, the first is kept.
	Key []string `yaml:"key" json:",omitzero"`
	// MinItems is the fewest items that the job may find. With fewer, the exit code is 3 and the previous file
	// stays. Default 1.
	MinItems *int `yaml:"min_items" jsonschema:"minimum=0"`
}

// Minimum returns MinItems or its default.
func (r Rule) Minimum() int {
	if r.MinItems == nil {
		return 1
	}
	return *r.MinItems
}

// Detail says where an item's other page is, and what to take from it.
type Detail struct {
	// Link selects the link inside the item. By default it is the item's own element, or the first link in it.
	Link Field `yaml:"link"`
	// URL builds the link from the item's fields instead, as in /api/items/{id}.
	URL string `yaml:"url"`
	// Fields are the values to take from that page.
	Fields Fields `yaml:"fields"`
}

// Paging says how one page of a list leads to the next.
type Paging struct {
	// Match limits the rule to the pages whose URL fits this pattern.
	Match string `yaml:"match"`
	// Next selects the next page's URL or, with set, its cursor. Paging ends when it is empty, false or repeated.
	Next Field `yaml:"next" jsonschema:"required"`
	// Set names the place for the cursor: keys joined with dots in a JSON body, a field of a form body, or else
	// a query parameter.
	Set string `yaml:"set"`
}

// Type is what a field's text is turned into.
type Type string

// The types of a field.
const (
	Text   Type = "text"   // the text, with runs of white space made one space
	HTML   Type = "html"   // the markup inside the element
	Number Type = "number" // the number in the text, such as a price
	URL    Type = "url"    // an absolute URL
	Table  Type = "table"  // an object from label to value
)

// Field says where one value of an item comes from. With no selector it reads the item itself.
type Field struct {
	// Name is the field's key in the item, and in YAML its key under "fields".
	Name string `yaml:"-"`
	// Selector is what YAML gives as a bare string. It is JSONPath or XPath if it starts like one. Otherwise it is
	// keys joined with dots where the item is JSON, and CSS elsewhere.
	Selector string `yaml:"-" json:",omitzero"`
	// CSS selects inside the item's element, or in the whole page if the item is JSON.
	CSS string `yaml:"css"`
	// XPath is evaluated at the item's element: .//a looks inside it, and //h1 in the whole page.
	XPath string `yaml:"xpath"`
	// JSONLD selects the page's JSON-LD objects of this @type.
	JSONLD string `yaml:"jsonld" json:",omitzero"`
	// Path selects in JSON, by JSONPath or by keys joined with dots. Beside css or xpath, it reads the JSON inside
	// the element.
	Path string `yaml:"path"`
	// Attr reads this attribute instead of the text.
	Attr string `yaml:"attr"`
	// Regex keeps the first group of this regular expression, in Go's syntax, or its whole match.
	Regex string `yaml:"regex"`
	// Type is text, html (the markup inside), number, url (made absolute) or table (label to value). By default
	// JSON stays as it is, and all else is text.
	Type Type `yaml:"type" jsonschema:"enum=text,enum=html,enum=number,enum=url,enum=table"`
	// Decimal is a number's decimal mark: a point or a comma. Without it, 1.234 cannot be read.
	Decimal string `yaml:"decimal"`
	// List keeps every match, instead of the first that has a value.
	List bool `yaml:"list"`
	// Required drops the items in which this field has no value.
	Required bool `yaml:"required" json:",omitzero"`
	// Download fetches the field's URLs, and puts the files' paths in their place. It is a name made of the item's
	// fields, such as {sku}-{n}, where {n} counts from 1.
	Download string `yaml:"download" json:",omitzero"`
	// Fields makes the value a nested item, read inside the match.
	Fields Fields `yaml:"fields"`
}

// Fields is an ordered list of fields. In YAML it is a mapping from name to field.
type Fields []Field

// resolved returns f with its bare selector moved to the key that it stands for.
func (f Field) resolved(inJSON bool) Field {
	switch {
	case f.Selector == "":
	case isJSONPath(f.Selector), inJSON && !strings.HasPrefix(strings.TrimLeft(f.Selector, ".("), "/"):
		f.Path = f.Selector
	case isXPath(f.Selector):
		f.XPath = f.Selector
	default:
		f.CSS = f.Selector
	}
	f.Selector = ""
	return f
}

// givesJSON reports whether the matches of a resolved field are JSON values, not elements.
func (f Field) givesJSON(inJSON bool) bool {
	return f.Path != "" || f.JSONLD != "" || inJSON && f.CSS == "" && f.XPath == ""
}

// readJSON reports whether fields that are read from a whole page expect that page to be JSON.
func (fields Fields) readJSON() bool {
	for _, f := range fields {
		f = f.resolved(false)
		if f.Path != "" && f.CSS+f.XPath+f.JSONLD+f.Attr == "" {
			return true
		}
	}
	return false
}

// itemKind is what a rule's items are read from.
type itemKind uint8

const (
	elementItems  itemKind = iota // elements of HTML or XML
	answerItems                   // values in a JSON answer
	embeddedItems                 // JSON values inside an HTML page
)

func (r Rule) itemKind() itemKind {
	switch {
	case r.JSONLD != "" || r.Path != "":
		return embeddedItems
	case r.Each == "":
		return r.Fields.pageKind()
	case isJSONPath(r.Each):
		return answerItems
	}
	return elementItems
}

// pageKind is the kind of the one item that these fields make of a whole page.
func (fields Fields) pageKind() itemKind {
	if fields.readJSON() {
		return answerItems
	}
	return elementItems
}
