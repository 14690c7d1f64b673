package codec

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"

	anysampling "github.com/kovidgoyal/imaging/jpeg" // image/jpeg refuses unusual subsampling

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/jpegdc"
	"example.com/crawl/pipeline/images/internal/raster"
)

// shrink is the factor by which a JPEG decoder may scale down. Of libjpeg-turbo's factors only the
// powers of two are fast.
func (n Need) shrink() int {
	shrink := 1
	for shrink < 8 && n.Scale*float64(2*shrink) <= 1 {
		shrink *= 2
	}
	return shrink
}

func (s *Set) decodeJPEG(a *raster.Arena, f *container.File, need Need) (raster.Image, error) {
	if shrink := need.shrink(); need.Planar && (jpegdc.IsFastest(f, shrink) || shrink > 1 && s.turbo() == nil) {
		if m, ok := s.scaledJPEG.Decode(a, f, shrink); ok {
			return m, nil
		}
	}
	switch turbo := s.turbo(); {
	case turbo == nil:
		s.slowJPEG.Store(true)
	case !need.BuiltIn:
		return turbo.Decode(a, f, need.shrink(), need.Planar)
	}
	m, err := decodeChecked(a, f, anysampling.DecodeConfig, anysampling.Decode)
	if _, unsupported := errors.AsType[anysampling.UnsupportedError](err); unsupported {
		err = container.UnsupportedError(err.Error() + ", which the built-in decoder lacks: libjpeg-turbo may read it")
	}
	return m, err
}

// minOptimizedSide is the length from which a JPEG gets Huffman tables of its own. On a thumbnail they would cost a
// tenth of the job's time to save a few hundred bytes.
const minOptimizedSide = 400

// maxTrimmedQuality is the highest quality at which faint coefficients are dropped, which saves about 1%.
const maxTrimmedQuality = 90

func (s *Set) encodeJPEG(a *raster.Arena, m raster.Image, quality int) ([]byte, error) {
	data, err := s.encodeBaseline(a, m, quality)
	if err != nil || max(m.Size().X, m.Size().Y) < minOptimizedSide {
		return data, err
	}
	return s.huffman.Optimize(data, quality <= maxTrimmedQuality), nil
}

func (s *Set) encodeBaseline(a *raster.Arena, m raster.Image, quality int) ([]byte, error) {
	if turbo := s.turbo(); turbo != nil {
		return turbo.Encode(a, m, quality)
	}
	s.slowJPEG.Store(true)
	var out bytes.Buffer
	err := jpeg.Encode(&out, opaqueAsRGBA(m), &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}

// opaqueAsRGBA returns m for an encoder that is fast only on premultiplied pixels, which opaque ones are.
func opaqueAsRGBA(m raster.Image) image.Image {
	picture := m.Image()
	if straight, ok := picture.(*image.NRGBA); ok && !m.Transparent() {
		return (*image.RGBA)(straight)
	}
	return picture
}
