package links

import (
	"bytes"
	"slices"
	"strings"

	"example.com/crawl/pipeline/markup"
)

// prescanLength is how far into a file a browser is sure to look for its encoding.
const prescanLength = 1024

// offlinePage makes the changes, other than to references, that a page needs in order to work from disk.
type offlinePage struct {
	text []byte
	// encoding is the name of the encoding that the page must declare, or "" if it needs no declaration.
	encoding    string
	dropScripts bool

	edits      []edit
	attributes []markup.Attribute // of the current tag
	declared   bool               // the page declares its encoding, rightly and in time
	headStart  int                // where a declaration can be added
}

// fix returns the page with the changes made. Its references have been rewritten already.
func (p *offlinePage) fix() []byte {
	z := markup.NewTokenizer(p.text)
	z.SkipEndTags = true
	for kind := z.Next(); kind != markup.EndOfDocument; kind = z.Next() {
		if kind == markup.StartTag {
			p.startTag(&z)
		} else if markup.HasPrefixFold(p.text[z.Start:], "<!doctype") && z.Start < prescanLength {
			p.headStart = z.Position()
		}
	}
	if p.encoding != "" && !p.declared {
		p.edits = append(p.edits, edit{span{p.headStart, p.headStart}, `<meta charset="` + p.encoding + `"/>`})
	}
	return applyEdits(p.text, p.edits)
}

func (p *offlinePage) startTag(z *markup.Tokenizer) {
	name := markup.Lower(p.text[z.Name.Start:z.Name.End])
	switch string(name) {
	case "head":
		z.SkipAttributes()
		if z.Position() < prescanLength-len(`<meta charset="x-mac-cyrillic"/>`) {
			p.headStart = z.Position()
		}
	case "meta":
		p.readAttributes(z)
		p.meta(span{z.Start, z.Position()})
	case "img", "source", "iframe", "video":
		p.readAttributes(z)
		p.loadAtOnce(z.Name.End)
	case "script":
		p.readAttributes(z)
		source := z.RawText()
		if p.dropScripts && !bytes.Contains(p.value("type"), []byte("json")) {
			p.remove(span{z.Start, markup.After(p.text, source.End, ">")})
		}
		return
	default:
		if p.dropScripts {
			p.readAttributes(z)
		}
	}
	if markup.HoldsRawText(name) {
		z.RawText()
	}
}

// readAttributes reads those of the current tag, and removes its event handlers if scripts are dropped.
func (p *offlinePage) readAttributes(z *markup.Tokenizer) {
	p.attributes = p.attributes[:0]
	for z.NextAttribute() && z.Attribute.End <= len(p.text) {
		at := z.Attribute
		p.attributes = append(p.attributes, at)
		if p.dropScripts && markup.HasPrefixFold(p.text[at.Name.Start:at.Name.End], "on") {
			p.remove(span{at.Name.Start, at.End})
		}
	}
}

func (p *offlinePage) find(name string) (markup.Attribute, bool) {
	for _, at := range p.attributes {
		if markup.EqualFold(p.text[at.Name.Start:at.Name.End], name) {
			return at, true
		}
	}
	return markup.Attribute{}, false
}

// value returns an attribute of the current tag as written, or nothing.
func (p *offlinePage) value(name string) []byte {
	at, _ := p.find(name)
	return p.text[at.Value.Start:at.Value.End]
}

func (p *offlinePage) remove(at span) { p.edits = append(p.edits, edit{at, ""}) }

// meta removes a content security policy, which would refuse local files, and a wrong declaration of the encoding.
func (p *offlinePage) meta(tag span) {
	header := p.value("http-equiv")
	if markup.HasPrefixFold(header, "content-security-policy") {
		p.remove(tag)
	}
	label := p.value("charset")
	if markup.EqualFold(header, "content-type") {
		_, label, _ = bytes.Cut(bytes.ToLower(p.value("content")), []byte("charset="))
	}
	switch {
	case len(label) == 0 || p.encoding == "":
	case encodingName(string(label)) != p.encoding:
		p.remove(tag)
	case tag.end <= prescanLength:
		p.declared = true
	}
}

// loadAtOnce copies the addresses that a lazy loader would set to where they take effect, since the loader's script
// may not run. The tag's name ends at nameEnd.
func (p *offlinePage) loadAtOnce(nameEnd int) {
	var done []string
	for _, lazy := range p.attributes {
		name := string(markup.Lower(p.text[lazy.Name.Start:lazy.Name.End]))
		target := lazyTarget(name)
		value := p.text[lazy.Value.Start:lazy.Value.End]
		if target == "" || !isLazyAddress(value) || isAbsolute(string(value)) || slices.Contains(done, target) {
			continue
		}
		done = append(done, target)
		if placeholder, ok := p.find(target); ok {
			p.remove(span{placeholder.Name.Start, placeholder.End})
		}
		p.edits = append(p.edits, edit{span{nameEnd, nameEnd}, " " + target + string(p.text[lazy.Name.End:lazy.End])})
	}
	if len(done) == 0 {
		return
	}
	if srcset, ok := p.find("srcset"); ok && markup.HasPrefixFold(p.value("srcset"), "data:") {
		p.remove(span{srcset.Name.Start, srcset.End})
	}
	// Style sheets for the common loader, lazysizes, hide a picture until it has this class.
	if class, ok := p.find("class"); ok && hasWord(p.value("class"), "lazyload") {
		names := strings.Fields(string(p.value("class")))
		if i := slices.Index(names, "lazyload"); i >= 0 {
			names[i] = "lazyloaded"
			p.edits = append(p.edits, edit{span{class.Value.Start, class.Value.End}, strings.Join(names, " ")})
		}
	}
}

// lazyTarget returns the attribute that a lazy loader sets from the named one, or "".
func lazyTarget(name string) string {
	switch attributeNamed([]byte(name)) {
	case attrLazySrc:
		return "src"
	case attrLazySrcset:
		return "srcset"
	case attrLazyPoster:
		return "poster"
	}
	return ""
}

// declareCSSEncoding returns a style sheet that starts by naming its encoding.
func declareCSSEncoding(css []byte, name string) []byte {
	if bytes.HasPrefix(css, []byte(`@charset "`)) {
		css = css[markup.After(css, 0, ";"):]
	}
	return append([]byte(`@charset "`+name+`";`), css...)
}
