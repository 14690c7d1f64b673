package extract

import (
	"strings"
	"unicode/utf8"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// linkedData is the JSON-LD of one page.
type linkedData struct {
	page    *Page
	scripts []rawjson.Value
	broken  []Problem                // the scripts that are not JSON, without their rule
	nodes   map[string]rawjson.Value // by absolute @id; made when first needed
	byType  map[string][]rawjson.Value
}

// linkedData reads the page's JSON-LD scripts, once.
func (r *reading) linkedData() *linkedData {
	if r.linked != nil {
		return r.linked
	}
	r.linked = &linkedData{page: r.page, byType: map[string][]rawjson.Value{}}
	for _, script := range r.dom.FindMatcher(cascadia.Selector(IsLinkedData)).EachIter() {
		r.linked.addScript(script)
	}
	return r.linked
}

// IsLinkedData reports whether n is a script of JSON-LD.
func IsLinkedData(n *html.Node) bool {
	if n.DataAtom != atom.Script {
		return false
	}
	kind, _ := attribute(n, "type")
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(kind)), "application/ld+json")
}

// UnwrapLinkedData returns the JSON in the text of a JSON-LD script. Templates wrap it in comments for old browsers,
// and paste in text with its line breaks, which JSON does not allow.
func UnwrapLinkedData(script string) string {
	text := strings.ReplaceAll(strings.ReplaceAll(script, "\n", " "), "\t", " ")
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(text, " /*"), "<![CDATA["), "<!--")
	return rawjson.Prefix(strings.TrimLeft(text, " /*"))
}

func (d *linkedData) addScript(script *goquery.Selection) {
	text := UnwrapLinkedData(script.Text())
	if text == "" {
		return
	}
	value, err := rawjson.Parse(text)
	if err != nil {
		d.broken = append(d.broken, Problem{Field: "jsonld", Value: text, Err: err})
		return
	}
	d.scripts = append(d.scripts, value)
}

// linkedObjects returns the page's outermost objects of a type. If there are none, it reports the scripts that could
// not be read, since one of them may have held some.
func (r *reading) linkedObjects(wantedType string, context fieldContext) []rawjson.Value {
	d := r.linkedData()
	objects, known := d.byType[wantedType]
	if !known {
		search := typeSearch{linkedData: d, wanted: wantedType, seen: map[string]bool{}}
		for _, script := range d.scripts {
			search.visit(script)
		}
		objects, d.byType[wantedType] = search.found, search.found
	}
	if len(objects) == 0 || !known {
		for _, problem := range d.broken {
			r.addProblem(context, problem.Field, problem.Value, problem.Err)
		}
	}
	return objects
}

type typeSearch struct {
	*linkedData
	wanted string
	seen   map[string]bool // the objects found, by their text
	found  []rawjson.Value
}

func (s *typeSearch) visit(v rawjson.Value) bool {
	if graph := rawjson.Member(v, "@graph"); s.wanted == "*" && graph.Exists() {
		return s.visit(graph)
	}
	if !v.IsObject() || s.wanted != "*" && !hasType(v, s.wanted) {
		return rawjson.Children(v, s.visit)
	}
	if object := s.resolve(v); !s.seen[object.Raw] {
		s.seen[object.Raw] = true
		s.found = append(s.found, object)
	}
	return true
}

// hasType accepts "Product" as well as "https://schema.org/Product" and "schema:Product".
func hasType(object rawjson.Value, wanted string) bool {
	short := func(name string) string { return name[strings.LastIndexAny(name, "/:#")+1:] }
	differs := func(kind rawjson.Value) bool { return !strings.EqualFold(short(kind.Str), short(wanted)) }
	return !rawjson.Elements(rawjson.Member(object, "@type"), differs)
}

// node returns the fullest object on the page that has the same @id as v. It is null if v has no @id.
func (d *linkedData) node(v rawjson.Value) rawjson.Value {
	id := rawjson.Member(v, "@id").Str
	if id == "" {
		return rawjson.Value{}
	}
	if d.nodes == nil {
		d.nodes = map[string]rawjson.Value{}
		for _, script := range d.scripts {
			d.index(script)
		}
	}
	return d.nodes[d.page.Absolute(id)]
}

func (d *linkedData) index(v rawjson.Value) bool {
	if id := rawjson.Member(v, "@id").Str; id != "" {
		id = d.page.Absolute(id)
		if len(v.Raw) > len(d.nodes[id].Raw) {
			d.nodes[id] = v
		}
	}
	return rawjson.Children(v, d.index)
}

// resolve returns what v stands for: the node that a reference names, or the content of a value object.
func (d *linkedData) resolve(v rawjson.Value) rawjson.Value {
	if !v.IsObject() {
		return v
	}
	if content := rawjson.Member(v, "@value"); content.Exists() {
		return content
	}
	isReference := true
	v.ForEach(func(key, _ rawjson.Value) bool {
		isReference = key.Str == "@id" || key.Str == "@type"
		return isReference
	})
	if !isReference {
		return v
	}
	if node := d.node(v); node.Exists() {
		return node
	}
	return v
}

// urlOf returns the URL that an object stands for, such as that of an ImageObject's picture.
func urlOf(object rawjson.Value) rawjson.Value {
	for _, key := range [...]string{"contentUrl", "url", "href", "src", "@id"} {
		if member := rawjson.Member(object, key); member.Str != "" {
			return member
		}
	}
	return object
}

// decodeReferences decodes the character references that templates leave in JSON-LD. Only one that ends in a semicolon
// counts, so that the "&copy=1" of a URL stays.
func decodeReferences(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	pieces := strings.Split(text, "&")
	for i := 1; i < len(pieces); i++ {
		name, rest, ended := strings.Cut(pieces[i], ";")
		decoded := html.UnescapeString("&" + name + ";")
		// A longer result is a shorter name with text after it, such as "&copy=1;".
		if ended && utf8.RuneCountInString(decoded) <= 2 {
			pieces[i] = decoded + rest
		} else {
			pieces[i] = "&" + pieces[i]
		}
	}
	return strings.Join(pieces, "")
}

// withoutContainer returns the array in a list object or a set object, and any other value itself.
func withoutContainer(v rawjson.Value) rawjson.Value {
	for _, key := range [...]string{"@list", "@set"} {
		if elements := rawjson.Member(v, key); elements.Exists() {
			return elements
		}
	}
	return v
}
