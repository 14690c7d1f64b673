package codec

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"

	"github.com/klauspost/compress/zlib"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/pngfast"
	"example.com/crawl/pipeline/images/internal/raster"
)

func (s *Set) decodePNG(a *raster.Arena, f *container.File) (raster.Image, error) {
	if pngfast.Supports(f) {
		plane, err := s.png.Decode(a.Bytes(4*f.Width*f.Height), f)
		return raster.FromPlane(plane), err
	}
	m, err := png.Decode(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	return raster.FromImage(a, m), nil
}

// pngPaeth is the number of the one row filter used.
const pngPaeth = 4

// pngLevel is the effort of deflate, from 1 to 9. On filtered rows more effort saves about one percent.
const pngLevel = 2

// encodePNG filters every row by Paeth's predictor. image/png tries all five filters on each row and
// has a slower deflate, which takes several times as long for files of much the same size.
func (s *Set) encodePNG(a *raster.Arena, m raster.Image) ([]byte, error) {
	colourType, channels := container.PNGGrey, 1
	if m.Model != raster.Grey {
		m, colourType, channels = m.RGBA(a), container.PNGRGB, 3
	}
	if m.Transparent() {
		colourType, channels = container.PNGRGBA, 4
	}
	p := m.Planes[0]
	rowLen := 1 + p.Width*channels
	rows, above := a.Bytes(rowLen*p.Height), make([]byte, p.Width*p.Channels)
	for y := range p.Height {
		rows[y*rowLen] = pngPaeth
		for c := range channels {
			filterPaeth(rows[y*rowLen+1+c:], channels, p.Row(y)[c:], above[c:], p.Channels)
		}
		above = p.Row(y)
	}

	packed := bytes.NewBuffer(a.Bytes(len(rows))[:0])
	w, ok := s.deflate.Get().(*zlib.Writer)
	if !ok {
		w, _ = zlib.NewWriterLevel(nil, pngLevel) // fails only for an unknown level
	}
	defer s.deflate.Put(w)
	w.Reset(packed)
	_, err := w.Write(rows)
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	return container.WrapPNG(p.Width, p.Height, colourType, packed.Bytes()), nil
}

// SmallestPNG takes many times as long as an [Encoder] to make a PNG as small as it can, with a palette
// if 256 colours are enough.
func SmallestPNG(a *raster.Arena, m raster.Image) ([]byte, error) {
	picture := m.Image()
	if indexed := withPalette(m.RGBA(a).Planes[0].Image()); indexed != nil &&
		(m.Model != raster.Grey || len(indexed.Palette) <= 16) {
		picture = indexed
	}
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, picture)
	return out.Bytes(), err
}

// withPalette returns m without loss, or nil if it has too many colours.
func withPalette(m image.Image) *image.Paletted {
	indexed, places := image.NewPaletted(m.Bounds(), nil), map[color.Color]int{}
	for y := range m.Bounds().Dy() {
		for x := range m.Bounds().Dx() {
			c := m.At(x, y)
			place, known := places[c]
			if !known {
				place = len(places)
				if place == 256 {
					return nil
				}
				places[c], indexed.Palette = place, append(indexed.Palette, c)
			}
			indexed.SetColorIndex(x, y, byte(place))
		}
	}
	return indexed
}

// filterPaeth filters one channel of a row. Samples lie dstStep apart in dst, and step apart in row and above.
func filterPaeth(dst []byte, dstStep int, row, above []byte, step int) {
	var left, corner int
	for i, o := 0, 0; i < len(row); i, o = i+step, o+dstStep {
		up := int(above[i])
		guess, distance := left, abs(up-corner)
		if d := abs(left - corner); d < distance {
			guess, distance = up, d
		}
		if abs(left+up-2*corner) < distance {
			guess = corner
		}
		left, corner = int(row[i]), up
		dst[o] = byte(left - guess)
	}
}

func abs(v int) int { return max(v, -v) }
