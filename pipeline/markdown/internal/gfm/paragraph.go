package gfm

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// emphasis is a set of the ways to stress text.
type emphasis uint8

const (
	strong emphasis = 1 << iota
	italic
	struck
)

// style is how a piece of inline content is shown.
type style struct {
	emphasis emphasis
	link     string
}

// gap is what separates a piece from the one before it. Of two gaps in a row, the greater counts.
type gap uint8

const (
	noGap gap = iota
	space
	lineBreak
)

type pieceKind uint8

const (
	textPiece pieceKind = iota
	codePiece
	formulaPiece // TeX with its dollars
	markupPiece  // Markdown or HTML that is ready to write
)

// piece is a run of inline content in one style. White space at its ends is kept apart from it, as gaps, because
// Markdown allows none just inside a mark of emphasis.
type piece struct {
	style style
	// start and end are positions in the paragraph's text.
	start, end int32
	kind       pieceKind
	gap        gap
}

// paragraph gathers the inline content of a paragraph, heading or table cell.
type paragraph struct {
	text   []byte
	pieces []piece
	// gap will come before the next piece.
	gap gap
	// bullet is true between the start of a list item in a table cell and its first piece.
	bullet bool
	// linkBytes is the most that the targets of links can have added to all paragraphs so far.
	linkBytes int
	// list is kept for its memory.
	list tokenList
}

func (p *paragraph) empty() bool { return len(p.pieces) == 0 }

func (p *paragraph) addGap(g gap) { p.gap = max(p.gap, g) }

func (p *paragraph) addText(text string, s style) { p.addWords(textPiece, text, s) }

// addWords adds text with its white space collapsed, as a browser shows it.
func (p *paragraph) addWords(kind pieceKind, text string, s style) {
	start := 0
	for i, c := range text {
		if (c > ' ' && c < 0x7f) || (!unicode.IsSpace(c) && !isUnprintable(c)) {
			continue
		}
		p.add(kind, text[start:i], s)
		start = i + utf8.RuneLen(c)
		if unicode.IsSpace(c) {
			p.addGap(space)
		}
	}
	p.add(kind, text[start:], s)
}

// add appends content as it is. It extends the last piece if that has the same kind and style.
func (p *paragraph) add(kind pieceKind, content string, s style) {
	if content == "" {
		return
	}
	if p.bullet {
		p.bullet = false
		p.add(textPiece, "•", style{})
		p.gap = space
	}
	if kind == formulaPiece && !p.empty() && p.pieces[len(p.pieces)-1].kind == formulaPiece {
		p.addGap(space) // or their dollars would join
	}
	if !p.extendsLast(kind, s) {
		if p.empty() || p.pieces[len(p.pieces)-1].style != s {
			p.linkBytes += len(s.link)
		}
		p.pieces = append(p.pieces, piece{kind: kind, style: s, gap: p.gap, start: int32(len(p.text))})
	} else if p.gap == space {
		p.text = append(p.text, ' ')
	}
	p.text = append(p.text, content...)
	p.pieces[len(p.pieces)-1].end = int32(len(p.text))
	p.gap = noGap
}

func (p *paragraph) extendsLast(kind pieceKind, s style) bool {
	if p.empty() || p.gap == lineBreak || kind > codePiece {
		return false
	}
	last := &p.pieces[len(p.pieces)-1]
	return last.kind == kind && last.style == s
}

// place is where a paragraph's Markdown will stand, which decides what must be escaped.
type place uint8

const (
	inParagraph place = iota
	inHeading
	inCell
)

// take returns the paragraph as Markdown, and empties it.
func (p *paragraph) take(where place) string {
	if p.empty() {
		p.gap, p.bullet = noGap, false
		return ""
	}
	p.pieces[0].gap = noGap
	p.movePunctuationOutOfEmphasis()
	text := join(p.tokens(where))
	*p = paragraph{text: p.text[:0], pieces: p.pieces[:0], linkBytes: p.linkBytes, list: p.list}
	switch {
	case where == inCell: // a bar ends a cell even inside code
		return strings.ReplaceAll(text, "|", `\|`)
	case where == inHeading && strings.HasSuffix(" "+strings.TrimRight(text, "#"), " "): // these would close it
		return text[:len(text)-1] + `\#`
	case where == inParagraph && looksLikeDefinition(text):
		return "<span></span>" + text
	}
	return text
}

// looksLikeDefinition recognises a link whose code has "]:", which a parser would take for "[label]: URL".
func looksLikeDefinition(text string) bool {
	label, _, _ := strings.Cut(text, "](")
	return text[0] == '[' && strings.Count(label, "]:") > strings.Count(label, `\]:`)
}

// tokens returns the paragraph's content and marks in the order to write them.
func (p *paragraph) tokens(where place) []token {
	list := &p.list
	list.tokens = list.tokens[:0]
	// Two dollars could be read as the ends of a formula.
	escapeDollars := bytes.Count(p.text, []byte("$")) > 1
	for i, piece := range p.pieces {
		list.closeAllBut(piece.style)
		switch {
		case piece.gap == space:
			list.addContent(" ")
		case piece.gap == lineBreak && where == inParagraph:
			list.addContent("  \n")
		case piece.gap == lineBreak:
			list.addContent("<br>")
		}
		list.openAll(p.pieces[i:])
		content := string(p.text[piece.start:piece.end])
		switch piece.kind {
		case textPiece:
			content = escaper{brackets: piece.style.link != "", dollars: escapeDollars}.escape(content)
			if where == inParagraph && (i == 0 || piece.gap == lineBreak) {
				content = escapeLineStart(content)
			}
		case codePiece:
			content = codeSpan(content)
		}
		list.addContent(content)
	}
	list.closeAllBut(style{})
	return list.tokens
}

// movePunctuationOutOfEmphasis turns "**Note:**text" into "**Note**:text". Markdown does not see a mark that has
// punctuation on its inner side and a letter on its outer side, as is usual in Chinese and Japanese.
func (p *paragraph) movePunctuationOutOfEmphasis() {
	for i := 1; i < len(p.pieces); i++ {
		left, right := &p.pieces[i-1], &p.pieces[i]
		if right.gap != noGap || left.kind != textPiece || right.kind != textPiece || left.style.link != right.style.link {
			continue
		}
		leftText, rightText := p.text[left.start:left.end], p.text[right.start:right.end]
		beforeEdge, _ := utf8.DecodeLastRune(leftText)
		afterEdge, _ := utf8.DecodeRune(rightText)
		switch {
		case right.style.emphasis == 0 && !isSurelyPunctuation(afterEdge):
			if kept := bytes.TrimRightFunc(leftText, isPunctuationOrSpace); len(kept) > 0 {
				left.end = left.start + int32(len(kept))
			}
			right.start = left.end
		case left.style.emphasis == 0 && !isSurelyPunctuation(beforeEdge):
			if kept := bytes.TrimLeftFunc(rightText, isPunctuationOrSpace); len(kept) > 0 {
				right.start = right.end - int32(len(kept))
			}
			left.end = right.start
		}
	}
}

func isPunctuationOrSpace(c rune) bool { return c == ' ' || mayBePunctuation(c) }
