package images

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func TestWidthsAndSeveralFormats(t *testing.T) {
	s, d := start(t)
	tall := s.Put("/tall.jpg", gallery.JPEG(100, 300, 1))
	stat := func() os.FileInfo {
		info, err := os.Stat(filepath.Join(d.Path, e2e.Out, "images", "50w", s.Host, "tall.webp"))
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	d.Run(0, "-p", "images", "--size", "50w,20w", "--format", "webp", tall)
	before := stat()

	d.Write("srcset.yaml", "extends: images\nimages: {sizes: [50w, 20w], format: [WebP, jpg]}")
	d.Run(0, "-p", "srcset.yaml", tall)
	want := []string{
		"50w/tall.webp webp 50x150", "50w/tall.jpg jpeg 50x150", "20w/tall.webp webp 20x60", "20w/tall.jpg jpeg 20x60",
	}
	expectPictures(t, s, d, want...)
	equal(t, "the first format's file is untouched", os.SameFile(before, stat()), true)
	d.Run(0, "-p", "images", "--size", "50w,20w", "--format", "webp,jpeg", tall).Says("complete")

	d.Run(2, "-p", "images", "--format", "webp,jpgg", tall).Says("jpeg")
	d.Run(2, "-p", "images", "--format", "jpg,jpeg", tall).Says("twice")
	d.Run(2, "-p", "images", "--size", "80x60w", tall).Says("800w")
}

func TestEachFileIsWrittenOnceWhateverTheFormats(t *testing.T) {
	s, d := start(t)
	drawing := "<!--" + strings.Repeat(" licence", 200) + ` --><svg xmlns="http://www.w3.org/2000/svg"></svg>`
	logo := s.Handle("/logo.svg", e2e.Serve("image/svg+xml", drawing))
	photo, icon := s.Put("/a.jpg", gallery.JPEG(60, 40, 1)), s.Put("/b.png", gallery.PNG(gallery.Picture(60, 40, 2)))
	args := []string{"-p", "images", "--size", "30", "--format", "auto,jpeg", logo, photo, icon}
	d.Run(0, args...)
	expectPictures(t, s, d, "30/logo.svg svg 0x0", "30/a.jpg jpeg 30x20", "30/b.png png 30x20", "30/b.jpg jpeg 30x20")
	equal(t, "the SVG", d.Read("images/30/"+s.Host+"/logo.svg"), drawing)
	d.Run(0, args...).Says("complete")
}

func TestScansAndPhonePhotos(t *testing.T) {
	s, d := start(t)
	var picture image.Image = gallery.Picture(80, 40, 1)
	var asBMP, asTIFF bytes.Buffer
	if err := bmp.Encode(&asBMP, picture); err != nil {
		t.Fatal(err)
	}
	if err := tiff.Encode(&asTIFF, picture, nil); err != nil {
		t.Fatal(err)
	}
	heic, err := os.ReadFile("../../../../../pipeline/images/testdata/plain.heic")
	if err != nil {
		t.Fatal(err)
	}
	d.Run(0, "-p", "images", "--size", "40",
		s.Put("/a.bmp", asBMP.String()), s.Put("/b.tif", asTIFF.String()), s.Put("/IMG_1.HEIC", string(heic)))
	expectPictures(t, s, d, "40/a.jpg jpeg 40x20", "40/b.jpg jpeg 40x20", "40/IMG_1.jpg jpeg 40x27")
}
