package links

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"example.com/crawl/pipeline/markup"
)

// blocker is an integrity or crossorigin attribute, which makes a browser refuse a local file. It comes with the
// range of Page.Refs that its tag holds.
type blocker struct{ attribute, refs span }

// baseTag is the first <base> with an href.
type baseTag struct {
	found     bool
	href      []byte
	attribute span
}

// element records the references of the current tag.
func (s *Scanner) element(name []byte) {
	first := len(s.page.Refs)
	switch string(name) {
	case "a", "area":
		s.reference(s.href(), Ref{Kind: KindPage})
	case "link":
		s.link()
	case "img", "source":
		s.asset(attrSrc)
		s.srcset(attrSrcset)
		s.lazy(attrLazySrc, KindAsset)
		if isLazyAddress(s.attribute(attrLazySrcset).text) {
			s.srcset(attrLazySrcset)
		}
	case "video":
		s.asset(attrSrc)
		s.asset(attrPoster)
		s.lazy(attrLazySrc, KindAsset)
		s.lazy(attrLazyPoster, KindAsset)
	case "audio", "track", "embed":
		s.asset(attrSrc)
	case "script", "image": // HTML's have src, SVG's href
		s.asset(attrSrc)
		s.asset(s.href())
	case "use", "feimage":
		s.asset(s.href())
	case "input":
		if markup.EqualFold(s.attribute(attrType).text, "image") {
			s.asset(attrSrc)
		}
	case "object":
		s.asset(attrData)
	case "iframe", "frame":
		s.reference(attrSrc, Ref{Kind: KindFrame})
		s.lazy(attrLazySrc, KindFrame)
	case "body", "table", "thead", "tbody", "tfoot", "tr", "td", "th":
		s.asset(attrBackground)
	case "meta":
		s.meta()
	case "base":
		if !s.base.found && s.tag.has(attrHref) {
			s.base = baseTag{true, s.attribute(attrHref).text, s.tag.wholes[attrHref]}
		}
	}
	s.noteReferrerPolicy(name, first)
	for a := attrIntegrity; a <= attrCrossOrigin; a++ {
		if s.tag.has(a) && len(s.page.Refs) > first {
			s.blockers = append(s.blockers, blocker{s.tag.wholes[a], span{first, len(s.page.Refs)}})
		}
	}
	if s.tag.has(attrLazyBackground) && namesPicture(s.attribute(attrLazyBackground).text) {
		s.lazy(attrLazyBackground, KindAsset)
	}
	if s.tag.has(attrStyle) {
		s.scanCSS(s.attribute(attrStyle), inAttribute|inCSS)
	}
}

func (s *Scanner) anchors(name []byte) {
	for a := attrID; a <= attrName; a++ {
		switch {
		case !s.tag.has(a) || a == attrName && string(name) != "a":
		case len(s.page.Anchors) == MaxRefs:
			s.err = ErrTooManyRefs
		default:
			s.page.Anchors = append(s.page.Anchors, s.attribute(a).text)
		}
	}
}

// attribute returns an attribute of the current tag, empty if it is absent.
func (s *Scanner) attribute(a attribute) (v value) {
	if s.tag.has(a) {
		s.decode(&v, s.tag.values[a], true)
	}
	return v
}

// href returns href, or failing that SVG's older name for it.
func (s *Scanner) href() attribute {
	if s.tag.has(attrHref) {
		return attrHref
	}
	return attrXlinkHref
}

func (s *Scanner) asset(a attribute) { s.reference(a, Ref{Kind: KindAsset}) }

// lazy records an attribute from which a script loads a file later.
func (s *Scanner) lazy(a attribute, kind Kind) {
	if s.tag.has(a) && isLazyAddress(s.attribute(a).text) {
		s.reference(a, Ref{Kind: kind})
	}
}

// isLazyAddress reports whether the value of a data attribute is an address, and not a switch or a template.
func isLazyAddress(value []byte) bool {
	return bytes.ContainsAny(value, "./") && !bytes.ContainsAny(value, "{<$") &&
		!bytes.HasPrefix(value, []byte("holder.js"))
}

// namesPicture tells the address of a background picture from a colour or a piece of CSS.
func namesPicture(value []byte) bool {
	name, _, _ := strings.Cut(string(value), "?")
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg"}, path.Ext(name))
}

// inlineScript records the imports of the current script element, whose text is at source.
func (s *Scanner) inlineScript(source span) {
	scriptType := s.attribute(attrType).text
	isImportMap := markup.EqualFold(scriptType, "importmap")
	if isImportMap || markup.EqualFold(scriptType, "module") {
		s.scanImports(source, isImportMap)
	}
}

// reference records an attribute that is one URL.
func (s *Scanner) reference(a attribute, ref Ref) {
	// An attribute with no value at all has no place for a rewritten one.
	if !s.tag.has(a) || s.tag.values[a].start == s.tag.wholes[a].end {
		return
	}
	var v value
	s.decode(&v, s.tag.values[a], true)
	s.addTrimmed(&ref, &v, 0, len(v.text))
}

// addTrimmed records part of an attribute, less the spaces round it.
func (s *Scanner) addTrimmed(ref *Ref, v *value, start, end int) {
	start = markup.Skip(v.text[:end], start, markup.Spaces)
	for end > start && markup.In(markup.Spaces, v.text[end-1]) {
		end--
	}
	ref.Text = v.text[start:end]
	ref.place |= inAttribute
	s.add(ref, v, start, end)
}

func (s *Scanner) srcset(a attribute) {
	if !s.tag.has(a) {
		return
	}
	v := s.attribute(a)
	for c := range markup.Srcset(v.text) {
		s.addTrimmed(&Ref{Kind: KindAsset, place: inSrcset}, &v, c.Start, c.Start+len(c.URL))
		if s.err != nil {
			return
		}
	}
}
