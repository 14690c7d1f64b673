package gfm

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is content that is ready to write, or a mark of emphasis whose form is not yet chosen.
type token struct {
	content string
	mark    emphasis
	closing bool
	asHTML  bool
}

// tokenList turns styled pieces into tokens whose marks nest properly.
type tokenList struct {
	tokens []token
	// open holds the open spans, outermost first. Each is one link or one kind of emphasis.
	open []style
}

func (l *tokenList) addContent(content string) { l.tokens = append(l.tokens, token{content: content}) }

// includes reports whether a span applies to content in this style.
func (s style) includes(span style) bool {
	return s.emphasis&span.emphasis != 0 || (span.link != "" && span.link == s.link)
}

// closeAllBut closes the spans that do not go on in the next style, and those inside them.
func (l *tokenList) closeAllBut(next style) {
	keep := 0
	for keep < len(l.open) && next.includes(l.open[keep]) {
		keep++
	}
	for _, span := range slices.Backward(l.open[keep:]) {
		if span.link != "" {
			l.addContent("](" + Destination(span.link) + ")")
		} else {
			l.tokens = append(l.tokens, token{mark: span.emphasis, closing: true})
		}
	}
	l.open = l.open[:keep]
}

// openAll opens the spans that the first piece needs. The one that lasts longest goes outside.
func (l *tokenList) openAll(pieces []piece) {
	wanted := pieces[0].style
	kept := len(l.open)
	for _, span := range [...]style{{link: wanted.link}, {emphasis: struck}, {emphasis: strong}, {emphasis: italic}} {
		if wanted.includes(span) && !slices.Contains(l.open, span) {
			l.open = append(l.open, span)
		}
	}
	slices.SortStableFunc(l.open[kept:], func(a, b style) int {
		for _, p := range pieces {
			switch inA, inB := p.style.includes(a), p.style.includes(b); {
			case !inA && !inB:
				return 0
			case !inB:
				return -1
			case !inA:
				return 1
			}
		}
		return 0
	})
	for _, span := range l.open[kept:] {
		if span.link != "" {
			l.openLink()
		} else {
			l.tokens = append(l.tokens, token{mark: span.emphasis})
		}
	}
}

func (l *tokenList) openLink() {
	if len(l.tokens) > 0 { // "![" would start a picture
		last := &l.tokens[len(l.tokens)-1]
		if text, found := strings.CutSuffix(last.content, "!"); found {
			last.content = text + `\!`
		}
	}
	l.addContent("[")
}

// join writes the tokens. Emphasis is written with stars and tildes where a parser is sure to read them as meant,
// and otherwise as HTML.
func join(tokens []token) string {
	if len(tokens) == 1 {
		return tokens[0].content
	}
	chooseForms(tokens, struck)
	chooseForms(tokens, strong|italic)
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text()
	}
	return strings.Join(texts, "")
}

func (t token) text() string {
	var marks, tag string
	switch t.mark {
	case strong:
		marks, tag = "**", "strong>"
	case italic:
		marks, tag = "*", "em>"
	case struck:
		marks, tag = "~~", "del>"
	default:
		return t.content
	}
	switch {
	case !t.asHTML:
		return marks
	case t.closing:
		return "</" + tag
	}
	return "<" + tag
}

// chooseForms sets asHTML for a family of marks that are written with the same character. An outermost span and all
// inside it get the same form.
func chooseForms(tokens []token, family emphasis) {
	start, depth, safe := 0, 0, true
	for i, t := range tokens {
		if t.mark&family == 0 {
			continue
		}
		if depth == 0 {
			start, safe = i, true
		}
		safe = safe && isSafeMark(tokens, i, family, depth)
		if t.closing {
			depth--
		} else {
			depth++
		}
		if depth > 0 || safe {
			continue
		}
		for j := start; j <= i; j++ {
			tokens[j].asHTML = tokens[j].asHTML || tokens[j].mark&family != 0
		}
	}
}

// isSafeMark applies CommonMark's rules for delimiter runs to the mark at i, which has depth spans open before it.
func isSafeMark(tokens []token, i int, family emphasis, depth int) bool {
	mark := tokens[i]
	inRun := func(j int) bool {
		return j >= 0 && j < len(tokens) && tokens[j].mark&family != 0 && !tokens[j].asHTML
	}
	first, last := i, i
	for inRun(first - 1) {
		first--
		if tokens[first].closing != mark.closing {
			return false // "**a***b*" has one run where two are meant
		}
	}
	for inRun(last+1) && tokens[last+1].closing == mark.closing {
		last++
	}
	before, after := ' ', ' '
	if first > 0 {
		before, _ = utf8.DecodeLastRuneInString(tokens[first-1].text())
	}
	if last+1 < len(tokens) {
		after, _ = utf8.DecodeRuneInString(tokens[last+1].text())
	}
	if family == struck && (before == '~' || after == '~') {
		return false // parsers differ on a tilde beside the mark, even an escaped one
	}
	if mark.closing {
		return canFlank(before, after)
	}
	if depth > 0 && first == i { // inside another span, it must not also be able to close that one
		return unicode.IsSpace(before) || (isSurelyPunctuation(before) && !mayBePunctuation(after))
	}
	return canFlank(after, before)
}

// canFlank reports whether a mark counts with these characters on its inner and outer sides.
func canFlank(inner, outer rune) bool {
	return !mayBePunctuation(inner) || unicode.IsSpace(outer) || isSurelyPunctuation(outer)
}

// mayBePunctuation and isSurelyPunctuation differ for symbols such as €, which count only since CommonMark 0.31.
func mayBePunctuation(c rune) bool { return unicode.IsPunct(c) || unicode.IsSymbol(c) }

func isSurelyPunctuation(c rune) bool {
	return unicode.IsPunct(c) || (c < utf8.RuneSelf && unicode.IsSymbol(c))
}
