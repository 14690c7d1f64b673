package tree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

// parseHead reads the page up to and including the body's start tag.
func (b *builder) parseHead() bool {
	for b.body == nil {
		text, kind := b.nextToken()
		if !isSpace(text) {
			return false
		}
		if b.head != nil { // earlier white space is dropped
			b.addText(text)
		}
		if !b.addHeadToken(kind) {
			return false
		}
	}
	return true
}

func (b *builder) addHeadToken(kind markup.TokenKind) bool {
	switch kind {
	case markup.StartTag:
		var t tag
		return b.startTag(&t) && b.startInHead(&t)
	case markup.EndTag:
		if b.top != b.head || b.tagAtom() != atom.Head {
			return false
		}
		b.pop()
		return !b.CutShort
	case markup.Comment:
		return b.addComment()
	case markup.Declaration:
		return b.top.Type == html.DocumentNode && !b.hasDoctype && b.addDeclaration()
	}
	return false
}

// startInHead handles a start tag. It opens <html> and <head> if the page leaves them out.
func (b *builder) startInHead(t *tag) bool {
	if b.top.Type == html.DocumentNode && t.atom != atom.Html {
		b.push(&tag{name: "html", atom: atom.Html})
	}
	if b.head == nil && t.atom != atom.Html && t.atom != atom.Head {
		b.push(&tag{name: "head", atom: atom.Head})
		b.head = b.top
	}
	switch t.atom {
	case atom.Html:
		return b.top.Type == html.DocumentNode && b.addElement(t)
	case atom.Head:
		isFirst := b.head == nil
		b.push(t)
		b.head = b.top
		return isFirst
	case atom.Base, atom.Link, atom.Meta, atom.Noscript, atom.Script, atom.Style, atom.Title:
		return b.top == b.head && b.addElement(t)
	case atom.Body:
		b.popWhile(func(open atom.Atom) bool { return open == atom.Head })
		b.push(t)
		b.body = b.top
		return true
	}
	return false
}

// addDeclaration adds a doctype or an XML declaration. x/net/html reads all but the usual one.
func (b *builder) addDeclaration() bool {
	source := b.src[b.Start:b.Position()]
	if markup.EqualFold(b.bytes[b.Start:b.Position()], "<!doctype html>") {
		b.add(b.top, html.DoctypeNode, "html")
	} else {
		doc, err := html.Parse(strings.NewReader(source))
		if err != nil || doc.FirstChild.Type == html.ElementNode {
			return false
		}
		b.add(b.top, doc.FirstChild.Type, doc.FirstChild.Data).Attr = doc.FirstChild.Attr
	}
	b.hasDoctype = b.top.LastChild.Type == html.DoctypeNode
	return true
}
