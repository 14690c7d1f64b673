// Package markup holds the parts of reading HTML that must come out the same whether a page is scanned for links or
// parsed into a tree: its tokens, its encoding, its srcset attributes and the URLs in its CSS.
//
// It is not for import by other modules.
package markup

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Encoding returns the WHATWG name of a page's encoding. Label is the charset of its
// Content-Type header, or "".
func Encoding(body []byte, label string) string {
	_, name, certain := charset.DetermineEncoding(body, "text/html; charset="+label)
	if certain {
		return name
	}
	// DetermineEncoding sees only the first 1024 bytes, and answers windows-1252 when they say nothing.
	if name == "windows-1252" {
		if utf8.Valid(body) {
			return "utf-8"
		}
		_, name, _ = charset.DetermineEncoding(metaTags(body), "")
	}
	if strings.HasPrefix(name, "utf-16") { // the claim was read as ASCII, so it is wrong
		return "utf-8"
	}
	return name
}

// metaTags returns the <meta> tags in the page's head that may declare its encoding, which browsers heed however
// late they come.
func metaTags(body []byte) (tags []byte) {
	z := NewTokenizer(body)
	for kind := z.Next(); kind != EndOfDocument; kind = z.Next() {
		if kind != StartTag {
			continue
		}
		switch name := Lower(body[z.Name.Start:z.Name.End]); {
		case string(name) == "body":
			return tags
		case string(name) == "meta":
			z.SkipAttributes()
			if tag := Lower(body[z.Start:z.Position()]); bytes.Contains(tag, []byte("charset")) {
				tags = append(tags, tag...)
			}
		case HoldsRawText(name):
			z.RawText()
		}
	}
	return tags
}
