package links

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"example.com/crawl/fetch/weburl"
)

// Replacer returns the reference to write for a target, or "" to leave the old one. The fragment is as written,
// without its '#', and the Replacer appends it. In a file's path it must escape '%', '?', '#' and a first segment's
// ':'. What the surrounding syntax needs is escaped afterwards. It is asked once for each spelling in a document.
type Replacer func(target weburl.URL, fragment string) string

// RewriteHTML returns a page that works from disk, with its http and https references replaced. It also:
//
//   - empties <base href>;
//   - removes what would make a browser refuse local files: integrity, crossorigin and a content security policy;
//   - declares the page's encoding, if only the header did or the page names a wrong one;
//   - loads lazy pictures at once;
//   - removes scripts and event handlers, if the document is [Document.Rendered].
//
// All else stays byte for byte, including references to a place in the same page.
func (s *Scanner) RewriteHTML(doc Document, replace Replacer) ([]byte, error) {
	if _, err := s.ScanHTML(doc); err != nil {
		return nil, err
	}
	edits := s.edits(replace)
	page := offlinePage{text: applyEdits(s.text, edits), dropScripts: doc.Rendered}
	// Scripts and style sheets inherit the page's encoding, so it can matter even to a page in ASCII.
	if doc.Charset != "" && len(edits) > 0 || s.transcoded || !isASCII(doc.Body) {
		page.encoding = s.encodingToDeclare()
	}
	return s.encode(page.fix())
}

// RewriteCSS is [Scanner.RewriteHTML] for a style sheet.
func (s *Scanner) RewriteCSS(doc Document, replace Replacer) ([]byte, error) {
	if _, err := s.ScanCSS(doc); err != nil {
		return nil, err
	}
	css := applyEdits(s.text, s.edits(replace))
	if doc.Charset != "" && !isASCII(css) && s.encodingToDeclare() != "" {
		css = declareCSSEncoding(css, s.name)
	}
	return s.encode(css)
}

// RewriteScript is [Scanner.RewriteHTML] for the imports of a script.
func (s *Scanner) RewriteScript(doc Document, replace Replacer) ([]byte, error) {
	if _, err := s.ScanScript(doc); err != nil {
		return nil, err
	}
	return s.encode(applyEdits(s.text, s.edits(replace)))
}

// encodingToDeclare returns the name of the document's encoding, or "" if a byte order mark tells it.
func (s *Scanner) encodingToDeclare() string {
	s.findEncoding()
	if s.isUTF16() || bytes.HasPrefix(s.text, []byte(byteOrderMark)) {
		return ""
	}
	return s.name
}

const byteOrderMark = "\uFEFF"

// encode undoes the conversion to UTF-8 that a document needed in order to be scanned.
func (s *Scanner) encode(text []byte) ([]byte, error) {
	if !s.transcoded {
		return text, nil
	}
	if s.isUTF16() && !bytes.HasPrefix(text, []byte(byteOrderMark)) { // nothing else can declare UTF-16
		text = append([]byte(byteOrderMark), text...)
	}
	text, err := encoding.HTMLEscapeUnsupported(s.encoding.NewEncoder()).Bytes(text)
	if err != nil {
		return nil, fmt.Errorf("write the document as %s: %w", s.name, err)
	}
	return text, nil
}

// edit replaces a span with text.
type edit struct {
	span
	text string
}

// applyEdits returns text with the edits made, or text itself if there are none. An edit that starts inside an
// earlier one is left out.
func applyEdits(text []byte, edits []edit) []byte {
	if len(edits) == 0 {
		return text
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, done := make([]byte, 0, len(text)+len(text)/16), 0
	for _, e := range edits {
		if e.start >= done {
			out = append(append(out, text[done:e.start]...), e.text...)
			done = e.end
		}
	}
	return append(out, text[done:]...)
}

func (s *Scanner) edits(replace Replacer) []edit {
	edits := make([]edit, 0, len(s.page.Refs)+1)
	local := make([]bool, len(s.page.Refs))
	replaced := map[string]string{} // a long page repeats most of its references
	for i, ref := range s.page.Refs {
		// In a rendered page, "#/cart" is another page.
		isRoute := s.doc.Rendered && (bytes.HasPrefix(ref.Text, []byte("#/")) || bytes.HasPrefix(ref.Text, []byte("#!")))
		if ref.Kind == KindPreview || s.page.Base == s.doc.URL && ref.staysOnPage() && !isRoute {
			continue
		}
		text, met := replaced[string(ref.Text)]
		if !met {
			written := string(ref.Text)
			if target, err := s.page.Base.Resolve(written); err == nil {
				text = replace(target, weburl.Clean(string(ref.Fragment())))
			}
			replaced[written] = text
		}
		if text == "" {
			continue
		}
		local[i] = !isAbsolute(text)
		if local[i] && ref.place&inImport != 0 && !strings.HasPrefix(text, "../") {
			text = "./" + text // or it would name a package
		}
		text = escapeFor(ref.place, text)
		if text != string(s.text[ref.span.start:ref.span.end]) {
			edits = append(edits, edit{ref.span, text})
		}
	}
	for _, blocker := range s.blockers {
		if slices.Contains(local[blocker.refs.start:blocker.refs.end], true) {
			edits = append(edits, edit{blocker.attribute, ""})
		}
	}
	if s.base.found { // emptied, not removed, or a second <base> would take over
		edits = append(edits, edit{s.base.attribute, `href=""`})
	}
	return edits
}

func isAbsolute(ref string) bool {
	return strings.HasPrefix(ref, "http://") || strings.HasPrefix(ref, "https://")
}

// escapeFor makes a reference safe where it stands, under any quotes or none.
// The result is ASCII, so it is right in every encoding.
func escapeFor(where place, ref string) string {
	if !strings.ContainsFunc(ref, func(r rune) bool {
		return r <= ')' && r != '#' && r != '%' || r > '~' || r == ',' || r == '<' || r == '>' || r == '\\'
	}) {
		return ref
	}
	// Browsers percent-encode these themselves, so the target stays the same.
	ref = weburl.Escape(ref, func(c byte) bool {
		return c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' ||
			c == '\'' && where&(inRefresh|inScript) != 0 || c == '\\' && where&inScript != 0
	})
	var b strings.Builder
	for i, c := range []byte(ref) {
		if where&inCSS != 0 && (c == '\\' || c == '\'' || c == '(' || c == ')') {
			b.WriteByte('\\')
		}
		switch {
		case c == ',' && where&inSrcset != 0 && (i == 0 || i == len(ref)-1):
			b.WriteString("%2C")
		case c == '&' && where&inAttribute != 0:
			b.WriteString("&amp;")
		case c == '\'' && where&inAttribute != 0:
			b.WriteString("&#39;")
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}
