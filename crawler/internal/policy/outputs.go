package policy

import (
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Saves reports whether anything is made of a URL that was reached in these roles.
func (p *Policy) Saves(u weburl.URL, roles frontier.Role) bool {
	return roles != frontier.Outside && p.Accepts(u)
}

// KeepsOriginal reports whether a body is saved as served. picture is set if the image step takes it.
func (p *Policy) KeepsOriginal(picture bool) bool {
	return p.Files != configs.FilesNone || picture && p.Images.KeepOriginals
}

// OnlyImages reports whether a body that is no image is of no use to the job.
func (p *Policy) OnlyImages() bool {
	return p.Kind == configs.KindImages || p.Kind == configs.KindDataset
}

// MayBeImage reports whether a body of this type could be one that the image step takes.
func (p *Policy) MayBeImage(mediaType string) bool {
	return p.OnlyImages() && !IsHTML(mediaType) ||
		strings.HasPrefix(mediaType, "image/") || strings.HasSuffix(mediaType, "/octet-stream")
}

// PictureSizes returns the sizes that are made of each picture. The zero Size is the picture's own.
func (p *Policy) PictureSizes() []configs.Size {
	if len(p.Images.Sizes) == 0 {
		return []configs.Size{{}}
	}
	return p.Images.Sizes
}

// ChecksLinks reports whether the job asks only whether URLs answer, so that one is done without its body.
func (p *Policy) ChecksLinks() bool { return p.Kind == configs.KindCheck }

// NeedsBody reports whether a URL that was reached in these roles is of no use without its body.
func (p *Policy) NeedsBody(roles frontier.Role) bool {
	return roles != frontier.Outside && !p.ChecksLinks()
}

// LongTransfers reports whether the job's files may be so large that the part received of a
// failed one is worth keeping, and that a signed address can run out while another is received.
func (p *Policy) LongTransfers() bool { return p.Kind == configs.KindDownload }

// ComparesByOutputs reports whether a URL's files and items are all that the job makes of its
// body, so that an answer which leaves them as they were has not changed.
func (p *Policy) ComparesByOutputs() bool { return !p.HasCustomCode && !p.ChecksLinks() }
