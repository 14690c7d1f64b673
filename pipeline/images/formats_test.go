package images

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"os"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"example.com/crawl/pipeline/images/internal/colour"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

func asBMP(m image.Image) []byte {
	var out bytes.Buffer
	must(0, bmp.Encode(&out, m))
	return out.Bytes()
}

func asTIFF(m image.Image) []byte {
	var out bytes.Buffer
	must(0, tiff.Encode(&out, m, &tiff.Options{Compression: tiff.Deflate}))
	return out.Bytes()
}

func TestFormatsThatAreOnlyReadBecomeJPEGOrPNG(t *testing.T) {
	photo := texture(90, 60)
	cutOut := imaging.Paste(image.NewNRGBA(photo.Rect), photo, image.Pt(30, 0))
	for name, c := range map[string]struct {
		file    []byte
		picture image.Image
		want    Format
	}{
		"photo in BMP":     {asBMP(photo), photo, JPEG},
		"photo in TIFF":    {asTIFF(photo), photo, JPEG},
		"flat BMP":         {asBMP(quadrants()), quadrants(), PNG},
		"transparent TIFF": {asTIFF(cutOut), cutOut, PNG},
	} {
		t.Run(name, func(t *testing.T) {
			out := process(t, Options{}, c.file, Size{})
			if out.Format != c.want {
				t.Errorf("it became %s", out.Format)
			}
			assertLooksLike(t, pixels(t, out), c.picture, 8)
			assertCorrupt(t, Options{}, c.file[:len(c.file)/2])
		})
	}
	if note := process(t, Options{}, fixture("two-pages.tif"), Size{}).Note; note != NoteFirstPage {
		t.Errorf("a TIFF of two pages has the note %q", note)
	}
}

func TestFaxIsNoNegative(t *testing.T) {
	for _, name := range []string{"fax.tif", "fax-black-is-zero.tif"} {
		got := pixels(t, process(t, Options{}, fixture(name), Size{}))
		if left, right := got.NRGBAAt(2, 2).R, got.NRGBAAt(12, 2).R; left != 0 || right != 255 {
			t.Errorf("%s: black became %d, and white %d", name, left, right)
		}
	}
}

// bmpOf makes a BMP of 4 × 2 pixels. table is its palette or its masks.
func bmpOf(depth, compression byte, table, rows string) []byte {
	header := make([]byte, 54)
	copy(header, "BM")
	header[10], header[14], header[18], header[22], header[26] = byte(54+len(table)), 40, 4, 2, 1
	header[28], header[30] = depth, compression
	if depth <= 8 {
		header[46] = byte(len(table) / 4)
	}
	return append(header, table+rows...)
}

func TestCompressedAndMaskedBMP(t *testing.T) {
	red, blue := color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 0, 255, 255}
	want := imaging.New(4, 2, red)
	want.Set(1, 0, blue)
	const palette = "\x00\x00\xff\x00\xff\x00\x00\x00"
	// The bottom row comes first.
	rows := func(red, blue string) string { return strings.Repeat(red, 5) + blue + red + red }
	for name, file := range map[string][]byte{
		"RLE8":  bmpOf(8, 1, palette, "\x04\x00\x00\x00\x00\x03\x00\x01\x00\x00\x01\x00\x00\x01"),
		"RLE4":  bmpOf(4, 2, palette, "\x04\x00\x00\x00\x03\x01\x01\x00\x00\x01"),
		"5-5-5": bmpOf(16, 0, "", rows("\x00\x7c", "\x1f\x00")),
		"5-6-5": bmpOf(16, 3, "\x00\xf8\x00\x00\xe0\x07\x00\x00\x1f\x00\x00\x00", rows("\x00\xf8", "\x1f\x00")),
		"8-8-8": bmpOf(32, 3, "\xff\x00\x00\x00\x00\xff\x00\x00\x00\x00\xff\x00",
			rows("\xff\x00\x00\x00", "\x00\x00\xff\x00")),
	} {
		t.Run(name, func(t *testing.T) {
			assertLooksLike(t, pixels(t, process(t, Options{}, file, Size{})), want, 0)
			assertCorrupt(t, Options{}, file[:len(file)-5])
		})
	}
}

func TestHEIC(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		want := imaging.Resize(quadrants(), 183, 123, imaging.NearestNeighbor)
		for _, name := range []string{"plain.heic", "bt709-limited.heic"} {
			out := process(t, opts, fixture(name), Size{})
			if out.Format != JPEG {
				t.Errorf("%s became %s", name, out.Format)
			}
			got := pixels(t, out)
			assertLooksLike(t, got, want, 5)
			assertColour(t, got.NRGBAAt(2, 0), want.NRGBAAt(2, 0), 6)
			assertCorrupt(t, opts, fixture(name)[:len(fixture(name))-60])
		}
		turned := bytes.Replace(fixture("plain.heic"), []byte("pixi\x00"), []byte("irot\x01"), 1) // as phones store it
		assertLooksLike(t, pixels(t, process(t, opts, turned, Size{})), imaging.Rotate90(want), 5)
	})
}

func TestSVGIsKeptAsItIs(t *testing.T) {
	file := []byte("\ufeff<?xml version='1.0' encoding='iso-8859-1'?>\n<!-- drawn by hand -->\n" +
		`<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>` +
		`<svg xmlns="&ns;" width="24px" height="16"><rect width="9" height="9"/><circle r="3"/></svg>`)
	out := process(t, Options{Format: JPEG}, file, Size{8, 8})
	if !bytes.Equal(out.Data, file) || out.Format != SVG || out.Width != 24 || out.Note != NoteOriginalKept {
		t.Errorf("it became %s, %d wide, %q", out.Format, out.Width, out.Note)
	}
	_, err := must(New(Options{MinWidth: 32})).Process(t.Context(), file, nil)
	if _, ok := errors.AsType[*FilteredError](err); !ok {
		t.Errorf("an icon below the minimum size gave %v", err)
	}
	assertCorrupt(t, Options{}, file[:len(file)-10])
}

// The expected colours are those that libvips gives.
func TestCMYK(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		opts.Format = PNG
		green := pixels(t, process(t, opts, fixture("green-ink.tif"), Size{}))
		assertColour(t, green.NRGBAAt(4, 4), color.NRGBA{0, 142, 65, 255}, 1)
		untagged := pixels(t, process(t, opts, fixture("cmyk.jpg"), Size{}))
		assertColour(t, untagged.NRGBAAt(45, 10), color.NRGBA{36, 126, 93, 255}, 4)

	})
}

// Without black point compensation, a printer's black is (55, 53, 53). libvips gives the colour expected here.
func TestTaggedCMYKBlack(t *testing.T) {
	photo := must(container.Read(container.JPEG, must(os.ReadFile(corpusFiles(t, "colour/*cmyk*")[0]))))
	inks := raster.SplitCMYK(new(raster.Arena), resample.Plane{Pix: []byte{0, 0, 0, 255}, Width: 1, Height: 1,
		Channels: 4}, 255)
	black := colour.NewCache().For(photo).Apply(new(raster.Arena), inks).Image().(*image.NRGBA)
	assertColour(t, black.NRGBAAt(0, 0), color.NRGBA{35, 31, 32, 255}, 1)
}
