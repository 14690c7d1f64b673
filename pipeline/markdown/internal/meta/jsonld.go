package meta

import (
	"encoding/json"
	"html"
	"slices"
	"strings"

	"example.com/crawl/pipeline/extract"
)

// thing is the part of a JSON-LD object that can describe a page.
type thing struct {
	ID            string     `json:"@id"`
	Type          stringList `json:"@type"`
	Graph         []thing    `json:"@graph"`
	Name          string     `json:"name"`
	Headline      string     `json:"headline"`
	DatePublished string     `json:"datePublished"`
	DateCreated   string     `json:"dateCreated"`
	// Author is a name, a thing, or a list of either.
	Author     json.RawMessage `json:"author"`
	MainEntity *thing          `json:"mainEntity"`
}

// stringList is one string or a list of strings.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	*l = oneOrMany[string](data)
	return nil
}

// oneOrMany decodes a value or a list of values. Pages are careless with JSON-LD, so whatever has another type than
// expected is left empty and the rest is kept.
func oneOrMany[T any](data []byte) []T {
	if !strings.HasPrefix(string(data[:min(len(data), 1)]), "[") {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var values []T
	_ = json.Unmarshal(data, &values)
	return values
}

func (d declarations) addJSONLD(script string) {
	var things []thing
	for _, t := range oneOrMany[thing]([]byte(extract.UnwrapLinkedData(script))) {
		things = append(append(things, t), t.Graph...)
		if t.MainEntity != nil {
			things = append(things, *t.MainEntity)
		}
	}
	if _, after, found := strings.Cut(script, `"datePublished"`); found && len(things) == 0 { // the JSON is broken
		d.add("jsonld broken date", after[:min(len(after), len(` : "September 30, 2006"`))])
	}
	names := map[string]string{}
	for _, t := range things {
		if t.ID != "" && t.Name != "" {
			names[t.ID] = t.Name
		}
	}
	for _, t := range things {
		for _, kind := range t.Type {
			d.addType(kind)
		}
		switch {
		case t.is("WebSite"):
			d.add("jsonld site", html.UnescapeString(t.Name))
		case t.is("Article", "Posting", "Recipe", "Report", "Question") || (t.Headline != "" && !t.is("Review")):
			d.add("jsonld headline", html.UnescapeString(t.Headline))
			d.add("jsonld date", t.DatePublished)
			d.add("jsonld date", t.DateCreated)
			if d["jsonld author"] == "" {
				d.add("jsonld author", html.UnescapeString(t.authors(names)))
			}
		case t.is("Page"):
			d.add("jsonld page date", t.DatePublished)
		}
	}
}

// is reports whether one of the thing's types ends in one of the words.
func (t thing) is(words ...string) bool {
	return slices.ContainsFunc(t.Type, func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(name, word) })
	})
}

// authors returns the names of the thing's authors. An author may be only a reference to a thing with a name.
func (t thing) authors(nameByID map[string]string) string {
	const maxAuthors = 20
	names := oneOrMany[string](t.Author)
	for _, author := range oneOrMany[thing](t.Author) {
		if author.Name == "" {
			author.Name = nameByID[author.ID]
		}
		names = append(names, author.Name)
	}
	names = slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
	return strings.Join(names[:min(len(names), maxAuthors)], ", ")
}
