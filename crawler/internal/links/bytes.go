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
