package markup

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Sets of bytes below 64, as bit masks.
const (
	// Spaces is what HTML and CSS call white space.
	Spaces = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r'
	// Digits is 0 to 9.
	Digits = 0x3FF << '0'

	endsBareValue     = Spaces | 1<<'>'
	endsTagName       = endsBareValue | 1<<'/'
	endsAttributeName = endsTagName | 1<<'='
)

// In reports whether c is in a set such as [Spaces].
func In(set uint64, c byte) bool { return c < 64 && set>>c&1 != 0 }

// Skip returns the first index from i on whose byte is not in the set.
func Skip(b []byte, i int, set uint64) int {
	for i < len(b) && In(set, b[i]) {
		i++
	}
	return i
}

// SkipFunc is [Skip] for a set that a mask cannot hold.
func SkipFunc(b []byte, i int, inSet func(byte) bool) int {
	for i < len(b) && inSet(b[i]) {
		i++
	}
	return i
}

// Until returns the first index from i on whose byte is in the set, or len(b).
func Until(b []byte, i int, set uint64) int {
	for i < len(b) && !In(set, b[i]) {
		i++
	}
	return i
}

// Find returns the first index of c from i on, or len(b).
func Find(b []byte, i int, c byte) int {
	if n := bytes.IndexByte(b[i:], c); n >= 0 {
		return i + n
	}
	return len(b)
}

// After returns the index after the first end from i on, or len(b).
func After(b []byte, i int, end string) int {
	if n := bytes.Index(b[i:], []byte(end)); n >= 0 {
		return i + n + len(end)
	}
	return len(b)
}

// FindTag returns the first index from i on at which b has opening, such as "<script" or "</nav", or len(b). opening
// is in lower case, and matches any case. It is far quicker than a [Tokenizer], but it also finds what only looks like
// a tag, as in a comment.
func FindTag(b []byte, i int, opening string) int {
	const word, ones = 8, 0x0101010101010101
	last := len(opening) - 1
	firsts, lasts := ones*uint64(opening[0]), ones*uint64(opening[last])
	for ; i < len(b); i++ {
		// Pass over eight places at a time, while none has both the first and the last byte of opening.
		for rest := b[i:]; len(rest) >= last+word; rest = rest[word:] {
			differs := binary.LittleEndian.Uint64(rest) ^ firsts
			differs |= (binary.LittleEndian.Uint64(rest[last:]) | ones*0x20) ^ lasts
			if zeros := (differs - ones) &^ differs & (ones * 0x80); zeros != 0 {
				i += bits.TrailingZeros64(zeros) / word
				break
			}
			i += word
		}
		if HasPrefixFold(b[i:], opening) {
			return i
		}
	}
	return len(b)
}

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// IsHex reports whether c is a hexadecimal digit.
func IsHex(c byte) bool { return In(Digits, c) || (c|0x20)-'a' < 6 }

// EqualFold reports whether b is lower, ignoring the case of ASCII letters.
func EqualFold(b []byte, lower string) bool { return len(b) == len(lower) && HasPrefixFold(b, lower) }

// HasPrefixFold reports whether b starts with lower, ignoring the case of ASCII letters.
func HasPrefixFold(b []byte, lower string) bool {
	if len(b) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if toLower(b[i]) != lower[i] {
			return false
		}
	}
	return true
}

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// Lower returns name with its ASCII letters in lower case. It copies name only if that changes it.
func Lower(name []byte) []byte {
	for _, c := range name {
		if c-'A' < 26 {
			return lowerCopy(name)
		}
	}
	return name
}

func lowerCopy(name []byte) []byte {
	lowered := make([]byte, len(name))
	for i, c := range name {
		lowered[i] = toLower(c)
	}
	return lowered
}
