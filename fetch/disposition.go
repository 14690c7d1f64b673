package fetch

import (
	"fmt"
	"iter"
	"mime"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// parameters yields the name=value pairs of a header, with names in lower case. Unlike mime.ParseMediaType it takes
// what browsers take: bare values with spaces, repeated names, a quote never closed, stray semicolons.
func parameters(s string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for {
			name, rest, ok := strings.Cut(s, "=")
			if !ok {
				return
			}
			name = name[strings.LastIndexByte(name, ';')+1:]
			var value string
			rest = strings.TrimSpace(rest)
			if strings.HasPrefix(rest, `"`) {
				value, s = unquote(rest[1:])
			} else {
				value, s, _ = strings.Cut(rest, ";")
			}
			if !yield(strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

// unquote reads up to a closing quote. A backslash that escapes nothing stays: it is a Windows path's.
func unquote(s string) (value, rest string) {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			return b.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) && (s[i+1] == '"' || s[i+1] == '\\') {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), ""
}

// dispositionName returns the file name in a Content-Disposition header (RFC 6266), or "".
func dispositionName(header string) string {
	var plain, extended, continued string
	for name, value := range parameters(header) {
		switch {
		case name == "filename" && plain == "":
			plain = plainName(value)
		case name == "filename*" && extended == "":
			extended = extendedName(value)
		case name == "filename*0*":
			continued += extendedName(value)
		case strings.HasPrefix(name, "filename*") && name != "filename*":
			continued += plainName(value)
		}
	}
	for _, name := range [...]string{extended, continued, plain} {
		name = lastPart(name)
		if name != "" {
			return name
		}
	}
	return ""
}

// plainName undoes the encodings that servers use where the standard allows none: mail's words and percent signs.
func plainName(value string) string {
	if decoded, err := new(mime.WordDecoder).DecodeHeader(value); err == nil {
		value = decoded
	}
	if decoded, err := url.PathUnescape(value); err == nil && utf8.ValidString(decoded) {
		value = decoded
	}
	return value
}

// extendedName reads charset'language'text (RFC 8187), in the two charsets that HTTP has known.
func extendedName(value string) string {
	parts := strings.SplitN(value, "'", 3)
	if len(parts) != 3 || !strings.EqualFold(parts[0], "utf-8") && !strings.EqualFold(parts[0], "iso-8859-1") {
		return ""
	}
	name, _ := url.PathUnescape(parts[2])
	return name
}

// lastPart drops a name's folders and the characters that could hide what it is.
func lastPart(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.Windows1252.NewDecoder().String(name)
	}
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:]))
	if strings.Trim(name, ".") == "" {
		return ""
	}
	return name
}

// escapeInvalidUTF8 percent-encodes a header's bytes in a legacy charset, so that they go back as they came.
func escapeInvalidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b []byte
	for _, c := range []byte(s) {
		if c < utf8.RuneSelf {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, "%%%02X", c)
		}
	}
	return string(b)
}
