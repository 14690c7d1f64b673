package extract

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"example.com/crawl/pipeline/markup"
)

// imageSetOptions matches the density and the type that follow a URL in an image-set. It is compiled on first use, to
// keep start-up quick.
var imageSetOptions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^["']?\s*\)?(?:\s*(?:([\d.]+)(?:x|dppx)|type\(\s*["']([^"']*)["']\s*\)))*`)
})

// backgrounds returns the background pictures of a style sheet or a style attribute. Of an image-set it returns the
// densest picture that can be read.
func backgrounds(css string) (pictures []candidate) {
	if !strings.Contains(css, "(") {
		return nil
	}
	lastSet := 0 // the image-set of the last picture
	for u := range markup.CSSURLs([]byte(css)) {
		if !markup.EqualFold(u.Property, "background") && !markup.EqualFold(u.Property, "background-image") {
			continue
		}
		picture, mediaType := candidate{ref: strings.TrimSpace(string(u.Text)), density: 1}, ""
		if u.ImageSet != 0 {
			options := imageSetOptions().FindStringSubmatch(css[u.End:])
			if density, err := strconv.ParseFloat(options[1], 64); err == nil {
				picture.density = density
			}
			mediaType = options[2]
		}
		switch last := len(pictures) - 1; {
		case !isReadable(picture.ref, mediaType):
		case u.ImageSet == 0 || u.ImageSet != lastSet:
			pictures, lastSet = append(pictures, picture), u.ImageSet
		case picture.beats(pictures[last]):
			pictures[last] = picture
		}
	}
	return pictures
}
