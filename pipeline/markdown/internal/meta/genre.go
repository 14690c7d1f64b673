package meta

import "strings"

// Genre is the kind of page that a page says it is.
type Genre int

// The genres.
const (
	Unknown Genre = iota
	Article
	// Discussion is a forum thread, or a question with its answers.
	Discussion
	// Manual is a page made by a documentation tool or a wiki.
	Manual
)

func findGenre(d declarations) Genre {
	generator := strings.ToLower(d["generator"])
	for _, tool := range [...]string{"doc", "sphinx", "vitepress", "vuepress", "wiki", "doxygen", "book", "antora"} {
		if strings.Contains(generator, tool) { // "doc" is in Docutils, DocBook, MkDocs, rustdoc and many more
			return Manual
		}
	}
	switch {
	case d.first("type DiscussionForumPosting", "type QAPage") != "":
		return Discussion
	// Many sites give every page the og:type "article", but only their articles a time of publication.
	case d.first("article:published_time", "type Article", "type NewsArticle", "type BlogPosting") != "":
		return Article
	}
	return Unknown
}
