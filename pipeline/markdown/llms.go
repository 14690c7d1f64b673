package markdown

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/url"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markdown/internal/gfm"
)

// SiteIndex writes the two files that llmstxt.org describes: llms.txt, with a link to each page, and llms-full.txt,
// with the pages themselves.
type SiteIndex struct {
	// Links receives llms.txt, and Full receives llms-full.txt.
	Links, Full io.Writer

	host string // of the page that was added last
}

// Add adds a page whose file is at path, relative to llms.txt. The first page gives the site its name. The pages of
// one host must be added together.
func (s *SiteIndex) Add(doc *Document, path string) error {
	title := gfm.Label(cmp.Or(doc.Title, doc.Source))
	description := gfm.Label(doc.Description)
	var entry bytes.Buffer
	if s.host == "" {
		fmt.Fprintf(&entry, "# %s\n", title)
		if description != "" {
			fmt.Fprintf(&entry, "\n> %s\n", description)
		}
	}
	if host := weburl.Trusted(doc.Source).Host(); host != s.host {
		s.host = host
		fmt.Fprintf(&entry, "\n## %s\n\n", gfm.Label(host))
	}
	// A file's name may itself hold a percent sign.
	fmt.Fprintf(&entry, "- [%s](%s)", title, gfm.Destination((&url.URL{Path: path}).String()))
	if description != "" {
		fmt.Fprintf(&entry, ": %s", description)
	}
	entry.WriteByte('\n')
	if _, err := s.Links.Write(entry.Bytes()); err != nil {
		return err
	}
	_, err := fmt.Fprintf(s.Full, "# %s\n\nSource: %s\n\n%s\n", title, doc.Source, withoutHeading(doc.Body, title))
	return err
}

// withoutHeading removes a first line that only repeats the title.
func withoutHeading(body []byte, title string) []byte {
	if rest, found := bytes.CutPrefix(body, []byte("# "+title+"\n")); found {
		return bytes.TrimLeft(rest, "\n")
	}
	return body
}
