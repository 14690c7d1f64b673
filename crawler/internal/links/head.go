package links

import (
	"bytes"

	"example.com/crawl/fetch/robots"
	"example.com/crawl/pipeline/markup"
)

// link records the references of a <link>.
func (s *Scanner) link() {
	rel, mediaType := s.attribute(attrRel).text, s.attribute(attrType).text
	if len(bytes.TrimSpace(rel)) == 0 { // it makes no link, whatever its rev or itemprop
		return
	}
	kind := linkKind(rel, mediaType)
	if kind == KindPage && namesService(rel, mediaType) {
		return
	}
	s.reference(attrHref, Ref{Kind: kind})
	s.srcset(attrImageSrcset)
}

func linkKind(rel, mediaType []byte) Kind {
	kind := KindPage
	for word := range bytes.FieldsSeq(rel) {
		word = markup.Lower(word)
		switch string(word) {
		case "stylesheet", "preload", "modulepreload", "manifest", "image_src":
			return KindAsset
		case "sitemap", "feed":
			kind = KindFeed
		case "alternate":
			if markup.HasPrefixFold(mediaType, "application/rss") || markup.HasPrefixFold(mediaType, "application/atom") {
				kind = KindFeed
			}
		}
		if bytes.HasSuffix(word, []byte("icon")) || bytes.HasPrefix(word, []byte("apple-touch-")) {
			return KindAsset
		}
	}
	return kind
}

// namesService reports whether a <link> names a server or an API, such as WordPress's wp-json and oEmbed, and so
// nothing that a reader would open.
func namesService(rel, mediaType []byte) bool {
	for word := range bytes.FieldsSeq(rel) {
		switch string(markup.Lower(word)) {
		case "preconnect", "dns-prefetch", "pingback", "webmention", "edituri", "profile", "wlwmanifest", "shortlink",
			"https://api.w.org/":
			return true
		}
	}
	return bytes.HasSuffix(mediaType, []byte("+oembed")) || markup.EqualFold(mediaType, "application/json")
}

// meta records what a <meta> says of links.
func (s *Scanner) meta() {
	if markup.EqualFold(s.attribute(attrHTTPEquiv).text, "refresh") {
		content := s.attribute(attrContent)
		url, kind := parseRefresh(content.text)
		s.addTrimmed(&Ref{Kind: kind, place: inRefresh}, &content, url.start, url.end)
		return
	}
	name := attrName
	if s.tag.has(attrProperty) {
		name = attrProperty
	}
	switch string(markup.Lower(s.attribute(name).text)) {
	case "robots":
		if robots.ParseTag([]string{string(s.attribute(attrContent).text)}, "").NoFollow() {
			s.page.Nofollow = true
		}
	case "referrer":
		s.page.ReferrerPolicy = string(s.attribute(attrContent).text)
	case "og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src":
		s.reference(attrContent, Ref{Kind: KindPreview})
	}
}
