package links

import (
	"bytes"
	"path"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

// IsListing reports whether the latest page is a server's list of the files in a folder. Such a page is not saved, so
// a title alone is not enough.
func (s *Scanner) IsListing() bool {
	if !strings.HasSuffix(s.doc.URL.Path(), "/") {
		return false
	}
	if s.hasSortLinks() {
		return true
	}
	title := bytes.TrimSpace(s.text[s.title.start:s.title.end])
	return (s.hasListingHeading(title) || s.namesFolder(title) && s.mostlyLinksByName()) && !s.hasProse()
}

// hasSortLinks recognises those of Apache, fancyindex and Caddy, which a listing keeps under a title of its own.
func (s *Scanner) hasSortLinks() bool {
	for i := range min(len(s.page.Refs), 100) {
		link := s.page.Refs[i].Text
		if bytes.HasPrefix(link, []byte("?C=N;O=")) || bytes.HasPrefix(link, []byte("?C=N&O=")) ||
			bytes.HasPrefix(link, []byte("?sort=namedirfirst&")) {
			return true
		}
	}
	return false
}

// hasListingHeading recognises how the common servers start a listing.
func (s *Scanner) hasListingHeading(title []byte) bool {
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
	head := s.text[:min(len(s.text), 1024)]
	isGo := len(title) == 0 && bytes.Contains(head, []byte("<pre>\n<a href="))
	isIIS := bytes.Contains(title, []byte(" - /")) && bytes.Contains(s.text, []byte("</H1><hr>"))
	return isGo || isIIS || bytes.Contains(head, []byte("<h1>Index of /"))
}

// namesFolder reports whether a title ends in the page's folder as a path would, as "Files within pub/" does.
func (s *Scanner) namesFolder(title []byte) bool {
	if !bytes.ContainsAny(title, "/:") && !markup.HasPrefixFold(title, "index of ") {
		return false
	}
	folder := weburl.Unescape(path.Base(s.doc.URL.Path()))
	return bytes.HasSuffix(title, []byte(folder)) || bytes.HasSuffix(title, []byte(folder+"/"))
}

// mostlyLinksByName reports whether the text of most of the page's first links is the name of their file or folder.
func (s *Scanner) mostlyLinksByName() bool {
	var named, others int
	for i := range min(len(s.page.Refs), 100) {
		ref := &s.page.Refs[i]
		if ref.Kind != KindPage || ref.staysOnPage() || ref.Text[0] == '?' {
			continue
		}
		if path.Base(s.Label(ref)) == weburl.Unescape(path.Base(string(ref.Text))) {
			named++
		} else {
			others++
		}
	}
	return named > 0 && named >= others
}

// hasProse reports whether the page has more text than a heading, and a name, a date and a size for each link.
func (s *Scanner) hasProse() bool {
	const headingLength, rowLength = 500, 150
	most := headingLength
	for i := range s.page.Refs {
		most += len(s.page.Refs[i].Text) + rowLength
	}
	return s.TextLength() > most
}
