package links

import (
	"bytes"

	"example.com/crawl/fetch/robots"
	"example.com/crawl/pipeline/markup"
)

// guard is an integrity or crossorigin attribute, with the range of Page.Refs
// that its tag holds.
type guard struct{ attribute, refs span }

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
	case "video":
		s.asset(attrSrc)
		s.asset(attrPoster)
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
	case "body", "table", "thead", "tbody", "tfoot", "tr", "td", "th":
		s.asset(attrBackground)
	case "meta":
		s.meta()
	case "base":
		if !s.base.found && s.tag.has(attrHref) {
			s.base = baseTag{true, s.attribute(attrHref).text, s.tag.wholes[attrHref]}
		}
	}
	for a := attrIntegrity; a <= attrCrossOrigin; a++ {
		if s.tag.has(a) && len(s.page.Refs) > first {
			s.guards = append(s.guards, guard{s.tag.wholes[a], span{first, len(s.page.Refs)}})
		}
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

func (s *Scanner) link() {
	rel, mediaType := s.attribute(attrRel).text, s.attribute(attrType).text
	if markup.Skip(rel, 0, markup.Spaces) == len(rel) { // without a relation it makes no link, whatever its rev or itemprop
		return
	}
	ref := Ref{Kind: KindPage}
	for word := range bytes.FieldsSeq(rel) {
		switch {
		case len(word) >= len("icon") && markup.EqualFold(word[len(word)-len("icon"):], "icon"), markup.HasPrefixFold(word, "apple-touch-"):
			ref.Kind = KindAsset
			continue
		case ref.Kind == KindAsset:
			continue
		}
		switch string(markup.Lower(word)) {
		case "stylesheet", "preload", "modulepreload", "manifest", "image_src":
			ref.Kind = KindAsset
		case "sitemap", "feed":
			ref.Kind = KindFeed
		case "alternate":
			if markup.HasPrefixFold(mediaType, "application/rss") || markup.HasPrefixFold(mediaType, "application/atom") {
				ref.Kind = KindFeed
			}
		}
	}
	// These name a server or a service, not a document.
	for _, word := range [...]string{"preconnect", "dns-prefetch", "pingback", "webmention", "edituri", "profile"} {
		if ref.Kind == KindPage && hasWord(rel, word) {
			return
		}
	}
	s.reference(attrHref, ref)
	s.srcset(attrImageSrcset)
}

func (s *Scanner) srcset(a attribute) {
	if !s.tag.has(a) {
		return
	}
	v := s.attribute(a)
	for c := range markup.Srcset(v.text) {
		if s.addTrimmed(&Ref{Kind: KindAsset, place: inSrcset}, &v, c.Start, c.Start+len(c.URL)); s.err != nil {
			return
		}
	}
}

func (s *Scanner) meta() {
	switch {
	case markup.EqualFold(s.attribute(attrHTTPEquiv).text, "refresh"):
		s.refresh(s.attribute(attrContent))
	case markup.EqualFold(s.attribute(attrName).text, "robots"):
		s.page.Nofollow = s.page.Nofollow || robots.ParseTag([]string{string(s.attribute(attrContent).text)}, "").NoFollow()
	}
}

// refresh records the URL in a content such as "5; url='next.html'".
func (s *Scanner) refresh(v value) {
	b := v.text
	const separators = 1<<';' | 1<<','
	delay := markup.Skip(b, 0, markup.Spaces)
	i := markup.Skip(b, delay, digits|1<<'.')
	if i == delay || i == len(b) || !markup.In(markup.Spaces|separators, b[i]) {
		return
	}
	if i = markup.Skip(b, i, markup.Spaces); i < len(b) && markup.In(separators, b[i]) {
		i = markup.Skip(b, i+1, markup.Spaces)
	}
	if markup.HasPrefixFold(b[i:], "url") {
		if equals := markup.Skip(b, i+len("url"), markup.Spaces); equals < len(b) && b[equals] == '=' {
			i = markup.Skip(b, equals+1, markup.Spaces)
		}
	}
	end := len(b)
	if i < len(b) && (b[i] == '"' || b[i] == '\'') {
		i, end = i+1, markup.Find(b, i+1, b[i])
	}
	s.addTrimmed(&Ref{Kind: KindRefresh, place: inRefresh}, &v, i, end)
}
