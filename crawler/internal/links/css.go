package links

import "example.com/crawl/pipeline/markup"

// scanStylesheet scans CSS that is not inside an attribute.
func (s *Scanner) scanStylesheet(at span) {
	var v value
	s.decode(&v, at, false)
	s.scanCSS(v, inCSS)
}

// scanCSS records the URLs of a style sheet or a style attribute.
func (s *Scanner) scanCSS(v value, where place) {
	for u := range markup.CSSURLs(v.text) {
		if s.err != nil {
			return
		}
		s.add(&Ref{Text: u.Text, Kind: KindAsset, place: where}, &v, u.Start, u.End)
	}
}
