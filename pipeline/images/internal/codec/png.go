package codec

import (
	"bytes"
	"errors"
	"image"
	"image/png"

	"github.com/klauspost/compress/zlib"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/pngfast"
	"example.com/crawl/pipeline/images/internal/raster"
)

func (s *Set) decodePNG(a *raster.Arena, f *container.File) (raster.Image, error) {
	if pngfast.Supports(f) {
		plane, err := s.png.Decode(a.Bytes(pngfast.Channels(f)*f.Width*f.Height), f)
		return raster.FromPlane(plane), err
	}
	return decodeChecked(a, f, png.DecodeConfig, png.Decode)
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

// SmallestPNG takes several times as long as an [Encoder] to make a lighter file of the same pixels.
func SmallestPNG(m image.Image) ([]byte, error) {
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if size := m.Bounds().Size(); size.X*size.Y > 1<<18 {
		encoder.CompressionLevel = png.DefaultCompression // the best would take seconds
	}
	var out bytes.Buffer
	err := encoder.Encode(&out, m)
	return out.Bytes(), err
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
