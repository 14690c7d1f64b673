package extract

import (
	"bytes"
	"mime"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract/internal/rawjson"
	"example.com/crawl/pipeline/extract/internal/tree"
	"example.com/crawl/pipeline/markup"
)

// Page is one response. Set its fields, then leave them alone and pass it by pointer. It is safe for concurrent use.
type Page struct {
	// URL is where the page was found, after redirects.
	URL    weburl.URL
	Status int
	Header http.Header
	// Body is as served, less any Content-Encoding. It is never changed.
	Body []byte
	// Depth is 0 for a seed.
	Depth int
	// Rendered is set if Body is what a browser made of the page. Its links then keep their script routes.
	Rendered bool
	// Request is what was sent, before any redirect. The zero value is a GET.
	Request Request
	// IsDetail is set for a page that is known to be an item's detail page. DetailOnly is set if it was fetched for
	// that alone, and so gives no items or links itself.
	IsDetail, DetailOnly bool

	decodeOnce sync.Once
	text       string
	legacy     encoding.Encoding // nil for Unicode

	parseOnce sync.Once
	memory    tree.Memory
	doc       *html.Node
	err       error

	baseOnce sync.Once
	base     weburl.URL
}

// IsHTML reports whether the page is HTML, by its Content-Type or, if it has none, its first bytes.
func (p *Page) IsHTML() bool {
	kind := p.mediaType()
	return kind == "text/html" || kind == "application/xhtml+xml"
}

func (p *Page) mediaType() string {
	kind := p.Header.Get("Content-Type")
	if kind == "" {
		kind = http.DetectContentType(bytes.TrimPrefix(p.Body, []byte(byteOrderMark)))
	}
	kind, _, _ = strings.Cut(kind, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// charset returns the encoding that the Content-Type names, or "".
func (p *Page) charset() string {
	_, params, _ := mime.ParseMediaType(p.Header.Get("Content-Type"))
	return params["charset"]
}

const byteOrderMark = "\uFEFF"

// Text returns the body as valid UTF-8, whatever its encoding.
func (p *Page) Text() string { return p.decoded() }

// decoded returns the body as valid UTF-8.
func (p *Page) decoded() string {
	p.decodeOnce.Do(func() {
		enc, name := charset.Lookup(markup.Encoding(p.Body, p.charset()))
		if name == "utf-8" && utf8.Valid(p.Body) {
			p.text = string(p.Body)
		} else {
			text, _ := enc.NewDecoder().Bytes(p.Body) // decoders replace what they cannot read
			p.text = strings.ToValidUTF8(string(text), string(utf8.RuneError))
			if !strings.HasPrefix(name, "utf-") {
				p.legacy = enc
			}
		}
		p.text = strings.TrimPrefix(p.text, byteOrderMark)
	})
	return p.text
}

// Document returns the page's tree, which is parsed on the first call and shared: do not change it.
// The error wraps [ErrTooLarge], [ErrTooManyTags] or [ErrTooComplex].
func (p *Page) Document() (*html.Node, error) {
	p.parseOnce.Do(func() {
		p.err = checkSize(p.Body)
		if p.err == nil {
			p.doc, p.err = tree.Parse(p.decoded(), &p.memory)
		}
	})
	return p.doc, p.err
}

// DropTree frees the memory of the tree, which is parsed again if it is needed again. Nothing else may be using the
// page.
func (p *Page) DropTree() {
	p.parseOnce, p.doc = sync.Once{}, nil
	p.memory.Free()
}

// claimsJSON reports whether the Content-Type says that the page is JSON.
func (p *Page) claimsJSON() bool {
	kind := p.mediaType()
	return strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json")
}

// looksLikeJSON reports whether the body starts like a JSON object or array. Many APIs answer as text or HTML.
func (p *Page) looksLikeJSON() bool {
	start := bytes.TrimLeft(p.Body, byteOrderMark+" \t\r\n")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[')
}

// parseJSON reads the body as JSON.
func (p *Page) parseJSON() (rawjson.Value, error) {
	// JSON is UTF-8, whatever a <meta> in one of its strings may say.
	if utf8.Valid(p.Body) {
		return rawjson.Parse(strings.TrimPrefix(string(p.Body), byteOrderMark))
	}
	return rawjson.Parse(p.decoded())
}

// Meta returns the content of each <meta> with this name, which is in lower case.
func (p *Page) Meta(name string) (contents []string) {
	dom := p.selection()
	if dom == nil {
		return nil
	}
	for _, meta := range dom.Find("meta[name]").EachIter() {
		if strings.EqualFold(meta.AttrOr("name", ""), name) {
			contents = append(contents, meta.AttrOr("content", ""))
		}
	}
	return contents
}

// Resolve returns the URL that a link on the page leads to, heeding its <base> and encoding.
func (p *Page) Resolve(ref string) (weburl.URL, error) {
	base := p.baseURL()
	target, err := base.ResolveIn(strings.Clone(ref), p.legacy) // a kept URL must not keep the whole page alive
	if p.Rendered && target.Origin() == p.URL.Origin() {
		target = target.WithRoute(ref)
	}
	return target, err
}

// Absolute is Resolve for a link that people will follow: it keeps the fragment, and leaves a link of another kind,
// such as mailto:, as it is.
func (p *Page) Absolute(ref string) string {
	ref = weburl.Clean(ref)
	target, err := p.Resolve(ref)
	if err != nil {
		return ref
	}
	link := target.WithoutRoute().String()
	if _, fragment, _ := strings.Cut(ref, "#"); fragment != "" {
		link += "#" + fragment
	}
	return link
}

func (p *Page) baseURL() weburl.URL {
	p.baseOnce.Do(func() {
		p.base = p.URL
		if p.claimsJSON() || p.looksLikeJSON() || p.isXML() {
			return
		}
		doc, err := p.Document()
		if err != nil {
			return
		}
		for n := range doc.Descendants() {
			if n.DataAtom != atom.Base {
				continue
			}
			if href, ok := attribute(n, "href"); ok {
				if base, err := p.URL.ResolveIn(href, p.legacy); err == nil {
					p.base = base
				}
				return
			}
		}
	})
	return p.base
}

func attribute(n *html.Node, key string) (string, bool) {
	for _, a := range n.Attr {
		if strings.EqualFold(a.Key, key) {
			return a.Val, true
		}
	}
	return "", false
}
