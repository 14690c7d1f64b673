package rawjson

import (
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// standIns lets filters tell long integers apart, such as many sites' IDs. The library compares numbers as floats, to
// which integers beyond 2^53 that lie close together look the same. So each of those, given by its digits, has a float
// of its own nearby to stand in for it, in the same order.
type standIns map[string]float64

// queryToken matches a string, a name or a number in a query.
var queryToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+\-[:^ascii:]]+`)

// parseLong returns the integer that text spells, if it may be too long for a float.
func parseLong(text string) (*big.Int, bool) {
	const fewestDigits, mostDigits, floatBits = 16, 40, 53
	if len(text) < fewestDigits || len(text) > mostDigits {
		return nil, false
	}
	n, ok := new(big.Int).SetString(text, 10)
	return n, ok && n.BitLen() > floatBits
}

// longIntegers holds those of a query and a document, by their digits.
type longIntegers map[string]*big.Int

func (found longIntegers) add(text string) {
	if n, ok := parseLong(text); ok {
		found[text] = n
	}
}

func (found longIntegers) addFrom(v Value) bool {
	if v.Type == gjson.Number {
		found.add(v.Raw)
	}
	return Children(v, found.addFrom)
}

func (found longIntegers) standIns() standIns {
	floats, previous := standIns{}, math.Inf(-1)
	for _, digits := range slices.SortedFunc(maps.Keys(found), func(a, b string) int { return found[a].Cmp(found[b]) }) {
		nearest, _ := found[digits].Float64()
		previous = max(nearest, math.Nextafter(previous, math.Inf(1)))
		floats[digits] = previous
	}
	return floats
}

// rewrite puts the stand-ins into a query.
func (s standIns) rewrite(query string) string {
	return queryToken.ReplaceAllStringFunc(query, func(token string) string {
		if standIn, ok := s[token]; ok {
			return strconv.FormatFloat(standIn, 'e', -1, 64)
		}
		return token
	})
}

// decode gives a value in the form that the library evaluates filters on.
func (s standIns) decode(v Value) any {
	switch {
	case v.IsArray():
		elements := []any{}
		Children(v, func(element Value) bool {
			elements = append(elements, s.decode(element))
			return true
		})
		return elements
	case v.IsObject():
		members := map[string]any{}
		v.ForEach(func(name, member Value) bool {
			members[name.Str] = s.decode(member)
			return true
		})
		return members
	}
	if standIn, ok := s[v.Raw]; ok {
		return standIn
	}
	return v.Value()
}
