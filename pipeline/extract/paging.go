package extract

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// Request is something to fetch.
type Request struct {
	URL weburl.URL
	// Method is empty for GET.
	Method      string
	ContentType string
	Body        []byte
}

// paging is a checked Paging.
type paging struct {
	Paging
	urlFilter
	next *field
}

func compilePaging(spec Paging, size *fieldsSize, path keyPath) (*paging, error) {
	if reflect.ValueOf(spec.Next).IsZero() {
		return nil, path.at("next").errorf("it must select the next page's URL or cursor")
	}
	p := &paging{Paging: spec}
	var err error
	p.urlFilter, err = compileFilter(spec.Match, path)
	if err != nil {
		return nil, err
	}
	context := fieldContext{kind: Fields{spec.Next}.pageKind(), size: size}
	p.next, err = compileSingle(spec.Next, context, path.at("next"))
	return p, err
}

// label names the rule in [Found.Matched].
func (p *paging) label() string {
	return "the paginate selector " + strconv.Quote(cmp.Or(p.next.CSS, p.next.XPath, p.next.Path, p.next.JSONLD))
}

// paginate asks for the page after this one, if there is one.
func (r *reading) paginate(p *paging) {
	if r.dom == nil && r.hasPlaceFor(p.next) {
		r.found.Matched = append(r.found.Matched, p.label())
	}
	before := len(r.found.Next)
	value := r.firstValue(p.next, r.whole())
	isEnd := rawjson.IsNull(value) || slices.Contains([]string{`""`, "false", "[]", "{}"}, value.Raw)
	switch {
	case p.Set == "" && r.dom == nil && !isEnd && !strings.ContainsAny(urlOf(value).Str, "/?."):
		r.stop(fmt.Errorf("%s gives %.40s, which is no URL: name the cursor's place with set", p.label(), value.Raw))
	case p.Set == "":
		if link, found := r.firstLink(p.next, r.whole()); found {
			r.addNext(link)
		}
	case !isEnd:
		next := r.sameRequest()
		r.stop(next.set(p.Set, value))
		r.found.Next = append(r.found.Next, next)
	}
	if len(r.found.Next) > before {
		r.found.Matched = append(r.found.Matched, p.label())
	}
}

// sameRequest returns the request that would give this page again.
// A POST goes where it went, even if it was redirected.
func (r *reading) sameRequest() Request {
	same := r.page.Request
	if same.Method == "" || same.URL.IsZero() {
		same.URL = r.page.URL
	}
	return same
}

// hasPlaceFor reports whether the JSON answer has what f selects, even if that is null, as on a last page.
func (r *reading) hasPlaceFor(f *field) bool {
	absent := func(v rawjson.Value) bool { return !v.Exists() }
	if f.path.query != nil {
		return !f.path.query.Select(r.json, absent)
	}
	return !r.followKeys(r.whole(), f.path.keys, absent)
}

// addNext asks for a next page by its URL. A search that was sent in a body is sent again if the path is the same.
func (r *reading) addNext(link weburl.URL) {
	next := r.sameRequest()
	if link.WithoutQuery() != next.URL.WithoutQuery() {
		next = Request{}
	}
	next.URL = link
	r.found.Next = append(r.found.Next, next)
}

// followLinkHeader asks for the page that the Link header gives as the next, by RFC 8288.
func (r *reading) followLinkHeader() {
	rest := strings.Join(r.page.Header.Values("Link"), ",")
	for {
		_, entry, opened := strings.Cut(rest, "<")
		target, after, closed := strings.Cut(entry, ">")
		if !opened || !closed {
			return
		}
		var relations string
		relations, rest = cutRelations(after)
		if !slices.Contains(strings.Fields(strings.ToLower(relations)), "next") {
			continue
		}
		if link, err := r.page.URL.Resolve(target); err == nil {
			r.addNext(link)
			return
		}
	}
}

// cutRelations reads the parameters of one link. It returns the value of rel, and the links that follow.
func cutRelations(parameters string) (relations, rest string) {
	start, quoted := 0, false
	for i := 0; i <= len(parameters); i++ {
		c := byte(',')
		if i < len(parameters) {
			c = parameters[i]
		}
		switch {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ';' || c == ','):
			name, value, _ := strings.Cut(parameters[start:i], "=")
			if relations == "" && strings.EqualFold(strings.TrimSpace(name), "rel") {
				relations = strings.Trim(value, `"' `)
			}
			if c == ',' {
				return relations, parameters[i:]
			}
			start = i + 1
		}
	}
	return "", ""
}

// set puts a cursor into the request's JSON or form body, or else into its query. All else stays byte for byte, so a
// cursor that repeats gives a request that the job already has.
func (q *Request) set(place string, cursor rawjson.Value) (err error) {
	switch {
	case len(q.Body) > 0 && strings.Contains(q.ContentType, "json"):
		keys := strings.Split(strings.TrimPrefix(place, "$."), ".")
		for i, key := range keys {
			keys[i] = gjson.Escape(key)
		}
		q.Body, err = sjson.SetRawBytes(q.Body, strings.Join(keys, "."), []byte(cursor.Raw))
	case strings.HasPrefix(q.ContentType, "application/x-www-form-urlencoded"):
		q.Body = []byte(setParameter(string(q.Body), place, cursor))
	default:
		q.URL, err = q.URL.Resolve("?" + setParameter(q.URL.Query(), place, cursor))
	}
	if err != nil {
		return fmt.Errorf("paginate: set %s: %w", place, err)
	}
	return nil
}

// setParameter sets one parameter of a query or form, where it stands or else at the end.
func setParameter(query, name string, value rawjson.Value) string {
	pair := url.QueryEscape(name) + "=" + url.QueryEscape(cmp.Or(plainText(value), value.Raw))
	pairs := strings.Split(query, "&")
	i := slices.IndexFunc(pairs, func(written string) bool {
		written, _, _ = strings.Cut(written, "=")
		decoded, _ := url.QueryUnescape(written) // "" if it is malformed
		return decoded == name
	})
	if i < 0 {
		return strings.TrimPrefix(query+"&"+pair, "&")
	}
	pairs[i] = pair
	return strings.Join(pairs, "&")
}
