package tree

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// addElement opens the element of a start tag. It also closes one that holds nothing, or only text.
func (b *builder) addElement(t *tag) bool {
	switch t.atom {
	case atom.Svg:
		return b.addSVG(t)
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr:
		b.push(t)
		b.pop()
	case atom.Iframe, atom.Noscript, atom.Script, atom.Style, atom.Textarea, atom.Title:
		text, ok := b.rawText()
		if t.atom == atom.Textarea || t.atom == atom.Title {
			text = html.UnescapeString(text)
		}
		b.push(t)
		if t.atom == atom.Noscript {
			b.noscripts = append(b.noscripts, b.top)
		}
		b.addText(text)
		b.pop()
		return ok
	default:
		b.push(t)
	}
	return true
}

// prepareFor closes the elements that a start tag ends, and opens those that it implies.
func (b *builder) prepareFor(a atom.Atom) bool {
	top := b.top.DataAtom
	switch {
	case b.selects > 0:
		return (a == atom.Option && top == atom.Optgroup) ||
			(top == atom.Select && (a == atom.Option || a == atom.Optgroup))
	case isTablePart(a) || a == atom.Col:
		return b.prepareInTable(a)
	case holdsTableParts(top):
		return false
	}
	switch a {
	case atom.Span, atom.Code: // the commonest
		return true
	case atom.A:
		return b.links == 0
	case atom.Button:
		return b.buttons == 0
	case atom.Table: // whether it ends a paragraph depends on the doctype
		return b.paragraphs == 0
	case atom.Form:
		return b.forms == 0 && b.closeParagraph()
	case atom.Hr:
		return b.closeParagraph()
	case atom.Li, atom.Dd, atom.Dt:
		return b.closeParagraph() && b.closeListItem(a)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return b.closeParagraph() && !isHeading(b.top.DataAtom)
	case atom.Applet, atom.Basefont, atom.Bgsound, atom.Body, atom.Frame, atom.Frameset, atom.Head, atom.Html, atom.Image,
		atom.Keygen, atom.Listing, atom.Marquee, atom.Math, atom.Nobr, atom.Noembed, atom.Noframes, atom.Object,
		atom.Optgroup, atom.Option, atom.Plaintext, atom.Rb, atom.Rp, atom.Rt, atom.Rtc,
		atom.Template, atom.Title, atom.Xmp:
		return false
	}
	return !isBlock(a) || b.closeParagraph()
}

// closeParagraph ends the open paragraph, if any, together with the spans inside it.
func (b *builder) closeParagraph() bool {
	if b.paragraphs == 0 {
		return true
	}
	b.popWhile(func(open atom.Atom) bool { return open == atom.Span })
	if b.top.DataAtom != atom.P {
		return false
	}
	b.pop()
	return true
}

// closeListItem ends the item before a new one, and checks that no other would be ended.
func (b *builder) closeListItem(a atom.Atom) bool {
	ends := func(open atom.Atom) bool {
		return open == a || (a != atom.Li && (open == atom.Dd || open == atom.Dt))
	}
	if ends(b.top.DataAtom) {
		b.pop()
		return true
	}
	for n := b.top; n != b.body && !ends(n.DataAtom); n = n.Parent {
		switch n.DataAtom {
		case atom.Ul, atom.Ol, atom.Dl, atom.Menu:
			return true
		}
	}
	return false
}

func (b *builder) prepareInTable(a atom.Atom) bool {
	if a == atom.Col {
		return b.top.DataAtom == atom.Colgroup
	}
	b.popWhile(func(open atom.Atom) bool { return hasOptionalEnd(open) || tableLevel(open) >= tableLevel(a) })
	if a == atom.Tr && b.top.DataAtom == atom.Table {
		b.push(&tag{name: "tbody", atom: atom.Tbody})
	}
	top := b.top.DataAtom
	return tableLevel(top) == tableLevel(a)-1 && top != atom.Caption && top != atom.Colgroup
}

// tableLevel is an element's depth in a table, from 1 for the table to 4 for a cell, and 0 for other elements.
func tableLevel(a atom.Atom) int {
	switch a {
	case atom.Table:
		return 1
	case atom.Caption, atom.Colgroup, atom.Thead, atom.Tbody, atom.Tfoot:
		return 2
	case atom.Tr:
		return 3
	case atom.Td, atom.Th:
		return 4
	}
	return 0
}

func isTablePart(a atom.Atom) bool { return tableLevel(a) > 1 }

func holdsTableParts(a atom.Atom) bool {
	level := tableLevel(a)
	return level > 0 && level < 4 && a != atom.Caption
}

func hasOptionalEnd(a atom.Atom) bool {
	return a == atom.P || a == atom.Li || a == atom.Dd || a == atom.Dt
}

func isHeading(a atom.Atom) bool {
	return a == atom.H1 || a == atom.H2 || a == atom.H3 || a == atom.H4 || a == atom.H5 || a == atom.H6
}

// isBlock lists the elements whose start ends a paragraph and whose end closes those with an optional end.
func isBlock(a atom.Atom) bool {
	switch a {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup, atom.Main,
		atom.Menu, atom.Nav, atom.Ol, atom.Pre, atom.Search, atom.Section, atom.Summary, atom.Ul:
		return true
	}
	return hasOptionalEnd(a)
}

func isFormatting(a atom.Atom) bool {
	switch a {
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike,
		atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}
