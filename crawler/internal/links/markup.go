package links

import (
	"bytes"
	"slices"

	"example.com/crawl/pipeline/markup"
)

// attribute names one of the attributes that matter to links.
type attribute uint8

const (
	attrHref attribute = iota
	attrXlinkHref
	attrSrc
	attrSrcset
	attrImageSrcset
	attrPoster
	attrData
	attrBackground
	attrStyle
	attrContent
	attrLazySrc
	attrLazySrcset
	attrLazyPoster
	attrLazyBackground
	attrID
	attrName
	attrRel
	attrProperty
	attrType
	attrHTTPEquiv
	attrReferrerPolicy
	attrIntegrity
	attrCrossOrigin
	attrOther
)

// The attributes without which a tag has no reference, and no anchor.
const (
	linkAttributes   = 1<<attrID - 1
	anchorAttributes = 1<<attrID | 1<<attrName
)

// tag holds the attributes of the tag being read.
type tag struct {
	start   int
	present uint32          // a bit for each attribute
	values  [attrOther]span // without quotes
	wholes  [attrOther]span // name, value and quotes
}

func (t *tag) has(a attribute) bool { return t.present&(1<<a) != 0 }

// scanMarkup records the references of every tag and style element.
func (s *Scanner) scanMarkup() {
	z := markup.NewTokenizer(s.text)
	for s.err == nil {
		z.InForeign, z.SkipEndTags = s.svg > 0, s.svg == 0
		switch z.Next() {
		case markup.StartTag:
			s.startTag(&z)
		case markup.EndTag:
			if s.svg > 0 && markup.EqualFold(s.text[z.Name.Start:z.Name.End], "svg") {
				s.svg--
			}
		case markup.EndOfDocument:
			return
		}
	}
}

// startTag reads the current tag, and any raw text that it opens.
func (s *Scanner) startTag(z *markup.Tokenizer) {
	t := &s.tag
	t.start, t.present = z.Start, 0
	for z.NextAttribute() {
		at := &z.Attribute
		written := s.text[at.Name.Start:at.Name.End]
		if string(written) == "class" { // by far the most common attribute
			continue
		}
		a := attributeNamed(markup.Lower(written))
		if a != attrOther && !t.has(a) { // of two attributes with one name, the first counts
			t.present |= 1 << a
			t.values[a], t.wholes[a] = span{at.Value.Start, at.Value.End}, span{at.Name.Start, at.End}
		}
	}
	if z.CutShort {
		return
	}
	name := markup.Lower(s.text[z.Name.Start:z.Name.End])
	if t.present&linkAttributes != 0 {
		s.element(name)
	}
	if s.Anchors && t.present&anchorAttributes != 0 {
		s.anchors(name)
	}
	switch {
	case len(name) < len("svg") || string(name) == "span": // most tags
	case z.SelfClosing && (s.svg > 0 || string(name) == "svg"):
	case string(name) == "svg":
		s.svg++
	case string(name) == "picture":
		s.picture = openPicture{true, len(s.page.Refs)}
	case string(name) == "style":
		css := z.RawText()
		s.scanStylesheet(span{css.Start, css.End})
	case string(name) == "script":
		source := z.RawText()
		s.inlineScript(span{source.Start, source.End})
		s.noteLocation(span{source.Start, source.End})
	case string(name) == "body":
		s.noteLocation(span{z.Start, z.Position()})
	case string(name) == "title" && s.title == span{}:
		title := z.RawText()
		s.title = span{title.Start, title.End}
	case markup.HoldsRawText(name):
		z.RawText()
	}
}

func attributeNamed(name []byte) attribute {
	switch string(name) {
	case "href":
		return attrHref
	case "xlink:href":
		return attrXlinkHref
	case "src":
		return attrSrc
	case "srcset":
		return attrSrcset
	case "imagesrcset":
		return attrImageSrcset
	case "poster":
		return attrPoster
	case "data":
		return attrData
	case "background":
		return attrBackground
	case "style":
		return attrStyle
	case "content":
		return attrContent
	case "data-poster":
		return attrLazyPoster
	case "property":
		return attrProperty
	case "id":
		return attrID
	case "name":
		return attrName
	case "rel":
		return attrRel
	case "type":
		return attrType
	case "http-equiv":
		return attrHTTPEquiv
	case "referrerpolicy":
		return attrReferrerPolicy
	case "integrity":
		return attrIntegrity
	case "crossorigin":
		return attrCrossOrigin
	}
	switch {
	case !bytes.HasPrefix(name, []byte("data-")):
	case slices.Contains(markup.LazySrc(), string(name)):
		return attrLazySrc
	case slices.Contains(markup.LazySrcset(), string(name)):
		return attrLazySrcset
	case slices.Contains(markup.LazyBackground(), string(name)):
		return attrLazyBackground
	}
	return attrOther
}
