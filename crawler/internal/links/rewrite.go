package links

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"golang.org/x/text/encoding"
)

// Replacer returns the reference to write for a target, or "" to leave the old
// one. The fragment is as written, without its '#', and is the Replacer's to
// append. In a file's path it must escape '%', '?', '#' and a first segment's
// ':'; what the surrounding syntax needs is escaped for it. It is asked
// once for each spelling that a document uses.
type Replacer func(target weburl.URL, fragment string) string

// RewriteHTML returns a page with its http and https references replaced. It
// empties <base href>, and removes integrity and crossorigin from tags that now
// point at local files, which browsers would refuse to load. All else stays
// byte for byte, including references to a place in the same page.
func RewriteHTML(doc Document, replace Replacer) ([]byte, error) {
	var s Scanner
	if _, err := s.ScanHTML(doc); err != nil {
		return nil, err
	}
	return s.rewrite(replace)
}

// RewriteCSS is [RewriteHTML] for a stylesheet.
func RewriteCSS(doc Document, replace Replacer) ([]byte, error) {
	var s Scanner
	if _, err := s.ScanCSS(doc); err != nil {
		return nil, err
	}
	return s.rewrite(replace)
}

type edit struct {
	span
	text string
}

func (s *Scanner) rewrite(replace Replacer) ([]byte, error) {
	edits := s.edits(replace)
	// A tag's references are found by attribute name, not from left to right.
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	out, done := make([]byte, 0, len(s.text)+len(s.text)/16), 0
	for _, e := range edits {
		out = append(append(out, s.text[done:e.start]...), e.text...)
		done = e.end
	}
	out = append(out, s.text[done:]...)
	if !s.transcoded {
		return out, nil
	}
	out, err := encoding.HTMLEscapeUnsupported(s.encoding.NewEncoder()).Bytes(out)
	if err != nil {
		return nil, fmt.Errorf("write the document as %s: %w", s.name, err)
	}
	return out, nil
}

func (s *Scanner) edits(replace Replacer) []edit {
	edits := make([]edit, 0, len(s.page.Refs)+1)
	local := make([]bool, len(s.page.Refs))
	replaced := map[string]string{} // a long page repeats most of its references
	for i, ref := range s.page.Refs {
		if s.page.Base == s.doc.URL && (len(ref.Text) == 0 || ref.Text[0] == '#') {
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
		if text != "" {
			edits = append(edits, edit{ref.span, escapeFor(ref.place, text)})
			local[i] = !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://")
		}
	}
	for _, g := range s.guards {
		if slices.Contains(local[g.refs.start:g.refs.end], true) {
			edits = append(edits, edit{g.attribute, ""})
		}
	}
	if s.base.found { // emptied, not removed, or a second <base> would take over
		edits = append(edits, edit{s.base.attribute, `href=""`})
	}
	return edits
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
		return c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' || c == '\'' && where&inRefresh != 0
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
