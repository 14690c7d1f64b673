package scope

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/crawl/fetch/weburl"
)

// change is how a link's query differs from that of its page.
type change uint8

const (
	differs   change = iota // in some other way than those below
	turnsPage               // it goes to another page of the same list
	steps                   // it goes to the next or the previous of a numbered series
	sorts                   // it shows the same list in another order or style
	narrows                 // it adds one parameter
	leaves                  // it goes to another path
)

// compare says how a link differs from its page, whose query is own. For [narrows] it names the added parameter.
func compare(page weburl.URL, own url.Values, link weburl.URL) (_ change, added string) {
	if link.WithoutQuery() != page.WithoutQuery() {
		return leaves, ""
	}
	theirs := parseQuery(link)
	var changed []string
	for name := range theirs {
		if !slices.Equal(own[name], theirs[name]) {
			changed = append(changed, name)
		}
	}
	newNames := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return own.Has(name) || isPageParam(name)
	})
	isSortOrPage := func(name string) bool { return isSortParam(name) || isPageParam(name) }
	switch {
	case len(changed) == 1 && isPageParam(changed[0]):
		return turnsPage, ""
	case len(changed) == 1 && isStep(own.Get(changed[0]), theirs.Get(changed[0])):
		return steps, ""
	case slices.ContainsFunc(changed, isSortParam) && len(slices.DeleteFunc(changed, isSortOrPage)) == 0:
		return sorts, ""
	case len(newNames) == 1:
		return narrows, newNames[0]
	}
	return differs, ""
}

// hasOneFilter reports whether a query has one parameter beside its page number, and that is no sort order.
func hasOneFilter(query url.Values) bool {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(query)), isPageParam)
	return len(names) == 1 && !isSortParam(names[0])
}

func parseQuery(u weburl.URL) url.Values {
	values, _ := url.ParseQuery(u.Query()) // it keeps all the parameters that are well formed
	return values
}

// isStep reports whether two values are neighbouring numbers, such as two months of an archive.
func isStep(from, to string) bool {
	a, errA := strconv.Atoi(from)
	b, errB := strconv.Atoi(to)
	return errA == nil && errB == nil && a > 0 && b > 0 && (b == a+1 || b == a-1)
}

func isPageParam(name string) bool {
	switch strings.Join(words(name), "") {
	case "page", "p", "pg", "paged", "pagenum", "pagenumber", "pageno", "offset", "start", "skip", "from", "cursor",
		"after", "before":
		return true
	}
	return false
}

func isSortParam(name string) bool {
	switch strings.Join(words(name), "") {
	case "sort", "sortby", "sortorder", "sortdir", "order", "orderby", "direction", "layout", "display":
		return true
	}
	return false
}

// withoutPaging returns what is the same for all the pages of one list.
func withoutPaging(u weburl.URL, query url.Values) string {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return isPageParam(name) })
	return u.WithoutQuery().String() + "?" + query.Encode()
}
