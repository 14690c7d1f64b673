package images

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"example.com/crawl/pipeline/images/internal/container"
)

// Format is an image file format.
type Format string

// The formats. HEIC, TIFF and BMP are only read, and an SVG is passed on as it is.
const (
	// Keep, as a format to write, leaves JPEG, PNG, WebP, AVIF and animated GIF in their formats. A still GIF becomes
	// PNG. HEIC, TIFF and BMP become PNG if they are transparent or flat graphics, and otherwise JPEG. An animated PNG
	// or AVIF that has to change becomes WebP.
	Keep Format = "keep"
	JPEG        = Format(container.JPEG)
	PNG         = Format(container.PNG)
	GIF         = Format(container.GIF)
	WebP        = Format(container.WebP)
	AVIF        = Format(container.AVIF)
	HEIC        = Format(container.HEIC)
	TIFF        = Format(container.TIFF)
	BMP         = Format(container.BMP)
	SVG         = Format(container.SVG)
)

// Ext returns the format's file extension with its dot, such as ".jpg". Keep has none.
func (f Format) Ext() string {
	switch f {
	case JPEG:
		return ".jpg"
	case Keep, "":
		return ""
	default:
		return "." + string(f)
	}
}

func (f Format) checkWritable() error {
	if !slices.Contains([]Format{Keep, JPEG, PNG, WebP, AVIF, GIF}, f) {
		return fmt.Errorf("image format %q is not one of keep, jpeg, png, webp, avif and gif", f)
	}
	return nil
}

// Extensions returns the usual file extensions of the formats that are read, with their dots.
func Extensions() []string {
	return []string{
		".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".gif", ".webp", ".avif",
		".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".svg",
	}
}

// HasExtension reports whether a name or path ends in one of the [Extensions], in any case.
func HasExtension(name string) bool {
	return slices.Contains(Extensions(), strings.ToLower(path.Ext(name)))
}

// Sniff tells from a file's first bytes whether it is an image that [Processor.Process] reads.
// It needs 64 of them, or more for an SVG whose first tag comes late.
func Sniff(head []byte) (Format, bool) {
	format, ok := container.Sniff(head)
	return Format(format), ok
}

// describe names data that is no readable image.
func describe(data []byte) string {
	head := string(data[:min(len(data), 1024)])
	mediaType, _, _ := strings.Cut(http.DetectContentType(data), ";")
	isHTMLPage := bytes.Contains(bytes.ToLower([]byte(head)), []byte("<html"))
	switch {
	case head == "":
		return "an empty file"
	case mediaType == "text/html" || isHTMLPage:
		return "HTML"
	case strings.HasPrefix(head, "II+\x00"), strings.HasPrefix(head, "MM\x00+"):
		return "BigTIFF"
	case strings.HasPrefix(head, "\xff\x0a"), strings.HasPrefix(head, "\x00\x00\x00\x0cJXL "):
		return "JPEG XL"
	case mediaType == "application/octet-stream":
		return "unknown binary data"
	default:
		return mediaType
	}
}
