package markdown

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/crawl/pipeline/markdown/internal/gfm"
	"example.com/crawl/pipeline/markdown/internal/meta"
)

// Document is a page as Markdown.
type Document struct {
	FrontMatter
	Body []byte
}

// FrontMatter describes a page.
type FrontMatter = meta.FrontMatter

// field is one line of the front matter.
type field struct {
	key   string
	value *string
}

func (d *Document) fields() []field {
	return []field{
		{"title", &d.Title}, {"source", &d.Source}, {"canonical", &d.Canonical}, {"description", &d.Description},
		{"author", &d.Author}, {"date", &d.Date}, {"language", &d.Language},
	}
}

// Bytes returns the document as a file: YAML front matter, then the body.
func (d *Document) Bytes() []byte {
	file := append(make([]byte, 0, len(d.Body)+512), "---\n"...)
	for _, f := range d.fields() {
		if *f.value != "" || f.key == "title" {
			file = fmt.Appendf(file, "%s: %s\n", f.key, quote(*f.value))
		}
	}
	return append(append(file, "---\n\n"...), d.Body...)
}

// quote returns a YAML string. A program that does not know front matter reads it as Markdown, so the characters that
// would make a tag or a link there are written as YAML escapes.
func quote(value string) string {
	quoted := strconv.Quote(gfm.Printable(value)) // each of Go's escapes means the same in YAML
	quoted = strings.ReplaceAll(quoted, "<", `\u003c`)
	return strings.ReplaceAll(quoted, "](", `]\u0028`)
}

// Parse reads a file that [Document.Bytes] wrote. The body shares the file's memory.
func Parse(file []byte) (*Document, error) {
	head, body, found := bytes.Cut(file, []byte("\n---\n\n"))
	if !found || !bytes.HasPrefix(head, []byte("---\n")) {
		return nil, errors.New("the file has no front matter")
	}
	doc := &Document{Body: body}
	for line := range strings.SplitSeq(string(head), "\n") {
		key, quoted, _ := strings.Cut(line, ": ")
		for _, f := range doc.fields() {
			if f.key != key {
				continue
			}
			value, err := strconv.Unquote(quoted)
			if err != nil {
				return nil, fmt.Errorf("the front matter's %s is not a quoted string", key)
			}
			*f.value = value
		}
	}
	return doc, nil
}
