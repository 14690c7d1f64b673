package links

import (
	"bytes"

	"example.com/crawl/pipeline/markup"
)

func hasWord(list []byte, word string) bool {
	for field := range bytes.FieldsSeq(list) {
		if markup.EqualFold(field, word) {
			return true
		}
	}
	return false
}

// digits is a set of bytes, as [markup.Spaces] is.
const digits = 0x3FF << '0'

// skipFunc is [markup.Skip] for a set that a mask cannot hold.
func skipFunc(b []byte, i int, inSet func(byte) bool) int {
	for i < len(b) && inSet(b[i]) {
		i++
	}
	return i
}

func isHex(c byte) bool { return markup.In(digits, c) || (c|0x20)-'a' < 6 }
