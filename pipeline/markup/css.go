package markup

import (
	"bytes"
	"iter"
	"strconv"
	"unicode/utf8"
)

// CSSURL is one reference in CSS.
type CSSURL struct {
	// Text has its escapes decoded. Start and End say where it is written, without quotes.
	Text       []byte
	Start, End int
	// Property is that of the declaration which holds it, if any.
	Property []byte
	// ImageSet is the number, from 1, of the image-set() that holds it, or 0.
	ImageSet int
}

// CSSURLs yields the URLs of url(), @import and image-set(), reading tokens as CSS Syntax Level 3 does.
func CSSURLs(b []byte) iter.Seq[CSSURL] {
	return func(yield func(CSSURL) bool) { scanCSS(b, yield) }
}

func scanCSS(b []byte, yield func(CSSURL) bool) {
	var (
		depth          int    // of parentheses
		imageSets      int    // how many have begun
		imageSet       = -1   // the depth at which a string is an image
		wantsURL       bool   // the last token was @import or "url("
		namespace      bool   // in @namespace, whose URL is only a name
		name, property []byte // the last name, and the last one before a colon
		more           = true
	)
	add := func(start, end int) {
		u := CSSURL{Text: unescapeCSS(b[start:end]), Start: start, End: end, Property: property}
		if imageSet >= 0 {
			u.ImageSet = imageSets
		}
		more = namespace || yield(u)
	}
	for i := Skip(b, 0, Spaces); i < len(b) && more; i = Skip(b, i, Spaces) {
		c, isURL := b[i], wantsURL
		wantsURL = false
		switch {
		case c == '/' && i+1 < len(b) && b[i+1] == '*':
			i, wantsURL = After(b, i+2, "*/"), isURL
		case c == '"' || c == '\'':
			end := cssUntil(b, i+1, 1<<c|newlines)
			if (isURL || depth == imageSet) && (end == len(b) || b[end] == c) {
				add(i+1, end)
			}
			i = end + 1
		case c == '@' || c == '#' || isNameByte(c):
			start := i
			i = nameEnd(b, i)
			name = b[start:i]
			isFunction := i < len(b) && b[i] == '('
			if !isFunction && c != '@' {
				continue
			}
			switch keyword := unescapeCSS(name); {
			case EqualFold(keyword, "@import"):
				wantsURL = true
			case EqualFold(keyword, "@namespace"):
				namespace = true
			case EqualFold(keyword, "image-set"), EqualFold(keyword, "-webkit-image-set"):
				imageSet = depth + 1
				imageSets++
			case EqualFold(keyword, "url"):
				i = Skip(b, i+1, Spaces)
				wantsURL = i < len(b) && (b[i] == '"' || b[i] == '\'')
				if wantsURL {
					depth++
					continue
				}
				end := cssUntil(b, i, Spaces|1<<')'|1<<'('|1<<'"'|1<<'\'')
				if next := Skip(b, end, Spaces); next == len(b) || b[next] == ')' {
					add(i, end)
				}
				i = cssUntil(b, end, 1<<')') + 1
			}
		default:
			i++
			switch c {
			case ':':
				if depth == 0 {
					property, name = unescapeCSS(name), nil
				}
			case '(':
				depth++
			case ')':
				if depth == imageSet {
					imageSet = -1
				}
				depth = max(depth-1, 0)
			case ';', '{', '}':
				namespace, imageSet, depth, property = false, -1, 0, nil
			}
		}
	}
}

const newlines = 1<<'\n' | 1<<'\r' | 1<<'\f'

func isNameByte(c byte) bool {
	return IsLetter(c) || In(Digits|1<<'-', c) || c == '_' || c == '\\' || c >= utf8.RuneSelf
}

// nameEnd returns the index after the name, at-keyword or hash at i.
func nameEnd(b []byte, i int) int {
	if !isNameByte(b[i]) {
		i++
	}
	for i < len(b) && isNameByte(b[i]) {
		i = cssNext(b, i)
	}
	return i
}

// cssUntil is [Until] for text in which a backslash escapes what follows.
func cssUntil(b []byte, i int, set uint64) int {
	for i < len(b) && !In(set, b[i]) {
		i = cssNext(b, i)
	}
	return i
}

// cssNext returns the index after the byte or the escape at i.
func cssNext(b []byte, i int) int {
	if b[i] != '\\' {
		return i + 1
	}
	_, n := cssEscape(b[i:])
	return i + n
}

// cssEscape decodes the escape that b starts with and returns its length. An
// escaped line break stands for nothing, which is -1.
func cssEscape(b []byte) (r rune, n int) {
	n = SkipFunc(b[:min(len(b), 7)], 1, IsHex)
	r = -1
	if n > 1 {
		code, _ := strconv.ParseInt(string(b[1:n]), 16, 32) // at most six hex digits
		r = rune(code)
		if r == 0 {
			r = utf8.RuneError
		}
	}
	switch {
	case n == len(b):
		return r, n
	case bytes.HasPrefix(b[n:], []byte("\r\n")):
		return r, n + 2
	case In(newlines, b[n]), n > 1 && In(Spaces, b[n]):
		return r, n + 1
	case n > 1:
		return r, n
	}
	r, size := utf8.DecodeRune(b[1:])
	return r, 1 + size
}

func unescapeCSS(b []byte) []byte {
	if bytes.IndexByte(b, '\\') < 0 {
		return b
	}
	text := make([]byte, 0, len(b))
	for len(b) > 0 {
		i := Find(b, 0, '\\')
		text, b = append(text, b[:i]...), b[i:]
		if len(b) == 0 {
			break
		}
		r, n := cssEscape(b)
		b = b[n:]
		if r >= 0 {
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}
