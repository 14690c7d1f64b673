package extract

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/html"
)

// maxXMLDepth is the same as the HTML parser's limit.
const maxXMLDepth = 512

// isXML reports whether the page is an XML document, by its Content-Type or its name. A picture in SVG is not one.
func (p *Page) isXML() bool {
	kind, path := p.mediaType(), strings.ToLower(p.URL.Path())
	if p.IsHTML() || strings.HasPrefix(kind, "image/") {
		return false
	}
	return strings.HasSuffix(kind, "/xml") || strings.HasSuffix(kind, "+xml") ||
		strings.HasSuffix(path, ".xml") || strings.HasSuffix(path, ".xml.gz")
}

// parseXML reads an XML document, gzipped or not, within the limits of a page.
func parseXML(page *Page) (*xmlquery.Node, error) {
	var source io.Reader = bytes.NewReader(page.Body)
	options := xmlquery.ParserOptions{}
	if unpacked, err := gzip.NewReader(bytes.NewReader(page.Body)); err == nil {
		source = unpacked
	} else if page.charset() != "" && len(page.Body) <= MaxPageBytes {
		// The header outranks the document's own declaration.
		source = strings.NewReader(page.decoded())
		options.Decoder = &xmlquery.DecoderOptions{
			Strict:        true,
			CharsetReader: func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil },
		}
	}
	text, err := io.ReadAll(io.LimitReader(source, MaxPageBytes+1))
	if err := checkSize(text); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("unpacking XML: %w", err)
	}
	doc, err := xmlquery.ParseWithOptions(bytes.NewReader(text), options)
	if err != nil {
		return nil, fmt.Errorf("reading XML: %w", err)
	}
	if deeperThan(doc, maxXMLDepth) {
		return nil, ErrTooComplex
	}
	return doc, nil
}

func deeperThan(n *xmlquery.Node, levels int) bool {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if levels == 0 || deeperThan(child, levels-1) {
			return true
		}
	}
	return false
}

// xmlMarker starts the Namespace of an element that was made from XML. The element's name follows it.
const xmlMarker = "xml "

// xmlName returns the name, as written, of an element that was made from XML.
func xmlName(n *html.Node) (string, bool) { return strings.CutPrefix(n.Namespace, xmlMarker) }

// asHTMLTree copies an XML tree into HTML nodes, so that one set of selectors and fields serves both.
// CSS looks for names in lower case, so that is how Data has them.
func asHTMLTree(from *xmlquery.Node) *html.Node {
	qualified := func(prefix, local string) string { return strings.TrimPrefix(prefix+":"+local, ":") }
	n := &html.Node{Type: html.DocumentNode}
	if from.Type == xmlquery.ElementNode {
		name := qualified(from.Prefix, from.Data)
		n.Type, n.Data, n.Namespace = html.ElementNode, strings.ToLower(name), xmlMarker+name
		for _, a := range from.Attr {
			n.Attr = append(n.Attr, html.Attribute{Key: qualified(a.Name.Space, a.Name.Local), Val: a.Value})
		}
	}
	for child := from.FirstChild; child != nil; child = child.NextSibling {
		switch child.Type {
		case xmlquery.ElementNode:
			n.AppendChild(asHTMLTree(child))
		case xmlquery.TextNode, xmlquery.CharDataNode:
			n.AppendChild(&html.Node{Type: html.TextNode, Data: child.Data})
		}
	}
	return n
}
