package extract

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// cssPatterns finds the pictures that CSS sets as backgrounds.
type cssPatterns struct {
	comment, background, imageSet, picture *regexp.Regexp
}

// compiledCSSPatterns compiles the patterns on first use, to keep start-up quick.
var compiledCSSPatterns = sync.OnceValue(func() cssPatterns {
	const (
		text = `"[^"]*"|'[^']*'`
		url  = `url\(\s*(` + text + `|[^)]*)\s*\)`
	)
	return cssPatterns{
		comment:    regexp.MustCompile(`(?s)(^|[\s;{}])/\*.*?\*/`),
		background: regexp.MustCompile(`(?i)(?:^|[\s;{])background(?:-image)?\s*:((?:` + url + `|` + text + `|[^;{}])*)`),
		imageSet:   regexp.MustCompile(`(?i)image-set\((?:` + text + `|\([^)]*\)|[^()])*\)`),
		picture: regexp.MustCompile(`(?i)(?:` + url + `|(` + text + `))` +
			`(?:\s*(?:([\d.]+)(?:x|dppx)|type\(\s*["']([^"']*)["']\s*\)))*`),
	}
})

// backgrounds yields the reference of each background picture in a style sheet or a style attribute. Of an
// image-set it yields the densest picture that can be read.
func backgrounds(css string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.Contains(css, "(") {
			return
		}
		patterns := compiledCSSPatterns()
		uncommented := patterns.comment.ReplaceAllString(css, "$1")
		for _, declaration := range patterns.background.FindAllStringSubmatch(uncommented, -1) {
			value := declaration[1]
			pictures := patterns.pictures(patterns.imageSet.ReplaceAllString(value, ""))
			for _, set := range patterns.imageSet.FindAllString(value, -1) {
				pictures = append(pictures, bestOf(patterns.pictures(set)))
			}
			for _, picture := range pictures {
				if !yield(picture.ref) {
					return
				}
			}
		}
	}
}

func (p cssPatterns) pictures(value string) (pictures []candidate) {
	for _, parts := range p.picture.FindAllStringSubmatch(value, -1) {
		ref, density, mediaType := strings.Trim(parts[1]+parts[2], "\"' \t\n"), parts[3], parts[4]
		picture := candidate{ref: strings.ReplaceAll(ref, `\`, ""), density: 1}
		if density != "" {
			picture.density, _ = strconv.ParseFloat(density, 64)
		}
		if isReadable(picture.ref, mediaType) {
			pictures = append(pictures, picture)
		}
	}
	return pictures
}

func bestOf(candidates []candidate) (best candidate) {
	for _, c := range candidates {
		if c.beats(best) {
			best = c
		}
	}
	return best
}
