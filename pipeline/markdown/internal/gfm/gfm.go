// Package gfm writes a visible tree as GitHub Flavored Markdown.
//
// It writes in one pass, with work in proportion to the output, and stops at a limit. Text from the page stays text:
// the only HTML in the output is <br>, <sup> and <sub>, and a few more plain tags where Markdown has no other way.
package gfm

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// Write returns the Markdown of the nodes, which must be measured. It ends in a line break unless it is empty.
// absolute turns a reference in the page into a full URL.
//
// Write reports false if it would have to write more than limit bytes, or to resolve as many bytes of URLs.
func Write(nodes []*visible.Node, absolute func(ref string) string, limit int) ([]byte, bool) {
	w := writer{absolute: absolute, out: output{limit: limit}, baseLength: len(absolute(""))}
	for _, n := range nodes {
		w.node(n)
		w.endParagraph()
	}
	return w.out.text.Bytes(), !w.overLimit()
}

// writer walks the tree. It gathers inline content in a paragraph, and writes that to the output where a block ends.
type writer struct {
	absolute  func(ref string) string
	out       output
	paragraph paragraph
	// style applies to the inline content that is added next.
	style style
	mode  mode
	// cardLink is the target of an open link round blocks, until a heading or paragraph takes it.
	cardLink string

	// urlBytes counts the work of resolving URLs, each of which costs at least baseLength.
	urlBytes, baseLength int
	// stopped is true once a limit has been passed.
	stopped bool
}

// mode says what becomes of blocks in a place where Markdown allows only inline content.
type mode uint8

const (
	blocksAllowed mode = iota
	blocksAsLines      // in a table cell
	blocksAsWords      // in a heading, a link or a superscript
)

func (w *writer) overLimit() bool {
	const maxPieces = 250_000 // in one paragraph; each takes about 400 bytes until the paragraph is written
	w.stopped = w.stopped || w.out.full() || max(w.urlBytes, w.paragraph.linkBytes) > w.out.limit ||
		len(w.paragraph.pieces) > maxPieces
	return w.stopped
}

func (w *writer) children(n *visible.Node) {
	for child := range n.Children() {
		if w.overLimit() {
			return
		}
		w.node(child)
	}
}

func (w *writer) node(n *visible.Node) {
	switch n.Kind {
	case visible.Text:
		w.paragraph.addText(n.Text, w.style)
	case visible.Inline:
		w.inline(n)
	case visible.Formula:
		w.paragraph.add(formulaPiece, "$"+safeTeX(n.Text)+"$", w.style)
	default:
		if n.Tag == atom.Div {
			w.checkbox(n)
		}
		w.endParagraph()
		w.block(n)
		w.endParagraph()
	}
}

// endParagraph marks the edge of a block.
func (w *writer) endParagraph() {
	switch w.mode {
	case blocksAsWords:
		w.paragraph.addGap(space)
	case blocksAsLines:
		w.paragraph.addGap(lineBreak)
	case blocksAllowed:
		if !w.overLimit() {
			w.out.writeParagraph(w.paragraph.take(inParagraph))
		}
	}
}

func (w *writer) block(n *visible.Node) {
	switch {
	case n.Kind == visible.Code:
		w.codeBlock(n)
	case n.Kind == visible.DisplayFormula && w.mode == blocksAllowed:
		w.paragraph.add(formulaPiece, "$$"+safeTeX(n.Text)+"$$", style{})
	case n.Kind == visible.DisplayFormula:
		w.paragraph.add(formulaPiece, "$"+safeTeX(n.Text)+"$", w.style)
	case n.Kind == visible.TabLabel, n.Tag == atom.P && isBoxTitle(n):
		w.emphasised(n, strong)
	case n.Tag == atom.Li && w.mode == blocksAsLines:
		w.paragraph.bullet = true
		w.children(n)
	case w.mode != blocksAllowed:
		w.children(n)
	case n.HeadingLevel() > 0:
		w.heading(n)
	default:
		w.structure(n)
	}
}

// isBoxTitle recognises the title of a note or a warning, which is a paragraph that a style sheet makes bold.
func isBoxTitle(p *visible.Node) bool {
	return dom.HasClass(p.Source, "admonition-title", "rubric", "topic-title", "custom-block-title",
		"markdown-alert-title")
}

func (w *writer) structure(n *visible.Node) {
	switch n.Tag {
	case atom.Ul, atom.Ol, atom.Menu, atom.Dir:
		w.list(n)
	case atom.Li:
		w.item("- ", n)
	case atom.Dl:
		w.definitions(n)
	case atom.Dt:
		w.term(n)
	case atom.Blockquote:
		w.out.open("> ", "> ")
		w.children(n)
		w.endParagraph()
		w.out.close()
	case atom.Table:
		w.table(n)
	case atom.Hr:
		w.out.addRule()
	default:
		w.children(n)
	}
}

func (w *writer) heading(n *visible.Node) {
	outer := w.style
	w.style.emphasis = 0
	if w.cardLink != "" {
		w.style.link = w.cardLink
		w.cardLink = ""
	}
	w.childrenIn(blocksAsWords, n)
	w.style = outer
	text := w.paragraph.take(inHeading)
	if text != "" {
		w.out.writeBlock(strings.Repeat("#", n.HeadingLevel()) + " " + text)
	}
}

// childrenIn writes the children of n in a mode, or in the present one if that is stricter.
func (w *writer) childrenIn(m mode, n *visible.Node) {
	outer := w.mode
	w.mode = max(outer, m)
	w.children(n)
	w.mode = outer
}

func (w *writer) codeBlock(n *visible.Node) {
	code := Printable(n.Text)
	switch {
	case strings.TrimSpace(code) == "":
	case w.mode == blocksAllowed:
		w.out.writeBlock(Fenced(code, n.Language()))
	default:
		for line := range strings.SplitSeq(code, "\n") {
			if w.overLimit() {
				return
			}
			w.paragraph.add(codePiece, strings.TrimRight(line, " \t"), w.style)
			w.endParagraph()
		}
	}
}

// Fenced returns text as a fenced code block.
func Fenced(code, language string) string {
	fence := strings.Repeat("`", max(3, longestBackticks(code)+1))
	return fence + language + "\n" + code + "\n" + fence
}
