package policy

import (
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
)

// isLinkedPicture reports whether a link leads to a picture that a job for pictures takes wherever it lies on the
// site, as the full picture behind a thumbnail does. A wiki's "File:pier.jpg" is a page about one.
func (p *Policy) isLinkedPicture(from, to weburl.URL) bool {
	return p.Scope.Links == configs.LinksPictures && NamesImage(to) && scope.Within(scope.Domain, from, 0, to) &&
		!strings.Contains(to.Path()[strings.LastIndexByte(to.Path(), '/'):], ":")
}
