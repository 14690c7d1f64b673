package suspect

import (
	"bytes"
	"net/url"
	"slices"

	"github.com/cespare/xxhash/v2"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

const (
	// mostText bounds how much of a page is looked at.
	mostText = 1 << 20
	// Reading ends after this many words of content outside links, or in all. No notice is nearly as long.
	enoughProse, enoughWords = 600, 3000
	// longMargin is the size in bytes from which a menu or the like is passed over.
	longMargin = 2 << 10
	// mostSkips bounds the searches for the end of a margin, each of which may go through the whole page.
	mostSkips = 16
	// excerptLength is enough for the title and the whole text of a notice.
	excerptLength = 1000
	// pictureWords is how many words a picture counts for.
	pictureWords = 8
)

// page is what is read of an HTML answer. All but the digest is of its content.
type page struct {
	text
	// length counts the words.
	length int
	// asksForMessage is set if a form has room for one, as a contact form does.
	asksForMessage bool
	// opening is how the text begins, less the blocks that are only links. It is an excerpt: words in lower
	// case and without punctuation, each between spaces.
	opening []byte
	// edit is nil unless the page was compared with an earlier version.
	edit *edit
}

// pageReader reads a page in one pass, without a tree.
type pageReader struct {
	page
	body   []byte
	tokens markup.Tokenizer
	quotes [][]byte

	// margins counts the menus, side bars, headers and footers that are open.
	margins         int
	sawMain, inLink bool
	// prose counts the words of content outside links.
	prose int
	// skipsTried counts the margins whose end has been searched for.
	skipsTried int

	// These are of the current block.
	blockHash  uint64
	blockWords int
	isProse    bool // it is more than links
	excerpt    []byte
}

// readPage reads a page, and compares it with its earlier version if that has any blocks.
func readPage(body []byte, requested weburl.URL, before text) page {
	body = body[:min(len(body), mostText)]
	r := pageReader{body: body, tokens: markup.NewTokenizer(body), quotes: quotesOf(requested)}
	if len(before.blocks) > 0 {
		r.edit = newEdit(before)
	}
	for from := 0; ; from = r.tokens.Position() {
		kind := r.tokens.Next()
		end := r.tokens.Start
		if kind == markup.EndOfDocument {
			end = len(r.body)
		}
		r.addWords(r.body[min(from, end):end])
		switch {
		case kind == markup.EndOfDocument || r.prose >= enoughProse || r.length >= enoughWords:
			r.endBlock()
			if unread := r.body[end:]; len(unread) > 0 { // which tells apart long pages that begin alike
				r.digest += xxhash.Sum64(unread)
			}
			r.digest |= 1
			return r.page
		case kind == markup.StartTag:
			r.startTag(markup.Lower(r.bytes(r.tokens.Name)))
		case kind == markup.EndTag:
			r.endTag(markup.Lower(r.bytes(r.tokens.Name)))
		}
	}
}

func (r *pageReader) bytes(span markup.Span) []byte { return r.body[span.Start:span.End] }

func (r *pageReader) startTag(name []byte) {
	if !isInline(name) {
		r.endBlock()
	}
	if r.isMargin(name) {
		r.margins++
	}
	switch string(name) {
	case "main":
		r.margins, r.sawMain = 0, true
	case "a":
		r.inLink = true
	}
	if r.margins == 0 {
		r.readContentTag(name)
	}
	r.tokens.SkipAttributes()
	if markup.HoldsRawText(name) {
		raw := r.bytes(r.tokens.RawText())
		if string(name) == "title" {
			r.addWords(raw)
		}
	}
	if r.margins == 1 && r.isMargin(name) && r.skipsTried < mostSkips {
		r.skipLongMargin(string(name))
	}
}

// skipLongMargin goes on at the end tag of the margin that has just begun, if that is far off. Menus are most of the
// markup of many pages.
func (r *pageReader) skipLongMargin(name string) {
	r.skipsTried++
	rest := r.body[r.tokens.Position():]
	inside := rest[:markup.FindTag(rest, 0, "</"+name)]
	holds := func(opening string) bool { return markup.FindTag(inside, 0, opening) < len(inside) }
	mayNest := name == "nav" || name == "aside"
	if len(inside) < longMargin || mayNest && holds("<"+name) || !r.sawMain && holds("<main") {
		return
	}
	r.body = rest[len(inside):]
	r.tokens = markup.NewTokenizer(r.body)
}

func (r *pageReader) readContentTag(name []byte) {
	switch string(name) {
	case "a":
		r.links++
	case "textarea":
		r.asksForMessage = true
	case "input", "img":
		for r.tokens.NextAttribute() {
			key, value := r.bytes(r.tokens.Attribute.Name), r.bytes(r.tokens.Attribute.Value)
			switch {
			case markup.EqualFold(key, "type") && markup.EqualFold(value, "password"),
				markup.EqualFold(key, "autocomplete") && markup.HasPrefixFold(value, "username"):
				r.hasPassword = true // or asks for it on the next page
			case markup.EqualFold(key, "src"):
				r.links++
				r.addBlock(newBlock(xxhash.Sum64(value), pictureWords), nil)
			}
		}
	}
}

func (r *pageReader) endTag(name []byte) {
	if !isInline(name) {
		r.endBlock()
	}
	if r.isMargin(name) {
		r.margins = max(r.margins-1, 0)
	}
	if string(name) == "a" {
		r.inLink = false
	}
}

func (r *pageReader) isMargin(name []byte) bool {
	switch string(name) {
	case "nav", "aside", "footer":
		return true
	}
	return string(name) == "header" && !r.sawMain
}

func isInline(name []byte) bool {
	switch string(name) {
	case "a", "span", "b", "i", "u", "em", "strong", "code", "small", "sub", "sup", "time", "abbr", "mark", "font":
		return true
	}
	return false
}

func (r *pageReader) addWords(run []byte) {
	for at := markup.Skip(run, 0, markup.Spaces); at < len(run); at = markup.Skip(run, at, markup.Spaces) {
		start := at
		at = markup.Until(run, at, markup.Spaces)
		if word := run[start:at]; !isVolatile(word, r.quotes) {
			r.addWord(word)
		}
	}
}

func (r *pageReader) addWord(word []byte) {
	const multiplier = 0x9e3779b97f4a7c15
	hash := xxhash.Sum64(word)
	r.digest = r.digest*multiplier + hash
	if r.margins > 0 {
		return
	}
	// In a script without spaces, a whole sentence comes as one word. Three bytes make a character there.
	const bytesPerWord, firstWideByte = 6, 0xe0
	count := 1
	if word[0] >= firstWideByte {
		count = max(len(word)/bytesPerWord, 1)
	}
	r.length, r.blockWords, r.blockHash = r.length+count, r.blockWords+count, r.blockHash*multiplier+hash
	if !r.inLink {
		r.prose += count
	}
	r.words = addLowest(r.words, uint16(hash), mostWords)
	if r.edit != nil {
		r.edit.seeWord(uint16(hash))
	}
	needsExcerpt := len(r.opening) < excerptLength || r.edit != nil && len(r.edit.added) < excerptLength
	if !needsExcerpt || len(r.excerpt) >= excerptLength {
		return
	}
	if bare := bytes.TrimFunc(word, isPunctuation); len(bare) > 0 {
		r.excerpt = append(append(r.excerpt, ' '), markup.Lower(bare[:min(len(bare), excerptLength)])...)
		r.isProse = r.isProse || !r.inLink && (markup.IsLetter(bare[0]) || len(bare) > len("»»") && bare[0] != '&')
	}
}

func isPunctuation(r rune) bool {
	switch r {
	case '.', ',', ':', ';', '!', '?', '"', '(', ')', '|', '-', '/':
		return true
	}
	return false
}

func (r *pageReader) endBlock() {
	if r.blockWords == 0 {
		return
	}
	var prose []byte
	if r.isProse {
		r.excerpt = append(r.excerpt, ' ')
		prose = r.excerpt
	}
	r.addBlock(newBlock(r.blockHash, r.blockWords), prose)
	r.blockHash, r.blockWords, r.isProse, r.excerpt = 0, 0, false, r.excerpt[:0]
}

func (r *pageReader) addBlock(b block, prose []byte) {
	r.blocks = addLowest(r.blocks, b, mostBlocks)
	if len(r.opening) < excerptLength {
		r.opening = append(r.opening, prose...)
	}
	if r.edit != nil {
		r.edit.seeBlock(b, prose)
	}
}

// quotesOf returns the forms in which a page may quote the path that was asked for.
func quotesOf(u weburl.URL) [][]byte {
	path := u.RequestURI()
	if path == "/" {
		return nil
	}
	if u.Path() != "/" {
		path = u.Path()
	}
	return [][]byte{[]byte(path), []byte(url.QueryEscape(path)), []byte(weburl.Unescape(path))}
}

// isVolatile reports whether a word is a time, an address, a request's ID or one of the quotes.
func isVolatile(word []byte, quotes [][]byte) bool {
	const shortestID, longestAmount = 6, 10
	var digit, slash, wide, other bool
	for _, c := range word {
		isDigit := '0' <= c && c <= '9'
		digit, slash, wide = digit || isDigit, slash || c == '/' || c == '%', wide || c >= 0x80
		other = other || !isDigit && c != '.' && c != ',' && c != '$'
	}
	isAmount := !other && len(word) < longestAmount
	// Scripts without spaces have whole sentences for words, and those are no IDs.
	if digit && len(word) >= shortestID && !wide && !isAmount {
		return true
	}
	return slash && slices.ContainsFunc(quotes, func(quote []byte) bool { return bytes.Contains(word, quote) })
}
