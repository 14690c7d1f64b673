package rawjson

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// Path is a JSONPath query, by RFC 9535.
//
// The library parses it and evaluates its filters. The walk is done here, because the library's works on Go maps,
// which lose the order of members and take ten times the memory.
type Path struct {
	source string
	query  *spec.PathQuery
	// mayFilter is set if the query may have a filter, and usesRoot if that may refer to $.
	mayFilter, usesRoot bool
	// named holds the long integers in the query.
	named longIntegers
}

// ParsePath compiles a query.
func ParsePath(source string) (*Path, error) {
	path, err := jsonpath.Parse(source)
	if err != nil {
		return nil, err
	}
	p := &Path{source: source, query: path.Query(), named: longIntegers{}}
	p.mayFilter, p.usesRoot = strings.Contains(source, "?"), strings.Count(source, "$") > 1
	for _, token := range queryToken.FindAllString(source, -1) {
		p.named.add(token)
	}
	return p, nil
}

// IsSingular reports whether the query names one place, and so can have only one match.
func (p *Path) IsSingular() bool { return p.query.Singular() != nil }

// Select calls yield for each match in root, in the order of the text, until yield returns false.
func (p *Path) Select(root Value, yield func(Value) bool) bool {
	w, query := walker{yield: yield}, p.query
	if p.mayFilter {
		found := maps.Clone(p.named)
		found.addFrom(root)
		w.standIns = found.standIns()
	}
	if len(p.named) > 0 {
		query = jsonpath.MustParse(w.standIns.rewrite(p.source)).Query() // only numbers have changed
	}
	if p.usesRoot {
		w.root = sync.OnceValue(func() any { return w.standIns.decode(root) })
	}
	return w.walk(root, query.Segments())
}

type walker struct {
	standIns standIns
	root     func() any // nil if no filter needs it
	yield    func(Value) bool
}

func (w *walker) walk(v Value, segments []*spec.Segment) bool {
	if len(segments) == 0 {
		return w.yield(v)
	}
	for _, selector := range segments[0].Selectors() {
		if !w.apply(selector, v, segments[1:]) {
			return false
		}
	}
	if !segments[0].IsDescendant() {
		return true
	}
	return Children(v, func(child Value) bool { return w.walk(child, segments) })
}

// apply walks the rest of the query from each child of v that the selector picks.
func (w *walker) apply(selector spec.Selector, v Value, rest []*spec.Segment) bool {
	switch selector := selector.(type) {
	case spec.Name:
		member := Member(v, string(selector))
		return !member.Exists() || w.walk(member, rest)
	case spec.WildcardSelector:
		return Children(v, func(child Value) bool { return w.walk(child, rest) })
	case *spec.FilterSelector:
		var root any
		if w.root != nil {
			root = w.root()
		}
		return Children(v, func(child Value) bool {
			return !selector.Eval(w.standIns.decode(child), root) || w.walk(child, rest)
		})
	}
	// An index or a slice: the library picks among the elements, without looking into them.
	var elements []any
	if v.IsArray() {
		Children(v, func(child Value) bool {
			elements = append(elements, child.Raw)
			return true
		})
	}
	return !slices.ContainsFunc(selector.Select(elements, nil), func(picked any) bool {
		return !w.walk(Trusted(picked.(string)), rest)
	})
}
