package images

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
)

const gps = "GPSLatitude"

func exif(orientation int) []byte {
	return append([]byte{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, byte(orientation), 0, 0, 0, 0,
		0, 0}, gps...)
}

func withSegment(file []byte, marker byte, body []byte) []byte {
	return slices.Concat(file[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2)), body,
		file[2:])
}

func withStrayBytes(file []byte) []byte {
	return slices.Concat(file[:2], []byte("\xff\xfe\x00\x02junk"), file[2:])
}

func withPNGChunk(file []byte, name string, body []byte) []byte {
	const afterHeader = 33
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(name), body)
	return slices.Concat(file[:afterHeader], binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])),
		file[afterHeader:])
}

// tagged returns m in each format that can hold EXIF, with a position in EXIF and XMP.
func tagged(t *testing.T, m *image.NRGBA, orientation, quality int) map[Format][]byte {
	xmp := []byte("http://ns.adobe.com/xap/1.0/\x00" + gps)
	jpegFile := withSegment(asJPEG(m, quality), 0xe1, append([]byte("Exif\x00\x00"), exif(orientation)...))
	still := process(t, Options{Format: WebP, Quality: quality}, asPNG(m), Size{}).Data
	block := append(exif(orientation), 0)
	webpFile := slices.Concat(still[:12],
		[]byte("VP8X\x0a\x00\x00\x00\x08\x00\x00\x00"), []byte{byte(m.Rect.Dx() - 1), 0, 0, byte(m.Rect.Dy() - 1), 0, 0},
		still[12:], binary.LittleEndian.AppendUint32([]byte("EXIF"), uint32(len(block))), block)
	binary.LittleEndian.PutUint32(webpFile[4:], uint32(len(webpFile)-8))
	return map[Format][]byte{
		JPEG: append(withSegment(jpegFile, 0xe1, xmp), gps...),
		PNG:  withPNGChunk(withPNGChunk(asPNG(m), "eXIf", exif(orientation)), "iTXt", xmp),
		WebP: webpFile,
	}
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		upright := quadrants()
		stored := []*image.NRGBA{
			upright, imaging.FlipH(upright), imaging.Rotate180(upright), imaging.FlipV(upright),
			imaging.Transpose(upright), imaging.Rotate90(upright), imaging.Transverse(upright), imaging.Rotate270(upright),
		}
		opts.Format, opts.Quality = JPEG, 95
		for i, m := range stored {
			for format, file := range tagged(t, m, i+1, 95) {
				t.Run(fmt.Sprint(format, i+1), func(t *testing.T) {
					for box, want := range map[Size]image.Point{{100, 27}: {40, 27}, {42, 100}: {42, 28}} {
						got := pixels(t, process(t, opts, file, box))
						assertLooksLike(t, got, imaging.Resize(upright, want.X, want.Y, imaging.Lanczos),
							10) // halved chroma blurs the hard edges
					}
				})
			}
		}
	})
}

func TestSmallSourceIsNeverHeavierAndLosesItsPosition(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		for _, orientation := range []int{1, 6} {
			for format, file := range tagged(t, texture(120, 80), orientation, 30) {
				if format == WebP && opts.Portable && orientation != 1 {
					continue // the search is the same for every encoder, and slow in WebAssembly
				}
				out := process(t, opts, file, Size{500, 500})
				if out.Format != format || out.Width*out.Height != 120*80 || len(out.Data) > len(file) && format != PNG {
					t.Errorf("%s of %d bytes became %s, %d×%d, of %d bytes", format, len(file), out.Format, out.Width, out.Height,
						len(out.Data))
				}
				if kept := out.Note == NoteOriginalKept; format != PNG && kept != (orientation == 1) {
					t.Errorf("%s with orientation %d has the note %q", format, orientation, out.Note)
				}
				if bytes.Contains(out.Data, []byte(gps)) {
					t.Errorf("%s keeps its position", format)
				}
				pixels(t, out)
			}
		}
	})
}

func TestTurnedPNGKeepsItsPalette(t *testing.T) {
	t.Parallel()
	indexed := image.NewPaletted(image.Rect(0, 0, 200, 120), palette.WebSafe)
	draw.FloydSteinberg.Draw(indexed, indexed.Rect, texture(200, 120), image.Point{})
	source := withPNGChunk(asPNG(indexed), "eXIf", exif(6))
	out := process(t, Options{}, source, Size{})
	if len(out.Data) > len(source)*102/100 { // turned rows pack a little better or worse
		t.Errorf("%d bytes became %d", len(source), len(out.Data))
	}
	assertLooksLike(t, pixels(t, out), imaging.Rotate270(indexed), 0)
}

func TestPNGColourChunks(t *testing.T) {
	flat := asPNG(imaging.New(8, 8, color.NRGBA{200, 100, 50, 255}))
	linear := withPNGChunk(flat, "gAMA", binary.BigEndian.AppendUint32(nil, 100000))
	for name, c := range map[string]struct {
		file []byte
		want color.NRGBA
	}{
		"linear gamma":     {linear, color.NRGBA{229, 168, 122, 255}},
		"sRGB beats gamma": {withPNGChunk(linear, "sRGB", []byte{0}), color.NRGBA{200, 100, 50, 255}},
		"Display P3":       {withPNGChunk(flat, "cICP", []byte{12, 13, 0, 1}), color.NRGBA{215, 93, 31, 255}},
		"damaged profile":  {withPNGChunk(flat, "iCCP", []byte("name\x00\x00junk")), color.NRGBA{200, 100, 50, 255}},
	} {
		t.Run(name, func(t *testing.T) {
			assertColour(t, pixels(t, process(t, Options{}, c.file, Size{4, 4})).NRGBAAt(1, 1), c.want, 1)
		})
	}
}

func TestFaultsThatBrowsersForgive(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		jpegFile := asJPEG(quadrants(), 90)
		badChecksum := withPNGChunk(asPNG(image.NewNRGBA64(image.Rect(0, 0, 61, 41))), "tEXt", []byte("a\x00b"))
		badChecksum[41] = 'z'
		opts.Format = PNG
		assertLooksLike(t, pixels(t, process(t, opts, badChecksum, Size{})), image.NewNRGBA(quadrants().Rect), 0)
		for name, file := range map[string][]byte{
			"no end marker": jpegFile[:len(jpegFile)-2],
			"stray bytes":   withStrayBytes(jpegFile),
		} {
			t.Run(name, func(t *testing.T) { assertLooksLike(t, pixels(t, process(t, opts, file, Size{})), quadrants(), 5) })
		}
	})
}
