// Package links finds, resolves and rewrites the references in HTML, CSS,
// sitemaps and feeds, without building a tree.
package links

import (
	"errors"

	"example.com/crawl/fetch/weburl"
)

// MaxRefs is the most references, and the most anchors, taken from one
// document. Nesting needs no limit in HTML or CSS: the scanners keep no stack.
const MaxRefs = 500_000

// ErrTooManyRefs reports a document that was abandoned at [MaxRefs].
var ErrTooManyRefs = errors.New("the document has more than 500000 links or anchors")

// Kind is what a document wants of a reference.
type Kind uint8

// The kinds of reference.
const (
	KindPage    Kind = iota // somewhere a reader may go
	KindAsset               // a file needed to show the document
	KindFrame               // a page shown inside this one
	KindFeed                // a sitemap, RSS or Atom feed
	KindRefresh             // where a meta refresh leads
)

// Document is a fetched page or stylesheet.
type Document struct {
	URL     weburl.URL // where it came from, after redirects
	Body    []byte
	Charset string // from the Content-Type header, or ""
}

// Ref is one reference in a document.
type Ref struct {
	// Text is the reference in UTF-8, with character references and CSS escapes
	// decoded and the query encoded as a browser would send it.
	Text []byte
	Kind Kind

	place place
	span  span
}

// Page is what a scan found. Its slices point into the body and the Scanner,
// and are valid until the body changes or the next scan.
type Page struct {
	Base     weburl.URL // what all Refs resolve against: <base>, or the document's URL
	Refs     []Ref
	Nofollow bool     // a robots meta tag says to follow no link
	Anchors  [][]byte // ids and a[name], if the Scanner was asked for them
}

// span is a range of bytes in the scanned text.
type span struct{ start, end int }

// place is the syntax that surrounds a reference.
type place uint8

const (
	inAttribute place = 1 << iota
	inCSS
	inSrcset
	inRefresh
)

// Scanner finds references, reusing its memory from one document to the next.
// The zero value is ready. It is not safe for concurrent use.
type Scanner struct {
	// Anchors asks for [Page.Anchors].
	Anchors bool

	source
	page    Page
	err     error
	tag     tag
	svg     int // how many <svg> elements are open
	base    baseTag
	guards  []guard // in document order
	decoded []byte  // backs the text of references that needed decoding
	shifts  []shift // and their shifts
}

// ScanHTML finds the references of an HTML or SVG document. With
// [ErrTooManyRefs] it returns those found up to the limit.
func (s *Scanner) ScanHTML(doc Document) (Page, error) {
	s.reset(doc, false)
	s.scanMarkup()
	if s.base.found {
		if base, err := doc.URL.ResolveIn(string(s.base.href), s.queryEncoding(s.base.href)); err == nil {
			s.page.Base = base
		}
	}
	return s.page, s.err
}

// ScanCSS is [Scanner.ScanHTML] for a stylesheet.
func (s *Scanner) ScanCSS(doc Document) (Page, error) {
	s.reset(doc, true)
	s.scanStylesheet(span{0, len(s.text)})
	return s.page, s.err
}

// Forget ends the latest [Page], and lets go of its document.
func (s *Scanner) Forget() { s.reset(Document{}, false) }

func (s *Scanner) reset(doc Document, isCSS bool) {
	*s = Scanner{
		Anchors: s.Anchors,
		source:  newSource(doc, isCSS),
		page:    Page{Base: doc.URL, Refs: reuse(s.page.Refs), Anchors: reuse(s.page.Anchors)},
		guards:  reuse(s.guards),
		decoded: reuse(s.decoded),
		shifts:  reuse(s.shifts),
	}
}

// reuse empties a slice, letting go of what it points to, and of the slice
// itself if an unusual document made it large.
func reuse[T any](list []T) []T {
	if cap(list) > 1<<15 {
		return nil
	}
	clear(list)
	return list[:0]
}

// add records text, which stands at v.text[start:end], as a reference.
func (s *Scanner) add(ref *Ref, v *value, start, end int) {
	// An asset that is empty or a bare fragment is not fetched.
	if ref.Kind != KindPage && (len(ref.Text) == 0 || ref.Text[0] == '#') {
		return
	}
	if len(s.page.Refs) == MaxRefs {
		s.err = ErrTooManyRefs
		return
	}
	if !v.plain && ref.place&inCSS == 0 { // queries in CSS are always UTF-8
		if enc := s.queryEncoding(ref.Text); enc != nil {
			ref.Text = []byte(weburl.EncodeQuery(string(ref.Text), enc))
		}
	}
	ref.span = span{v.offset(start), v.offset(end)}
	s.page.Refs = append(s.page.Refs, *ref)
}
