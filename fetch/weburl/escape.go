package weburl

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// Unescape decodes the percent escapes of s. A '%' that starts no escape stays,
// as in a browser. The result may not be valid UTF-8.
func Unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	b := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c = byte(n)
				i += 2
			}
		}
		b = append(b, c)
	}
	return string(b)
}

// Escape percent-encodes the bytes of s that need it.
func Escape(s string, needed func(byte) bool) string {
	const hex = "0123456789ABCDEF"
	b := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if needed(c) {
			b = append(b, '%', hex[c>>4], hex[c&15])
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// EncodeQuery returns ref with its query percent-encoded as [URL.ResolveIn]
// would send it. A character that enc lacks becomes an escaped "&#N;".
func EncodeQuery(ref string, enc encoding.Encoding) string {
	if enc == nil || len(ref) > MaxLength {
		return ref
	}
	ref = Clean(ref)
	request := before(ref, '#')
	path, query, ok := strings.Cut(request, "?")
	if !ok {
		return ref
	}
	encoder := enc.NewEncoder()
	b := []byte(path + "?")
	for query != "" {
		n := encodablePrefix(encoder, query)
		encoded, _ := encoder.String(query[:n]) // it has just encoded each character
		b = append(b, Escape(encoded, func(c byte) bool { return c <= ' ' || c > '~' || c == '#' })...)
		query = query[n:]
		if query != "" {
			r, size := utf8.DecodeRuneInString(query)
			b = fmt.Appendf(b, "%%26%%23%d%%3B", r)
			query = query[size:]
		}
	}
	return string(b) + ref[len(request):]
}

// encodablePrefix returns how many leading bytes of s the encoder can write.
func encodablePrefix(encoder *encoding.Encoder, s string) int {
	for i, r := range s {
		if r < utf8.RuneSelf {
			continue
		}
		if _, err := encoder.String(string(r)); err != nil || r == utf8.RuneError {
			return i
		}
	}
	return len(s)
}
