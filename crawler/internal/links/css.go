package links

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"example.com/crawl/pipeline/markup"
)

// scanStylesheet scans CSS that is not inside an attribute.
func (s *Scanner) scanStylesheet(at span) {
	var v value
	s.decode(&v, at, false)
	s.scanCSS(v, inCSS)
}

// scanCSS records the URLs of url(), @import and image-set(), reading tokens as
// CSS Syntax Level 3 does.
func (s *Scanner) scanCSS(v value, where place) {
	b := v.text
	var (
		depth     int  // of parentheses
		imageSet  = -1 // the depth at which a string is an image
		wantsURL  bool // the last token was @import or "url("
		namespace bool // in @namespace, whose URL is only a name
	)
	add := func(start, end int) {
		if !namespace {
			s.add(&Ref{Text: unescapeCSS(b[start:end]), Kind: KindAsset, place: where}, &v, start, end)
		}
	}
	for i := markup.Skip(b, 0, markup.Spaces); i < len(b) && s.err == nil; i = markup.Skip(b, i, markup.Spaces) {
		c, isURL := b[i], wantsURL
		wantsURL = false
		switch {
		case c == '/' && i+1 < len(b) && b[i+1] == '*':
			i, wantsURL = markup.After(b, i+2, "*/"), isURL
		case c == '"' || c == '\'':
			end := cssUntil(b, i+1, 1<<c|newlines)
			if (isURL || depth == imageSet) && (end == len(b) || b[end] == c) {
				add(i+1, end)
			}
			i = end + 1
		case c == '@' || c == '#' || isNameByte(c):
			start := i
			i = nameEnd(b, i)
			isFunction := i < len(b) && b[i] == '('
			if !isFunction && c != '@' {
				continue
			}
			switch name := unescapeCSS(b[start:i]); {
			case markup.EqualFold(name, "@import"):
				wantsURL = true
			case markup.EqualFold(name, "@namespace"):
				namespace = true
			case markup.EqualFold(name, "image-set"), markup.EqualFold(name, "-webkit-image-set"):
				imageSet = depth + 1
			case markup.EqualFold(name, "url"):
				i = markup.Skip(b, i+1, markup.Spaces)
				wantsURL = i < len(b) && (b[i] == '"' || b[i] == '\'')
				if wantsURL {
					depth++
					continue
				}
				end := cssUntil(b, i, markup.Spaces|1<<')'|1<<'('|1<<'"'|1<<'\'')
				if next := markup.Skip(b, end, markup.Spaces); next == len(b) || b[next] == ')' {
					add(i, end)
				}
				i = cssUntil(b, end, 1<<')') + 1
			}
		default:
			i++
			switch c {
			case '(':
				depth++
			case ')':
				if depth == imageSet {
					imageSet = -1
				}
				depth = max(depth-1, 0)
			case ';', '{', '}':
				namespace, imageSet = false, -1
			}
		}
	}
}

const newlines = 1<<'\n' | 1<<'\r' | 1<<'\f'

func isNameByte(c byte) bool {
	return markup.IsLetter(c) || markup.In(digits|1<<'-', c) || c == '_' || c == '\\' || c >= utf8.RuneSelf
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

// cssUntil is until for text in which a backslash escapes what follows.
func cssUntil(b []byte, i int, set uint64) int {
	for i < len(b) && !markup.In(set, b[i]) {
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
	n = skipFunc(b[:min(len(b), 7)], 1, isHex)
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
	case markup.In(newlines, b[n]), n > 1 && markup.In(markup.Spaces, b[n]):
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
		i := markup.Find(b, 0, '\\')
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
