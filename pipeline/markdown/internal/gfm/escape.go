package gfm

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Label returns any text as Markdown for one line, which may stand between the brackets of a link.
func Label(text string) string { return escaper{brackets: true}.escape(Printable(dom.OneLine(text))) }

// escaper keeps text from being read as Markdown or HTML. Its fields add characters that matter only in some places.
type escaper struct{ brackets, dollars bool }

func (e escaper) escape(text string) string {
	var out strings.Builder
	start := 0
	for i := range len(text) {
		if replacement := e.replacement(text, i); replacement != "" {
			out.WriteString(text[start:i])
			out.WriteString(replacement)
			start = i + 1
		}
	}
	if start == 0 {
		return text
	}
	out.WriteString(text[start:])
	return out.String()
}

// replacement returns what to write for the byte at i, or "" if it can stay.
func (e escaper) replacement(text string, i int) string {
	needed := false
	switch text[i] {
	case '\\', '*', '`', '[', '~':
		needed = true
	case ']':
		needed = e.brackets
	case '$':
		needed = e.dollars
	case '_':
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		after, _ := utf8.DecodeRuneInString(text[i+1:])
		needed = !isLetterOrDigit(before) || !isLetterOrDigit(after)
	case '<':
		if !strings.HasPrefix(text[i:], "< ") && !strings.HasPrefix(text[i:], "<= ") {
			return "&lt;"
		}
	case '&':
		if looksLikeReference(text[i:]) {
			return "&amp;"
		}
	}
	if needed {
		return `\` + text[i:i+1]
	}
	return ""
}

func isLetterOrDigit(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// looksLikeReference reports whether a parser might decode the start of the text, as in "&copy;".
func looksLikeReference(text string) bool {
	rest := strings.TrimLeftFunc(text[1:], func(c rune) bool { return c == '#' || isLetterOrDigit(c) })
	return strings.HasPrefix(rest, ";")
}

// escapeLineStart keeps escaped text from starting a heading, list, quotation or table.
func escapeLineStart(text string) string {
	switch text[0] {
	case '#', '>', '-', '+', '=', '|', ':':
		return `\` + text
	}
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text && (rest == "." || rest == ")" || strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}

func codeSpan(code string) string {
	ticks := strings.Repeat("`", longestBackticks(code)+1)
	if code[0] == '`' || code[len(code)-1] == '`' {
		return ticks + " " + code + " " + ticks
	}
	return ticks + code + ticks
}

func longestBackticks(text string) (longest int) {
	for start := strings.IndexByte(text, '`'); start >= 0; start = strings.IndexByte(text, '`') {
		rest := strings.TrimLeft(text[start:], "`")
		longest = max(longest, len(text)-start-len(rest))
		text = rest
	}
	return longest
}

// Destination escapes what would end a link's target. It changes the URL only where a backslash cannot do that.
func Destination(target string) string {
	if !strings.ContainsFunc(target, mayEndTarget) {
		return target
	}
	var out strings.Builder
	for i, c := range target {
		switch {
		case !mayEndTarget(c), c == '&' && !looksLikeReference(target[i:]):
			out.WriteRune(c)
		case c == '(' || c == ')' || c == '\\' || c == '&':
			out.WriteString(`\` + string(c))
		default:
			for _, b := range []byte(string(c)) {
				fmt.Fprintf(&out, "%%%02X", b)
			}
		}
	}
	return out.String()
}

func mayEndTarget(c rune) bool {
	switch c {
	case '(', ')', '\\', '&', '<', '>', '`', '|':
		return true
	}
	return c <= ' ' || c > '~' && !unicode.IsPrint(c)
}

// safeTeX puts a formula on one line, without its comments. A parser that knows no formulas reads TeX as Markdown, so
// a space, which TeX ignores, goes into whatever would be a tag or a link.
func safeTeX(source string) string {
	var out strings.Builder
	source = Printable(source)
	lastBreak := strings.LastIndexByte(source, '\n')
	inComment, escaped := false, false
	for i, c := range source {
		startsComment := c == '%' && !escaped && i < lastBreak
		inComment = startsComment || (inComment && c != '\n')
		escaped = c == '\\' && !escaped
		switch {
		case inComment:
		case c == '`':
			out.WriteRune('‘')
		case c == '<', c == ']' && strings.HasPrefix(source[i+1:], "("):
			out.WriteString(string(c) + " ")
		default:
			out.WriteRune(c)
		}
	}
	return dom.OneLine(out.String())
}

// Printable removes the characters that could drive a terminal, and those that only guide line breaking.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		if isUnprintable(c) {
			return -1
		}
		return c
	}, text)
}

func isUnprintable(c rune) bool {
	const softHyphen, zeroWidthSpace, byteOrderMark = '\u00ad', '\u200b', '\ufeff'
	isControl := unicode.IsControl(c) && c != '\n' && c != '\t'
	return isControl || c == softHyphen || c == zeroWidthSpace || c == byteOrderMark
}
