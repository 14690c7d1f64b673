// Package links finds, resolves and rewrites the references in HTML, CSS, scripts,
// sitemaps and feeds, without building a tree.
package links

import (
	"errors"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

// MaxRefs is the most references, and the most anchors, taken from one
// document. Nesting needs no limit in HTML or CSS: the scanners keep no stack.
const MaxRefs = 300_000

// ErrTooManyRefs reports a document that was abandoned at [MaxRefs].
var ErrTooManyRefs = errors.New("the document has more than 300000 links or anchors")

// A reference may be as long as its base once it is resolved. What the bases of one document's references have
// beyond usualBaseLength bytes may add up to maxExpansion.
const (
	usualBaseLength = 64
	maxExpansion    = 16 << 20
)

// ErrExpandsTooFar reports a document with very many references and a very long base.
var ErrExpandsTooFar = errors.New("the document's base URL is so long that it adds more than 16 MiB to its links")

// Kind is what a reference is for.
type Kind uint8

// The kinds of reference.
const (
	KindPage    Kind = iota // somewhere a reader may go
	KindAsset               // a file needed to show the document
	KindFrame               // a page shown inside this one
	KindFeed                // a sitemap, RSS or Atom feed
	KindRefresh             // where a refresh leads after a long wait
	KindForward             // where a refresh or a script leads at once
	KindPreview             // a picture for other sites to show with a link to the page
)

// Document is a fetched page, style sheet or script.
type Document struct {
	URL     weburl.URL // where it came from, after redirects
	Body    []byte
	Charset string // from the Content-Type header, or ""
	// Rendered says that Body is what a page's scripts made of it, so that they must not run again.
	Rendered bool
}

// Ref is one reference in a document.
type Ref struct {
	// Text is the reference in UTF-8, with character references and CSS escapes
	// decoded and the query encoded as a browser would send it.
	Text []byte
	Kind Kind

	place    place
	span     span
	tagStart int // of the tag that holds it
}

// Fragment returns what follows the reference's '#', as written, or nothing.
func (r *Ref) Fragment() []byte { return r.Text[min(markup.Find(r.Text, 0, '#')+1, len(r.Text)):] }

// staysOnPage reports whether the reference is empty or only a fragment.
func (r *Ref) staysOnPage() bool { return len(r.Text) == 0 || r.Text[0] == '#' }

// Page is what a scan found. Its slices point into the body and the Scanner,
// and are valid until the body changes or the next scan.
type Page struct {
	Base           weburl.URL // what all Refs resolve against: <base>, or the document's URL
	Refs           []Ref
	Nofollow       bool     // a robots meta tag says to follow no link
	ReferrerPolicy string   // the content of the last referrer meta tag
	Anchors        [][]byte // ids and a[name], if the Scanner was asked for them
	// OwnPolicies lists the references whose element names a referrer policy.
	OwnPolicies []OwnPolicy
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
	inScript
	inImport
)

// Scanner finds references, reusing its memory from one document to the next.
// The zero value is ready. It is not safe for concurrent use.
type Scanner struct {
	// Anchors asks for [Page.Anchors].
	Anchors bool

	source
	page     Page
	err      error
	tag      tag
	svg      int // how many <svg> elements are open
	base     baseTag
	picture  openPicture
	title    span
	blockers []blocker // in document order
	decoded  []byte    // backs the text of references that needed decoding
	shifts   []shift   // and their shifts
	label    []byte    // reused by Label
	// mayForward is set once a script or the body's tag has mentioned the page's location.
	mayForward bool
	// lineCount is how many line breaks Line has counted before an offset.
	lineCount struct{ offset, breaks int }
}

// ScanHTML finds the references of an HTML or SVG document. With
// [ErrTooManyRefs] it returns those found up to the limit.
func (s *Scanner) ScanHTML(doc Document) (Page, error) {
	s.reset(doc, false)
	s.scanMarkup()
	s.findScriptForward()
	if s.base.found {
		base, err := doc.URL.ResolveIn(string(s.base.href), s.queryEncoding(s.base.href))
		if err == nil {
			s.page.Base = base
		}
	}
	return s.result()
}

// ScanCSS is [Scanner.ScanHTML] for a stylesheet.
func (s *Scanner) ScanCSS(doc Document) (Page, error) {
	s.reset(doc, true)
	s.scanStylesheet(span{0, len(s.text)})
	return s.result()
}

// ScanScript is [Scanner.ScanHTML] for a script, whose references are its static imports.
func (s *Scanner) ScanScript(doc Document) (Page, error) {
	s.reset(doc, true)
	s.scanImports(span{0, len(s.text)}, false)
	return s.result()
}

// result returns the page, unless resolving its references would take too much memory.
func (s *Scanner) result() (Page, error) {
	if expansion(s.page.Base)*len(s.page.Refs) > maxExpansion {
		return Page{Base: s.page.Base}, ErrExpandsTooFar
	}
	return s.page, s.err
}

// expansion returns how many bytes, beyond the usual, a base can add to one reference.
func expansion(base weburl.URL) int { return max(len(base.String())-usualBaseLength, 0) }

// Forget makes the latest [Page] invalid, so that its document can be freed.
func (s *Scanner) Forget() { s.reset(Document{}, false) }

func (s *Scanner) reset(doc Document, isText bool) {
	*s = Scanner{
		Anchors:  s.Anchors,
		source:   newSource(doc, isText),
		page:     Page{Base: doc.URL, Refs: reuse(s.page.Refs), Anchors: reuse(s.page.Anchors)},
		blockers: reuse(s.blockers),
		label:    s.label,
		decoded:  reuse(s.decoded),
		shifts:   reuse(s.shifts),
	}
}

// reuse empties a slice for the next document. It drops one that an unusual document made large.
func reuse[T any](list []T) []T {
	if cap(list) > 1<<15 {
		return nil
	}
	clear(list)
	return list[:0]
}

// add records a reference that is written at v.text[start:end].
func (s *Scanner) add(ref *Ref, v *value, start, end int) {
	// An asset that is empty or a bare fragment is not fetched.
	if ref.Kind != KindPage && ref.staysOnPage() {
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
	// Copying the whole of ref would make the processor wait for the fields that have just been written.
	s.page.Refs = append(s.page.Refs, Ref{})
	added := &s.page.Refs[len(s.page.Refs)-1]
	added.Text, added.Kind, added.place = ref.Text, ref.Kind, ref.place
	added.span, added.tagStart = span{v.offset(start), v.offset(end)}, s.tag.start
}
