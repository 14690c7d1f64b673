package links

import (
	"bytes"
	"strings"

	"example.com/crawl/pipeline/markup"
)

// IsListing reports whether the latest page is a server's list of the files in a folder.
func (s *Scanner) IsListing() bool {
	if !strings.HasSuffix(s.doc.URL.Path(), "/") {
		return false
	}
	title := bytes.TrimSpace(s.text[s.title.start:s.title.end])
	for _, start := range [...]string{
		"index of /",              // Apache, nginx, lighttpd
		"directory listing for /", // Python
		"directory listing for [", // Tomcat
		"directory: /",            // Jetty
		"listing directory /",     // Express
	} {
		if markup.HasPrefixFold(title, start) {
			return true
		}
	}
	head := s.text[:min(len(s.text), 256)]
	switch {
	case len(title) == 0 && bytes.Contains(head, []byte("<pre>\n<a href=")): // Go
		return true
	case bytes.Contains(title, []byte(" - /")) && bytes.Contains(s.text, []byte("</H1><hr>")): // IIS
		return true
	}
	// A listing with a title of its own still has its server's sort links: Apache's, fancyindex's or Caddy's.
	for i := range min(len(s.page.Refs), 100) {
		link := s.page.Refs[i].Text
		if bytes.HasPrefix(link, []byte("?C=N;O=")) || bytes.HasPrefix(link, []byte("?C=N&O=")) ||
			bytes.HasPrefix(link, []byte("?sort=namedirfirst&")) {
			return true
		}
	}
	return false
}
