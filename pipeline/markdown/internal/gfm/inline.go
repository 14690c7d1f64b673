package gfm

import (
	"cmp"
	"strings"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

func (w *writer) inline(n *visible.Node) {
	w.checkbox(n)
	switch n.Tag {
	case atom.A:
		w.link(n)
	case atom.B, atom.Strong:
		w.emphasised(n, strong)
	case atom.I, atom.Em, atom.Var, atom.Cite, atom.Dfn:
		w.emphasised(n, italic)
	case atom.Del, atom.S, atom.Strike:
		w.emphasised(n, struck)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		w.code(n)
	case atom.Sup, atom.Sub:
		w.script(n)
	case atom.Q:
		w.enclosed("“", n, "”")
	case atom.Rt: // the reading of a Chinese or Japanese word
		w.enclosed("(", n, ")")
	case atom.Br:
		w.lineBreak()
	case atom.Img:
		w.image(extract.PictureSource(n.Source), n.Attr("alt"))
	case atom.Iframe, atom.Frame, atom.Video, atom.Audio:
		w.embedded(n)
	case atom.Object:
		if strings.HasPrefix(n.Attr("type"), "image/") { // DocBook's way to show a drawing
			w.image(n.Attr("data"), "")
		} else {
			w.children(n)
		}
	case atom.Button, atom.Label: // these are boxes, so their words do not join their neighbours'
		w.enclosed(" ", n, " ")
	default:
		if isStruck(n) {
			w.emphasised(n, struck)
		} else {
			w.children(n)
		}
	}
}

// isStruck recognises words that a style strikes out, such as a former price.
func isStruck(n *visible.Node) bool {
	return strings.Contains(dom.Style(n.Source, "text-decoration"), "line-through") ||
		dom.HasClass(n.Source, "line-through")
}

func (w *writer) enclosed(before string, n *visible.Node, after string) {
	w.paragraph.addText(before, w.style)
	w.children(n)
	w.paragraph.addText(after, w.style)
}

func (w *writer) emphasised(n *visible.Node, e emphasis) {
	outer := w.style.emphasis
	w.style.emphasis |= e
	w.children(n)
	w.style.emphasis = outer
}

func (w *writer) lineBreak() {
	switch {
	case w.mode == blocksAsWords:
		w.paragraph.addGap(space)
	case w.paragraph.gap == lineBreak: // two in a row are how many pages end a paragraph
		w.endParagraph()
	default:
		w.paragraph.addGap(lineBreak)
	}
}

// script writes a superscript or subscript as HTML, without which 2³¹ would read as 231.
func (w *writer) script(n *visible.Node) {
	if n.Size.Text == 0 || n.Has(visible.Blocks) {
		w.children(n)
		return
	}
	w.paragraph.add(markupPiece, "<"+n.Tag.String()+">", w.style)
	w.childrenIn(blocksAsWords, n)
	w.paragraph.add(markupPiece, "</"+n.Tag.String()+">", w.style)
}

// code writes inline code. Markdown has no links inside code, so a link that covers all of it goes round it.
func (w *writer) code(n *visible.Node) {
	if n.Has(visible.Blocks) {
		w.children(n)
		return
	}
	codeStyle := w.style
	var text strings.Builder
	n.Walk(func(inner *visible.Node) bool {
		text.WriteString(inner.Text)
		if inner.Tag == atom.A && inner.Size.Text == n.Size.Text && codeStyle.link == "" {
			codeStyle.link = w.target(inner.Attr("href"))
		}
		return true
	})
	w.paragraph.addWords(codePiece, text.String(), codeStyle)
}

func (w *writer) link(a *visible.Node) {
	href := a.Attr("href")
	// A heading that links to itself reads better as plain text.
	isOwnHeading := strings.HasPrefix(href, "#") && (a.Parent.HeadingLevel() > 0 || a.Has(visible.Headings))
	target := ""
	if !isOwnHeading && w.style.link == "" && (a.Size.Text > 0 || a.Has(visible.Pictures)) {
		target = w.target(href)
	}
	switch {
	case target == "":
		w.children(a)
	case w.mode == blocksAllowed && a.Has(visible.Headings|visible.CodeBlocks|visible.Tables|visible.Lists):
		w.card(a, target)
	default:
		w.linkedWords(a, target)
	}
}

func (w *writer) linkedWords(a *visible.Node, target string) {
	if a.Has(visible.Blocks) {
		w.endParagraph()
	}
	w.style.link = target
	w.childrenIn(blocksAsWords, a)
	w.style.link = ""
	if a.Has(visible.Blocks) {
		w.endParagraph()
	}
}

// card writes a link round blocks, which Markdown does not have. The link goes to the first heading, or else follows.
func (w *writer) card(a *visible.Node, target string) {
	w.cardLink = target
	w.children(a)
	w.endParagraph()
	if w.cardLink != "" {
		w.paragraph.addText(target, style{link: target})
		w.endParagraph()
	}
	w.cardLink = ""
}

func (w *writer) image(ref, alt string) {
	if target := w.target(ref); target != "" {
		w.paragraph.add(markupPiece, "!["+Label(alt)+"]("+Destination(target)+")", w.style)
	}
}

// embedded writes a link to a frame or a recording.
func (w *writer) embedded(n *visible.Node) {
	ref := n.Attr("src")
	for _, child := range htmldom.AllChildElements(n.Source) {
		if child.DataAtom == atom.Source {
			ref = cmp.Or(ref, dom.Attr(child, "src"))
		}
	}
	if target := w.target(ref); target != "" {
		w.paragraph.addGap(space)
		w.paragraph.addText(cmp.Or(n.Attr("title"), ref), style{link: target})
		w.paragraph.addGap(space)
	}
}

// target returns the full URL of a reference. It returns "" for one that runs a script or carries its own content.
func (w *writer) target(ref string) string {
	if strings.TrimSpace(ref) == "" || w.overLimit() {
		return ""
	}
	target := w.absolute(ref)
	w.urlBytes += max(len(target), w.baseLength) // resolving reads the base even if little of it remains
	scheme, _, _ := strings.Cut(target, ":")
	switch strings.ToLower(scheme) {
	case "javascript", "vbscript", "data", "about", "blob":
		return ""
	}
	return target
}
