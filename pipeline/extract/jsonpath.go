package extract

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// jsonPath selects in JSON. It is a JSONPath query, or keys joined with dots.
type jsonPath struct {
	query *rawjson.Path
	keys  []string
}

func isJSONPath(source string) bool { return strings.HasPrefix(strings.TrimSpace(source), "$") }

func compileJSONPath(source string) (*jsonPath, error) {
	query := strings.TrimSpace(source)
	switch {
	case isJSONPath(query):
	case strings.HasPrefix(query, "["):
		query = "$" + query
	case strings.ContainsAny(query, "[*"):
		query = "$." + query
	default:
		return &jsonPath{keys: strings.FieldsFunc(query, func(c rune) bool { return c == '.' })}, nil
	}
	parsed, err := rawjson.ParsePath(query)
	if err != nil {
		return nil, fmt.Errorf(`%q is not JSONPath (write an unusual key as $['a-b']): %w`, source, err)
	}
	return &jsonPath{query: parsed}, nil
}

// selectJSON yields what path selects in from, or from itself if path is nil, until yield returns false.
// With spread, an array that the path names stands for its elements.
func (r *reading) selectJSON(path *jsonPath, from source, spread bool, yield func(source) bool) bool {
	// JSON-LD lets any value be a list.
	spread = (spread || from.linked) && (path == nil || path.query == nil || path.query.IsSingular())
	one := func(v rawjson.Value) bool {
		if from.linked {
			v = r.linkedData().resolve(v)
		}
		return rawjson.IsNull(v) || yield(source{json: v, linked: from.linked})
	}
	each := one
	if spread {
		each = func(v rawjson.Value) bool { return rawjson.Elements(v, one) }
	}
	switch {
	case path == nil:
		return each(from.json)
	case path.query != nil:
		return path.query.Select(from.json, each)
	}
	return r.followKeys(from, path.keys, each)
}

// followKeys passes through arrays: a key applies to each element, unless it is an element's index.
func (r *reading) followKeys(from source, keys []string, yield func(rawjson.Value) bool) bool {
	if len(keys) == 0 {
		return yield(from.json)
	}
	next := from
	if from.json.IsArray() {
		if _, err := strconv.Atoi(keys[0]); err == nil {
			next.json = from.json.Get(keys[0])
			return r.followKeys(next, keys[1:], yield)
		}
		return rawjson.Children(from.json, func(element rawjson.Value) bool {
			return r.followKeys(source{json: element, linked: from.linked}, keys, yield)
		})
	}
	next.json = rawjson.Member(from.json, keys[0])
	if from.linked && !next.json.Exists() {
		next.json = rawjson.Member(r.linkedData().node(from.json), keys[0])
	}
	if from.linked {
		next.json = withoutContainer(next.json)
	}
	return r.followKeys(next, keys[1:], yield)
}
