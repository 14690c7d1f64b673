package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/crawl/fetch/weburl"
)

// ConfigError is a fault in a Config.
type ConfigError struct {
	// Path leads to the faulty value by profile keys and list indexes: {"extract", "0", "fields", "price", "css"}
	// or {"follow", "1"}. Its last key may be absent from the profile, where the value is missing or a shorthand.
	Path []string
	Err  error
}

// Error gives the path and the cause.
func (e *ConfigError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *ConfigError) Unwrap() error { return e.Err }

// keyPath is the place in a profile that is being compiled.
type keyPath []string

func (p keyPath) at(keys ...string) keyPath { return slices.Concat(p, keys) }

// wrap returns nil for a nil error.
func (p keyPath) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &ConfigError{Path: p, Err: err}
}

func (p keyPath) errorf(format string, args ...any) error { return p.wrap(fmt.Errorf(format, args...)) }

// Compile checks cfg and prepares its selectors. A fault in anything that a profile sets is a *ConfigError.
func Compile(cfg Config) (*Extractor, error) {
	if len(cfg.Rules)+len(cfg.Follow)+len(cfg.Paginate) > maxRules {
		return nil, keyPath{"extract"}.errorf("extract, follow and paginate have more than %d entries", maxRules)
	}
	x, size := &Extractor{}, new(fieldsSize)
	for i, r := range cfg.Rules {
		path := keyPath{"extract", strconv.Itoa(i)}
		// Names become file names, and some file systems ignore letter case.
		if slices.ContainsFunc(x.rules, func(other *rule) bool { return strings.EqualFold(other.Name, r.Name) }) {
			return nil, path.at("name").errorf("another rule is named %q", r.Name)
		}
		compiled, err := compileRule(r, size, path)
		if err != nil {
			return nil, err
		}
		x.rules = append(x.rules, compiled)
	}
	for i, source := range cfg.Follow {
		compiled, err := compileFollower(source)
		if err != nil {
			return nil, keyPath{"follow", strconv.Itoa(i)}.wrap(err)
		}
		x.follow = append(x.follow, compiled)
	}
	for i, p := range cfg.Paginate {
		compiled, err := compilePaging(p, size, keyPath{"paginate", strconv.Itoa(i)})
		if err != nil {
			return nil, err
		}
		x.paging = append(x.paging, compiled)
	}
	if cfg.Pictures {
		x.pictures = pictureSelector()
	}
	return x, nil
}

// urlFilter is a compiled match key. The zero value covers every URL.
type urlFilter struct{ pattern *weburl.Pattern }

func compileFilter(match string, path keyPath) (urlFilter, error) {
	if match == "" {
		return urlFilter{}, nil
	}
	pattern, err := weburl.CompilePattern(match)
	return urlFilter{&pattern}, path.at("match").wrap(err)
}

func (f urlFilter) covers(u weburl.URL) bool { return f.pattern == nil || f.pattern.Match(u) }

// rule is a checked Rule.
type rule struct {
	Rule
	urlFilter
	kind   itemKind
	each   *selector // nil unless Each is CSS or XPath
	path   *jsonPath // from Path, or from Each in a JSON answer
	fields []*field
	detail *detail // nil if there is none
}

// columns returns the rule's fields, then those of its detail page.
func (r *rule) columns() []*field {
	if r.detail == nil {
		return r.fields
	}
	return slices.Concat(r.fields, r.detail.fields)
}

func compileRule(spec Rule, size *fieldsSize, path keyPath) (*rule, error) {
	if err := spec.check(path); err != nil {
		return nil, err
	}
	r := &rule{Rule: spec, kind: spec.itemKind()}
	var err error
	r.urlFilter, err = compileFilter(spec.Match, path)
	if err != nil {
		return nil, err
	}
	if err := r.compileEach(path); err != nil {
		return nil, err
	}
	if len(spec.Fields) == 0 && spec.Detail == nil {
		spec.Fields = Fields{{Name: "data"}}
	}
	context := fieldContext{rule: r.Name, kind: r.kind, size: size}
	r.fields, err = compileFields(spec.Fields, context, path)
	if err != nil {
		return nil, err
	}
	if spec.Detail != nil {
		r.detail, err = r.compileDetail(context, path.at("detail"))
		if err != nil {
			return nil, err
		}
	}
	return r, r.checkColumns(path)
}

// check refuses keys that do not go together.
func (r Rule) check(path keyPath) error {
	unfit := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_' }
	switch {
	case r.Name == "" || len(r.Name) > 100 || strings.ContainsFunc(r.Name, unfit):
		return path.at("name").errorf(`a rule needs a name of up to 100 letters, digits, "-" and "_"`)
	case r.Minimum() < 0:
		return path.at("min_items").errorf("it cannot be negative")
	case r.JSONLD != "" && r.Each != "":
		return path.at("each").errorf("a rule has either each or jsonld")
	case r.Path != "" && (r.Each == "" || isJSONPath(r.Each)):
		return path.at("path").errorf("it needs an each that selects the element which holds the JSON")
	case len(r.Fields) == 0 && r.Detail == nil && r.itemKind() == elementItems:
		return path.at("fields").errorf("a rule needs fields, unless its items are JSON")
	}
	return nil
}

func (r *rule) compileEach(path keyPath) (err error) {
	switch {
	case r.Each == "":
		return nil
	case isJSONPath(r.Each):
		r.path, err = compileJSONPath(r.Each)
	default:
		r.each, err = compileSelector(r.Each)
	}
	if err != nil || r.Path == "" {
		return path.at("each").wrap(err)
	}
	r.path, err = compileJSONPath(r.Path)
	return path.at("path").wrap(err)
}

// checkColumns checks what concerns the whole row: the names of its fields, and the keys that refer to them.
func (r *rule) checkColumns(path keyPath) error {
	names := map[string]bool{}
	for _, f := range r.columns() {
		if f.Name == PageURLKey {
			return f.place.errorf("every item already has its page's URL under this name")
		}
		if r.detail != nil && (f.Name == detailLinkKey || f.Name == unreadableKey) {
			return f.place.errorf("this name is reserved")
		}
		if names[f.Name] {
			return f.place.errorf("the rule already has a field of this name")
		}
		names[f.Name] = true
	}
	for _, name := range r.Key {
		if !names[name] && name != PageURLKey {
			return path.at("key").errorf("the rule has no field named %q", name)
		}
	}
	for _, f := range r.columns() {
		if err := f.compileDownload(names); err != nil {
			return f.place.at("download").wrap(err)
		}
	}
	return nil
}
