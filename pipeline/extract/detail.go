package extract

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// An item and its detail page are stored apart, each with its own page, and are joined when the item file is written.
// So a detail page that many items share is fetched once, and either side can change without the other.

const (
	// detailLinkKey is the last key of a stored item that has a detail page.
	detailLinkKey = "@detail"
	// unreadableKey holds the problems of a page that was read before it was known to be a detail page.
	unreadableKey = "@unreadable"
)

// DetailName returns the name under which the values that a rule takes from a detail page are stored, as an [Item].
func DetailName(rule string) string { return rule + "/detail" }

// detail is a checked Detail.
type detail struct {
	link   *field
	url    template // instead of link
	kind   itemKind
	fields []*field
}

func (r *rule) compileDetail(context fieldContext, path keyPath) (*detail, error) {
	spec := r.Detail
	d := &detail{kind: spec.Fields.pageKind()}
	hasLink := !reflect.ValueOf(spec.Link).IsZero()
	var err error
	switch {
	case len(spec.Fields) == 0:
		return nil, path.at("fields").errorf("a detail page needs fields")
	case spec.URL != "" && hasLink:
		return nil, path.at("url").errorf("a detail has either link or url")
	case spec.URL != "":
		isField := func(name string) bool {
			return slices.ContainsFunc(r.fields, func(f *field) bool { return f.Name == name })
		}
		d.url, err = parseTemplate(spec.URL, isField)
		err = path.at("url").wrap(err)
	case !hasLink && (r.each == nil || r.path != nil):
		return nil, path.at("link").errorf("it must select the link to the detail page")
	default:
		d.link, err = compileSingle(spec.Link, context, path.at("link"))
	}
	if err != nil {
		return nil, err
	}
	context.kind, context.inDetail = d.kind, true
	d.fields, err = compileFields(spec.Fields, context, path)
	return d, err
}

// detailLink returns the URL of the detail page of an item, which was read from from.
func (r *reading) detailLink(rule *rule, from source, item []byte) (weburl.URL, bool) {
	if rule.detail.link != nil {
		return r.firstLink(rule.detail.link, from)
	}
	values := rawjson.Trusted(string(item))
	ref, err := rule.detail.url.expand(func(name string) string {
		text := plainText(rawjson.Member(values, name))
		if strings.Trim(text, ".") == "" { // "." and ".." move between folders however they are escaped
			return ""
		}
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	})
	if err != nil {
		return weburl.URL{}, false
	}
	link, err := r.page.Resolve(ref)
	return link, err == nil
}

// plainText returns a string's text or a number's digits, and "" for null, an object or an array.
func plainText(v rawjson.Value) string {
	switch {
	case rawjson.IsNull(v) || v.IsObject() || v.IsArray():
		return ""
	case v.Raw[0] == '"':
		return v.Str
	}
	return v.Raw
}

// appendDetailLink adds the link to an item that is already closed.
func appendDetailLink(item []byte, link weburl.URL) []byte {
	item = append(item[:len(item)-len("}")], `,"`+detailLinkKey+`":`...)
	return append(rawjson.AppendString(item, link.String()), '}')
}

// readDetail stores what the rule takes from a detail page. It is done for every page, because a page may be fetched
// before the item that links to it is known.
func (r *reading) readDetail(rule *rule) {
	known := len(r.found.Problems)
	out, outcome := r.appendFields(append(r.buffer[:0], '{'), rule.detail.fields, r.whole())
	r.buffer = out
	if problems := r.found.Problems[known:]; !r.page.IsDetail && len(problems) > 0 {
		// They matter only if an item turns out to link here.
		out = append(out[:len(out)-len("}")], `,"`+unreadableKey+`":`...)
		out = append(rawjson.AppendString(out, problems[0].Error()), '}')
		r.found.Problems = r.found.Problems[:known]
	}
	if outcome.hasValue {
		r.keep(DetailName(rule.Name), out)
	}
}

// IsDetailName reports whether name is one that [DetailName] returns.
func IsDetailName(name string) bool { return strings.HasSuffix(name, DetailName("")) }
