package policy

import (
	"cmp"
	"path"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// The marks in a row's key for what is known only once the output is made. A key
// without ExtensionMark is a whole name, or a folder if it ends in a slash.
const (
	SizeMark      = "{size}"
	ExtensionMark = "{extension}"
)

// SampleFolder holds a dataset's images until their shard is packed.
const SampleFolder = ".crawl/samples/"

// NamesImage reports whether u looks like the URL of an image.
func NamesImage(u weburl.URL) bool { return images.HasExtension(u.Path()) }

// Served is what an answer says about its name.
type Served struct {
	MediaType string
	// Filename is that of Content-Disposition, and Final the URL after redirects.
	Filename string
	Final    weburl.URL
}

// OriginalName returns the name for the bytes of u as served.
func (p *Policy) OriginalName(row *frontier.Row, u weburl.URL, served Served) string {
	ext := ""
	if IsHTML(served.MediaType) {
		ext = ".html"
	}
	if row == nil && p.Files != configs.FilesFlat {
		return "files/" + files.Tree(u, ext)
	}
	if served.Final != u && files.Extension(served.Final.Path()) != "" &&
		files.Extension(files.Leaf(u.WithoutQuery(), "")) == "" {
		u = served.Final // a link such as /latest or /download?id=7
	}
	if files.Extension(u.Path()) != "" && !IsHTML(served.MediaType) {
		u = u.WithoutQuery() // the query of a file is a signature or a version, not its name
	}
	leaf := files.Leaf(u, ext)
	if served.Filename != "" {
		leaf = files.Segment(served.Filename)
	}
	if row == nil {
		return "files/" + leaf
	}
	return "files/" + rowName(row.Key, "", leaf)
}

// PictureName returns the name of a picture made from u in the given format.
func (p *Policy) PictureName(row *frontier.Row, box configs.Size, u weburl.URL, format images.Format) string {
	if p.Kind == configs.KindDataset {
		return SampleFolder + row.Key[:len(row.Key)-2] + "/" + row.Key
	}
	size, name := SizeName(box), files.WithExtension(files.Tree(u, ""), format.Ext(), images.Extensions()...)
	if row == nil {
		return "images/" + size + "/" + name
	}
	name = files.WithExtension(rowName(row.Key, size, path.Base(name)), format.Ext(), images.Extensions()...)
	if strings.Contains(row.Key, SizeMark) {
		return "images/" + name
	}
	return "images/" + size + "/" + name
}

// MarkdownName returns the name of the Markdown made from u.
func MarkdownName(u weburl.URL) string {
	return "markdown/" + files.WithExtension(files.Tree(u, ""), ".md", ".html", ".htm", ".xhtml")
}

// rowName fills in a row's key, for an output that would otherwise be called leaf.
func rowName(key, size, leaf string) string {
	if strings.HasSuffix(key, "/") {
		return files.Relative(key + leaf)
	}
	stem, open := strings.CutSuffix(strings.ReplaceAll(key, SizeMark, size), ExtensionMark)
	name := cmp.Or(files.Relative(stem), leaf)
	if ext := files.Extension(leaf); open && ext != "" {
		return files.WithExtension(name, ext)
	}
	return name
}

// SizeName returns the name of the folder for pictures of a size.
func SizeName(size configs.Size) string {
	if size.Width == 0 {
		return "full"
	}
	return size.String()
}

// IndexAlias returns the other URL that commonly serves the same page as u, or "".
func IndexAlias(u weburl.URL) string {
	if folder, ok := strings.CutSuffix(u.String(), "/index.html"); ok {
		return folder + "/"
	}
	if strings.HasSuffix(u.String(), "/") {
		return u.String() + "index.html"
	}
	return ""
}

// Reservations returns the names that a listed URL is expected to need where other
// URLs may want them too, so that the first in the list gets them.
func (p *Policy) Reservations(u weburl.URL, row *frontier.Row) (claims []frontier.Claim) {
	if p.Files == configs.FilesTree && row == nil || !p.Accepts(u) {
		return nil
	}
	picture := p.Images.Enabled && (p.OnlyImages() || NamesImage(u))
	if p.KeepsOriginal(picture) {
		named := row
		if picture {
			named = nil // the row names the pictures that are made
		}
		if named != nil || p.Files == configs.FilesFlat {
			claims = append(claims, files.Reservation(p.OriginalName(named, u, Served{}), Owner(u.String(), named)))
		}
	}
	if !picture {
		return claims
	}
	for _, size := range p.PictureSizes() {
		for _, format := range p.Images.Format.Each() {
			name := p.PictureName(row, size, u, expectedFormat(u, format))
			claims = append(claims, files.Reservation(name, Owner(u.String(), row)))
		}
	}
	return claims
}

// expectedFormat guesses from a URL which format its picture will be written in.
func expectedFormat(u weburl.URL, asked configs.ImageFormat) images.Format {
	switch ext := strings.ToLower(path.Ext(u.Path())); {
	case ext == ".svg":
		return images.SVG
	case asked != configs.FormatAuto:
		return images.Format(asked)
	case ext == ".png", ext == ".webp", ext == ".avif":
		return images.Format(ext[1:])
	default:
		return images.JPEG
	}
}

// Owner returns who holds the name of an output of the request with this key. row may be nil.
func Owner(key string, row *frontier.Row) string {
	if row == nil {
		return key
	}
	return key + " " + row.Key
}

// RowName returns a row's key as the user knows it.
func RowName(key string) string { return strings.TrimSuffix(key, ExtensionMark) }
