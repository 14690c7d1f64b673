package extract

import (
	"context"
	"strings"

	"golang.org/x/net/html"
)

// FieldMatches tells what the selectors of one field matched in a page.
type FieldMatches struct {
	Rule, Field string
	// InDetail is set for a field of a detail page.
	InDetail bool
	// Count is the number of matches, over all the page's items.
	Count int
	// First is the start of the first match, as markup or JSON.
	First string
}

// Explain reads a page as Run does, and also tells what each field that was tried matched.
func (x *Extractor) Explain(ctx context.Context, page *Page) (Found, []FieldMatches, error) {
	t := &trace{index: map[*field]int{}}
	found, err := x.read(ctx, page, t)
	return found, t.fields, err
}

// trace records the matches of fields.
type trace struct {
	fields []FieldMatches
	index  map[*field]int
}

// watch wraps the function that takes a field's matches. It counts them all, also those that are not wanted.
func (t *trace) watch(f *field, yield func(source) bool) func(source) bool {
	if f.rule == "" { // paging has no fields
		return yield
	}
	i, known := t.index[f]
	if !known {
		i = len(t.fields)
		t.index[f] = i
		t.fields = append(t.fields, FieldMatches{Rule: f.rule, Field: f.label(), InDetail: f.inDetail})
	}
	wanted := true
	return func(match source) bool {
		t.fields[i].Count++
		if t.fields[i].Count == 1 {
			t.fields[i].First = excerpt(strings.Join(strings.Fields(match.written()), " "))
		}
		wanted = wanted && yield(match)
		return true
	}
}

// written returns the source as markup or JSON.
func (s source) written() string {
	if s.dom == nil {
		return s.json.Raw
	}
	var markup strings.Builder
	_ = html.Render(&markup, s.dom.Get(0)) // what it wrote before an error is enough
	return markup.String()
}
