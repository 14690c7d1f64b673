package markdown

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown/internal/gfm"
)

// IsText reports whether answers of a media type are plain text or Markdown, which [PassThrough] takes.
func IsText(mediaType string) bool { return mediaType == "text/plain" || isMarkdown(mediaType) }

func isMarkdown(mediaType string) bool {
	return mediaType == "text/markdown" || mediaType == "text/x-markdown"
}

// IsBinary recognises a file that is only labelled as text, as many servers label whatever they do not know.
func IsBinary(page *extract.Page) bool { return strings.Contains(page.Text(), "\x00") }

// PassThrough returns a plain-text or Markdown answer as a document with the same text.
//
// HTML in it must not come alive. In Markdown, tags outside code are escaped. Plain text that has a tag becomes one
// code block.
func PassThrough(page *extract.Page, mediaType string) *Document {
	body := strings.TrimRight(gfm.Printable(page.Text()), "\n")
	name := path.Base(weburl.Unescape(page.URL.Path()))
	doc := &Document{FrontMatter: FrontMatter{Source: page.URL.String()}, Body: []byte(body + "\n")}
	doc.Title = cmp.Or(firstHeading(body), strings.Trim(name, "/"))
	if !tagStart.Match(doc.Body) {
		return doc
	}
	extension := strings.ToLower(path.Ext(name))
	if isMarkdown(mediaType) || extension == ".md" || extension == ".markdown" {
		if escaped, ok := escapeHTML(doc.Body); ok {
			doc.Body = escaped
			return doc
		}
	}
	doc.Body = []byte(gfm.Fenced(body, "") + "\n")
	return doc
}

// firstHeading returns the title that a Markdown text starts with: its top heading, or the title in its front matter.
func firstHeading(body string) string {
	const maxBytes = 2000
	inFrontMatter := strings.HasPrefix(body, "---\n")
	for line := range strings.Lines(strings.TrimPrefix(body[:min(len(body), maxBytes)], "---\n")) {
		line = strings.ToValidUTF8(strings.TrimSpace(line), "")
		switch {
		case inFrontMatter && strings.HasPrefix(line, "title:"):
			return strings.Trim(line[len("title:"):], ` "'`)
		case inFrontMatter:
			inFrontMatter = line != "---"
		case strings.HasPrefix(line, "# "):
			return strings.TrimSpace(line[len("# "):])
		case line != "":
			return ""
		}
	}
	return ""
}

// tagStart matches what starts a tag or a comment.
var tagStart = regexp.MustCompile(`<[A-Za-z/!?]`)

// escapeHTML escapes the HTML in Markdown, and leaves code and all else alone. It returns false if it cannot.
func escapeHTML(source []byte) ([]byte, bool) {
	if !isQuickToParse(source) {
		return nil, false
	}
	var escaped []byte
	done := 0
	for _, part := range findHTML(source) {
		escaped = append(escaped, source[done:part.Start]...)
		escaped = append(escaped, bytes.ReplaceAll(source[part.Start:part.Stop], []byte("<"), []byte("&lt;"))...)
		done = part.Stop
	}
	escaped = append(escaped, source[done:]...)
	// Escaping a block of HTML can change how the lines after it are read.
	return escaped, done == 0 || len(findHTML(escaped)) == 0
}

// isQuickToParse bounds the parser's time, which on odd input grows with the square of a paragraph's length.
func isQuickToParse(source []byte) bool {
	const maxBytes, maxSquares = 1 << 20, 2e9
	squares := 0.0
	for paragraph := range bytes.SplitSeq(source, []byte("\n\n")) {
		squares += float64(len(paragraph)) * float64(len(paragraph))
	}
	return len(source) <= maxBytes && squares <= maxSquares
}

// findHTML returns the parts of a Markdown text that are HTML, in order.
func findHTML(source []byte) []text.Segment {
	p := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)
	var parts []text.Segment
	_ = ast.Walk(p.Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.RawHTML:
			parts = append(parts, n.Segments.Sliced(0, n.Segments.Len())...)
		case *ast.HTMLBlock:
			parts = append(parts, n.Lines().Sliced(0, n.Lines().Len())...)
			if n.HasClosure() {
				parts = append(parts, n.ClosureLine)
			}
		}
		return ast.WalkContinue, nil
	})
	slices.SortFunc(parts, func(a, b text.Segment) int { return a.Start - b.Start })
	return parts
}
