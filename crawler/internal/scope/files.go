package scope

import (
	"path"
	"strings"

	"example.com/crawl/fetch/weburl"
)

// extension returns the extension of the last part of a path or a query, in lower case and without its dot.
func extension(name string) string {
	return strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
}

// isPageExtension reports whether an extension is that of a page, or of a program that makes pages.
func isPageExtension(ext string) bool {
	switch ext {
	case "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "ashx", "jsp", "cfm", "cgi", "pl", "do", "action",
		"jsf", "faces":
		return true
	}
	return false
}

// isFileName reports whether name ends in an extension that no page has.
func isFileName(name string) bool {
	ext := extension(name)
	notAlphanumeric := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return ext != "" && len(ext) <= 8 && !isNumber(ext) && !strings.ContainsFunc(ext, notAlphanumeric) &&
		!isPageExtension(ext)
}

// NamesFile reports whether u looks like the address of a file and not of a page: its path or its query ends in a
// file's name, or its path says that it is a download.
func NamesFile(u weburl.URL) bool {
	if isFileName(u.Path()) || isFileName(u.Query()) {
		return true
	}
	for segment := range strings.SplitSeq(strings.ToLower(u.Path()), "/") {
		name, _, _ := strings.Cut(segment, ".")
		if name == "download" || name == "attachment" || name == "attachments" || name == "uploads" {
			return !strings.HasSuffix(u.Path(), "/") && extension(u.Path()) != "html"
		}
	}
	return false
}

// NamesDocument reports whether u is the address of something that a reader opens from a page: a paper, a sheet,
// slides, a picture or a recording. Programs, disk images and video are not, since they may be huge.
func NamesDocument(u weburl.URL) bool {
	switch extension(u.Path()) {
	case "pdf", "epub", "txt", "rtf", "doc", "docx", "odt", "xls", "xlsx", "ods", "csv", "ppt", "pptx", "odp", "ps",
		"jpg", "jpeg", "png", "gif", "webp", "avif", "svg", "tif", "tiff", "mp3", "ogg", "m4a", "zip":
		return true
	}
	return false
}

// NeedsCDNScript reports whether u is a placeholder that Cloudflare puts into pages, such as a hidden e-mail
// address. Only its script gives it a meaning, and a request for it fails.
func NeedsCDNScript(u weburl.URL) bool {
	rest, ok := strings.CutPrefix(u.Path(), "/cdn-cgi/")
	first, _, _ := strings.Cut(rest, "/")
	return ok && (first == "l" || first == "content" || first == "challenge-platform" || first == "rum")
}
