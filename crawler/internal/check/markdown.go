package check

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rawTextEnds closes any element whose content is not read as HTML.
const rawTextEnds = "</script></style></title></textarea></iframe></xmp></noembed></noframes>"

// markdownReader turns Markdown into a page that the link scanner can read. It is safe for concurrent use.
type markdownReader struct {
	parser      parser.Parser
	frontMatter *regexp.Regexp
}

func newMarkdownReader() *markdownReader {
	markdown := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Linkify, extension.Footnote),
		goldmark.WithParserOptions(parser.WithHeadingAttribute()))
	return &markdownReader{markdown.Parser(), regexp.MustCompile(`(?s)\A(---\n.*?\n---|\+\+\+\n.*?\n\+\+\+)\n`)}
}

// page returns HTML with the file's links, pictures, headings and own HTML, each on the line where it is written.
func (r *markdownReader) page(source []byte) []byte {
	source, _, _ = transform.Bytes(textunicode.BOMOverride(transform.Nop), source) // decoders replace bad input
	source = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source)))
	frontMatter := r.frontMatter.Find(source)
	source = append(bytes.Repeat([]byte("\n"), bytes.Count(frontMatter, []byte("\n"))), source[len(frontMatter):]...)

	w := pageWriter{source: source, slugs: map[string]int{}}
	_ = ast.Walk(r.parser.Parse(text.NewReader(source)), w.visit) // visit returns no error
	return w.join()
}

// pageWriter gathers the pieces of a page by line, since footnotes come out of order.
type pageWriter struct {
	source []byte
	lines  [][]byte
	// line is that of offset, from 0.
	offset, line int
	slugs        map[string]int // how often each has been used
}

func (w *pageWriter) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.Link:
		w.addTag(n.Pos(), `<a href="%s">%s</a>`, unescape(n.Destination), w.textOf(n, true))
	case *ast.Image:
		w.addTag(n.Pos(), `<img src="%s" alt="%s">`, unescape(n.Destination), w.textOf(n, true))
	case *ast.AutoLink:
		if n.AutoLinkType == ast.AutoLinkURL {
			w.addTag(n.Pos(), `<a href="%s">%s</a>`, string(n.URL(w.source)), string(n.Label(w.source)))
		}
	case *ast.Heading:
		id, _ := n.AttributeString("id")
		given, _ := id.([]byte)
		w.addTag(n.Pos(), `<i id="%s"></i><i id="%s"></i>`, w.slug(w.textOf(n, false)), string(given))
	case *ast.RawHTML:
		w.addSource(n.Segments)
	case *ast.HTMLBlock:
		if n.HasClosure() {
			n.Lines().Append(n.ClosureLine)
		}
		w.addSource(n.Lines())
	}
	return ast.WalkContinue, nil
}

func (w *pageWriter) addTag(offset int, format, first, second string) {
	w.add(offset, fmt.Appendf(nil, format, html.EscapeString(first), html.EscapeString(second)))
}

func (w *pageWriter) addSource(segments *text.Segments) {
	for _, segment := range segments.Sliced(0, segments.Len()) {
		w.add(segment.Start, segment.Value(w.source))
	}
	// A tag such as <script> that prose mentions is never closed, and must not hide the rest of the file.
	if segments.Len() > 0 {
		w.add(segments.At(segments.Len()-1).Start, []byte(rawTextEnds))
	}
}

// add puts a piece on the line of an offset in the source.
func (w *pageWriter) add(offset int, piece []byte) {
	offset = max(offset, 0)
	if offset >= w.offset {
		w.line += bytes.Count(w.source[w.offset:offset], []byte("\n"))
	} else {
		w.line -= bytes.Count(w.source[offset:w.offset], []byte("\n"))
	}
	w.offset = offset
	for len(w.lines) <= w.line {
		w.lines = append(w.lines, nil)
	}
	w.lines[w.line] = append(w.lines[w.line], bytes.ReplaceAll(piece, []byte("\n"), []byte(" "))...)
}

func (w *pageWriter) join() []byte { return bytes.Join(w.lines, []byte("\n")) }

// textOf returns the text that a node shows, with or without the descriptions of its pictures.
func (w *pageWriter) textOf(node ast.Node, withPictures bool) string {
	var shown strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			if n.IsRaw() {
				shown.Write(n.Value(w.source))
			} else {
				shown.WriteString(unescape(n.Value(w.source)))
			}
			if n.SoftLineBreak() {
				shown.WriteByte(' ')
			}
		case *ast.AutoLink:
			shown.Write(n.Label(w.source))
		default:
			if withPictures || child.Kind() != ast.KindImage {
				shown.WriteString(w.textOf(child, withPictures))
			}
		}
	}
	return shown.String()
}

func unescape(b []byte) string { return html.UnescapeString(string(util.UnescapePunctuations(b))) }

// slug returns the anchor that GitHub gives a heading.
func (w *pageWriter) slug(heading string) string {
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
	earlier := w.slugs[slug]
	w.slugs[slug]++
	if earlier > 0 {
		return slug + "-" + strconv.Itoa(earlier)
	}
	return slug
}
