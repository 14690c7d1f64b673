package policy

import (
	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// WantsFiles reports whether the job's seeds stand for files rather than pages to crawl.
func (p *Policy) WantsFiles() bool { return p.Scope.Links != configs.LinksPages && !p.ChecksLinks() }

// IsSharedFile reports whether an entry is the file of a share link that the user listed. It is fetched as a download
// is, without robots.txt, in which Google Drive forbids every file. A dataset still obeys it, since its links were
// mostly collected from the web, not given to its maker.
func (p *Policy) IsSharedFile(e *frontier.Entry) bool {
	isListed := e.Roles.Has(frontier.Seed) && e.Parent == 0
	return isListed && p.Kind != configs.KindDataset && p.WantsFiles() && seeds.IsDirectLink(weburl.Trusted(e.URL))
}
