package links

import (
	"bytes"
	"slices"
	"strconv"

	"example.com/crawl/pipeline/markup"
)

const (
	// A refresh after more seconds than this is a timer on a page that is meant to be read.
	maxForwardDelay = 10
	// Scripts count as forwards only on a page that is this small, with this little text.
	maxStubSize = 32 << 10
	maxStubText = 300
)

// parseRefresh finds the URL in the value of a Refresh header or meta tag, such as "5; url='next.html'".
// The span is empty if there is none.
func parseRefresh(b []byte) (url span, kind Kind) {
	const separators = 1<<';' | 1<<','
	delayStart := markup.Skip(b, 0, markup.Spaces)
	i := markup.Skip(b, delayStart, markup.Digits|1<<'.')
	if i == delayStart || i == len(b) || !markup.In(markup.Spaces|separators, b[i]) {
		return span{}, KindRefresh
	}
	kind = KindRefresh
	if delay, err := strconv.ParseFloat(string(b[delayStart:i]), 64); err == nil && delay <= maxForwardDelay {
		kind = KindForward
	}
	i = markup.Skip(b, i, markup.Spaces)
	if i < len(b) && markup.In(separators, b[i]) {
		i = markup.Skip(b, i+1, markup.Spaces)
	}
	if markup.HasPrefixFold(b[i:], "url") {
		equals := markup.Skip(b, i+len("url"), markup.Spaces)
		if equals < len(b) && b[equals] == '=' {
			i = markup.Skip(b, equals+1, markup.Spaces)
		}
	}
	if i < len(b) && (b[i] == '"' || b[i] == '\'') {
		return span{i + 1, markup.Find(b, i+1, b[i])}, kind
	}
	return span{i, len(b)}, kind
}

// RefreshHeader returns the reference in a Refresh header, if it has one.
func RefreshHeader(value string) (ref Ref, ok bool) {
	at, kind := parseRefresh([]byte(value))
	return Ref{Text: []byte(value[at.start:at.end]), Kind: kind}, at.end > at.start
}

// OnlyForwards reports whether a page names where it forwards to, and loads nothing that could make more of it.
func OnlyForwards(doc Document) bool {
	page, err := new(Scanner).ScanHTML(doc)
	has := func(kind Kind) bool {
		return slices.ContainsFunc(page.Refs, func(ref Ref) bool { return ref.Kind == kind })
	}
	return err == nil && has(KindForward) && !has(KindAsset)
}

// noteLocation notes whether a part of a small page mentions the location, as every script that forwards does.
func (s *Scanner) noteLocation(part span) {
	if len(s.text) <= maxStubSize && bytes.Contains(s.text[part.start:part.end], []byte("location")) {
		s.mayForward = true
	}
}

// findScriptForward looks for a forward in the scripts of a page that shows next to nothing itself.
func (s *Scanner) findScriptForward() {
	if !s.mayForward || s.TextLength() > maxStubText {
		return
	}
	z := markup.NewTokenizer(s.text)
	for kind := z.Next(); kind != markup.EndOfDocument; kind = z.Next() {
		if kind != markup.StartTag {
			continue
		}
		s.tag.start = z.Start
		var script value
		switch name := markup.Lower(s.text[z.Name.Start:z.Name.End]); {
		case string(name) == "body":
			for z.NextAttribute() {
				if at := z.Attribute; markup.EqualFold(s.text[at.Name.Start:at.Name.End], "onload") && !z.CutShort {
					s.decode(&script, span{at.Value.Start, at.Value.End}, true)
					s.scanScriptForward(script, inScript|inAttribute)
				}
			}
		case string(name) == "script":
			source := z.RawText()
			s.decode(&script, span{source.Start, source.End}, false)
			s.scanScriptForward(script, inScript)
		case markup.HoldsRawText(name):
			z.RawText()
		}
	}
}
