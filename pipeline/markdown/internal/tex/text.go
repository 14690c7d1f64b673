package tex

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// Delimiters says which marks in a page's text enclose a formula. Each value includes those before it.
type Delimiters int

const (
	// NoTypesetter is for a page with no sign of MathJax or KaTeX. Only what is clearly TeX counts, whatever its marks.
	NoTypesetter Delimiters = iota
	// Brackets adds the defaults of MathJax and KaTeX: all in $$…$$, \(…\), \[…\] and \begin{…}…\end{…}.
	Brackets
	// SingleDollars adds all in $…$, which a page must ask for because prices use the same sign.
	SingleDollars
)

// DelimitersOf returns the delimiters that a <script> or <link> element turns on for its page.
func DelimitersOf(n *html.Node) Delimiters {
	address := strings.ToLower(dom.Attr(n, "src") + dom.Attr(n, "href"))
	if strings.Contains(address, "mathjax") || strings.Contains(address, "katex") {
		return max(Brackets, delimitersInScript(dom.Attr(n, "onload")))
	}
	const maxConfigBytes = 8 << 10 // a longer script is a program or data
	if n.DataAtom != atom.Script || n.FirstChild == nil || len(n.FirstChild.Data) > maxConfigBytes {
		return NoTypesetter
	}
	return delimitersInScript(n.FirstChild.Data)
}

func delimitersInScript(script string) Delimiters {
	switch {
	case !strings.Contains(script, "MathJax") && !strings.Contains(script, "renderMathInElement"):
		return NoTypesetter
	case strings.Contains(script, `'$'`) || strings.Contains(script, `"$"`):
		return SingleDollars
	}
	return Brackets
}

// Scanner finds the formulas in one text, from left to right.
type Scanner struct {
	delimiters Delimiters
	// unclosed counts the searches that found no formula. Each may read the rest of the text, so they are limited.
	unclosed int
}

const maxUnclosed = 8

// NewScanner returns a scanner for one text.
func NewScanner(delimiters Delimiters) *Scanner { return &Scanner{delimiters: delimiters} }

// IsOpen reports whether the text read so far has an opening mark that is not closed.
func (s *Scanner) IsOpen() bool { return s.unclosed > 0 }

// Cut splits the text round its first formula.
func (s *Scanner) Cut(text string) (before string, formula Formula, after string, found bool) {
	if !strings.Contains(text, "$") && !strings.Contains(text, `\`) { // far quicker than IndexAny
		return text, Formula{}, "", false
	}
	for at := 0; s.unclosed < maxUnclosed; {
		skipped := strings.IndexAny(text[at:], `$\`)
		if skipped < 0 {
			break
		}
		at += skipped
		opening, closing := s.marksAt(text[at:])
		if closing == "" {
			at = min(at+2, len(text)) // also steps over an escaped dollar
			continue
		}
		source, rest, closed := strings.Cut(text[at+len(opening):], closing)
		if !closed {
			s.unclosed++
		}
		if closed && s.accepts(opening, source, rest) {
			if strings.HasPrefix(opening, `\begin`) {
				source = opening + source + closing
			}
			return text[:at], Formula{TeX: source, Display: opening != "$" && opening != `\(`}, rest, true
		}
		if closed && opening != closing { // the next search may read as far again
			s.unclosed++
		}
		at += len(opening)
	}
	return text, Formula{}, "", false
}

// marksAt returns the opening mark that the text starts with, and the mark that closes it.
func (s *Scanner) marksAt(text string) (opening, closing string) {
	const maxOpeningBytes = 32
	switch {
	case strings.HasPrefix(text, "$$"):
		return "$$", "$$"
	case strings.HasPrefix(text, `\(`):
		return `\(`, `\)`
	case strings.HasPrefix(text, `\[`):
		return `\[`, `\]`
	case strings.HasPrefix(text, `\begin{`) && s.delimiters != NoTypesetter:
		if end := strings.IndexByte(text[:min(len(text), maxOpeningBytes)], '}'); end > 0 {
			return text[:end+1], `\end` + text[len(`\begin`):end+1]
		}
	case text[0] == '$':
		return "$", "$"
	}
	return "", ""
}

func (s *Scanner) accepts(opening, source, rest string) bool {
	trimmed := strings.TrimSpace(source)
	isPrice := opening == "$" && rest != "" && '0' <= rest[0] && rest[0] <= '9' // "$5 or $10"
	switch {
	case trimmed == "" || isPrice:
		return false
	case opening == "$$":
		return s.delimiters != NoTypesetter || looksLikeTeX(source)
	case opening != "$":
		return s.delimiters != NoTypesetter || isClearlyTeX(source)
	case s.delimiters == SingleDollars:
		return true
	}
	return trimmed == source && (isClearlyTeX(source) || (s.delimiters == Brackets && looksLikeTeX(source)))
}

// isClearlyTeX tells TeX from a regular expression, a path or a shell's variables, which use the same signs.
func isClearlyTeX(source string) bool {
	for _, sign := range [...]string{
		"^{", "_{", `\frac`, `\sqrt`, `\sum`, `\int_`, `\left`, `\cdot`, `\times`, `\math`, `\text{`, `\begin{`, `\infty`,
		`\partial`, `\alpha`, `\beta`, `\gamma`, `\delta`, `\theta`, `\lambda`, `\sigma`, `\omega`,
		`\epsilon`, `\leq`, `\geq`,
	} {
		if strings.Contains(source, sign) {
			return true
		}
	}
	return false
}
