package extract

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/crawl/pipeline/markup"
)

func pictureSelector() *selector {
	lazy := "[" + strings.Join(markup.LazyBackground(), "], [") + "]"
	// The selector is valid.
	pictures, _ := compileCSS(`img, meta[property^="og:image" i], meta[name^="og:image" i],
		style, [style*="("], video[poster], ` + lazy)
	return pictures
}

func (r *reading) addPicture(e *colly.HTMLElement) {
	add := func(ref string) {
		if u, err := r.page.Resolve(ref); err == nil && strings.TrimSpace(ref) != "" {
			r.pictures.add(u)
		}
	}
	n := e.DOM.Get(0)
	for _, picture := range backgrounds(backgroundStyle(n)) {
		add(picture.ref)
	}
	switch n.DataAtom {
	case atom.Style:
		for _, picture := range backgrounds(e.DOM.Text()) {
			add(picture.ref)
		}
	case atom.Video:
		add(firstAttribute(n, "poster"))
	case atom.Img:
		if !repeatsLazyPicture(n) {
			add(PictureSource(n))
		}
	case atom.Meta:
		// og:image:width and the like hold no URL, and og:image:secure_url repeats the picture.
		name := strings.ToLower(e.DOM.AttrOr("property", e.DOM.AttrOr("name", "")))
		if name == "og:image" || name == "og:image:url" {
			add(e.DOM.AttrOr("content", ""))
		}
	}
}

// repeatsLazyPicture reports whether n is the copy in <noscript> of the lazily loaded picture just before it.
func repeatsLazyPicture(n *html.Node) bool {
	if n.DataAtom != atom.Img || n.Parent.DataAtom != atom.Noscript {
		return false
	}
	before := goquery.NewDocumentFromNode(n.Parent).Prev()
	return before.Is("img") && lazySource(before.Get(0)) != ""
}

// shownSource returns the reference that an <img> ends up with once its lazy loader has run.
func shownSource(img *html.Node) string {
	if ref := cmp.Or(lazySource(img), firstAttribute(img, "src")); ref != "" {
		return ref
	}
	return PictureSource(img)
}

// backgroundStyle returns an element's style or, in its place, the background that a lazy loader would give it.
func backgroundStyle(n *html.Node) string {
	lazy := firstAttribute(n, markup.LazyBackground()...)
	switch {
	case strings.Contains(lazy, "url("):
		return "background:" + lazy
	case strings.Contains(lazy, "/") || hasPictureExtension(lazy): // The same attributes also name colours.
		return `background:url("` + lazy + `")`
	}
	return firstAttribute(n, "style")
}

func extensionOf(ref string) string {
	file, _, _ := strings.Cut(ref, "?")
	return strings.ToLower(path.Ext(file))
}

func hasPictureExtension(ref string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg"}, extensionOf(ref))
}

// isReadable is false for the formats that some browsers show and the image step cannot read, and for videos.
func isReadable(ref, mediaType string) bool {
	family, format, _ := strings.Cut(strings.ToLower(mediaType), "/")
	unreadable := []string{"jxl", "jp2", "jpx", "jxr", "wdp", "vnd.ms-photo", "mp4"}
	return family != "video" && !strings.HasPrefix(ref, "data:") &&
		!slices.Contains(unreadable, format) && !slices.Contains(unreadable, strings.TrimPrefix(extensionOf(ref), "."))
}

// PictureSource returns the reference to the best version of an <img>: the largest readable candidate of its srcset
// and its <picture>, or else what a lazy loader would put in place of its src. It is empty for a tracking pixel.
func PictureSource(img *html.Node) string {
	lazy := lazySource(img)
	width, _ := attribute(img, "width")
	height, _ := attribute(img, "height")
	if lazy == "" && (width == "1" || width == "0") && width == height {
		return ""
	}
	best := largest(img)
	if best.ref == "" || (lazy != "" && lazySrcset(img) == "" && best.width == 0 && best.density <= 1) {
		best = candidate{ref: lazy, density: 1}
	}
	src := firstAttribute(img, "src")
	if best.ref == "" || (lazy == "" && src != "" && best.width == 0 && best.density < 1) {
		best = candidate{ref: src, density: 1}
	}
	if img.Parent != nil && img.Parent.DataAtom == atom.Picture {
		for n := img.PrevSibling; n != nil && n.DataAtom != atom.Img; n = n.PrevSibling {
			if n.DataAtom != atom.Source {
				continue
			}
			// A source for wide screens is larger than the fallback, even where neither states a size.
			c := largest(n)
			wide := strings.Contains(firstAttribute(n, "media"), "min-width")
			if c.ref != "" && (best.ref == "" || c.beats(best) || (wide && !best.beats(c))) {
				best = c
			}
		}
	}
	return best.ref
}

// lazySource returns the reference that a lazy loader would show.
func lazySource(img *html.Node) string {
	ref := firstAttribute(img, markup.LazySrc()...)
	if ref != "" {
		return ref
	}
	if lazySrcset(img) != "" {
		return largest(img).ref
	}
	return ""
}

func lazySrcset(n *html.Node) string {
	return firstAttribute(n, markup.LazySrcset()...)
}

// firstAttribute returns the first of these attributes that is neither blank nor an inline placeholder.
func firstAttribute(n *html.Node, keys ...string) string {
	for _, key := range keys {
		value, _ := attribute(n, key)
		value = strings.TrimSpace(value)
		if value != "" && !strings.HasPrefix(value, "data:") {
			return value
		}
	}
	return ""
}

// candidate is one entry of a srcset, with either a width or a density.
type candidate struct {
	ref            string
	width, density float64
}

func (c candidate) beats(other candidate) bool {
	return c.width > other.width || (c.width == other.width && c.density > other.density)
}

// largest returns the best candidate of n's srcset.
func largest(n *html.Node) (best candidate) {
	srcset := lazySrcset(n)
	if srcset == "" {
		srcset, _ = attribute(n, "srcset")
	}
	for listed := range markup.Srcset(srcset) {
		c := candidate{ref: listed.URL, density: 1}
		for descriptor := range strings.FieldsSeq(listed.Descriptors) {
			size, _ := strconv.ParseFloat(descriptor[:len(descriptor)-1], 64)
			switch descriptor[len(descriptor)-1] {
			case 'w':
				c.width = size
			case 'x':
				c.density = size
			}
		}
		if c.beats(best) && isReadable(c.ref, firstAttribute(n, "type")) {
			best = c
		}
	}
	return best
}
