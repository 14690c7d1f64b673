package rawjson

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// longInteger matches the integers that a float64 may be too short for, such as many sites' IDs.
var longInteger = regexp.MustCompile(`-?\d{16,}`)

// filterInput gives JSON values the form that the library evaluates filters on.
//
// The library compares two int64s exactly for equality, but all else as floats, to which integers beyond 2^53 that lie
// close together look the same. So an integer is given as an int64, unless it would be taken for one that the query
// names. Then it is given as the next float on its own side of that one.
type filterInput struct {
	// named holds the long integers in the query.
	named []int64
}

func newFilterInput(query string) (in filterInput) {
	for _, digits := range longInteger.FindAllString(query, -1) {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			in.named = append(in.named, n)
		}
	}
	return in
}

func (in filterInput) decode(v Value) any {
	switch {
	case v.IsArray():
		elements := []any{}
		Children(v, func(element Value) bool {
			elements = append(elements, in.decode(element))
			return true
		})
		return elements
	case v.IsObject():
		members := map[string]any{}
		v.ForEach(func(name, member Value) bool {
			members[name.Str] = in.decode(member)
			return true
		})
		return members
	case v.Type == gjson.Number:
		return in.number(v)
	}
	return v.Value()
}

func (in filterInput) number(v Value) any {
	n, err := strconv.ParseInt(v.Raw, 10, 64)
	if err != nil {
		return v.Num
	}
	if slices.Contains(in.named, n) {
		return n
	}
	for _, named := range in.named {
		if float64(n) == float64(named) {
			return math.Nextafter(float64(n), math.Inf(cmp.Compare(n, named)))
		}
	}
	return n
}
