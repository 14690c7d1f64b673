package codec

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"

	anysampling "github.com/kovidgoyal/imaging/jpeg" // image/jpeg refuses unusual subsampling

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/jpegdc"
	"example.com/crawl/pipeline/images/internal/native"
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
	if need.shrink() == jpegdc.Shrink && need.Planar {
		if m, ok := jpegdc.Decode(a, f); ok {
			return m, nil
		}
	}
	turbo := s.turbo()
	if turbo == nil {
		s.slowJPEG.Store(true)
		return decodeJPEGInGo(a, f)
	}
	m, err := turbo.Decode(a, f, need.shrink(), need.Planar)
	if errors.Is(err, native.ErrHarmlessWarning) {
		return decodeJPEGInGo(a, f) // which ignores the harmless faults and reports the others
	}
	return m, err
}

func decodeJPEGInGo(a *raster.Arena, f *container.File) (raster.Image, error) {
	config, err := anysampling.DecodeConfig(bytes.NewReader(f.Still))
	if err == nil && (config.Width != f.Width || config.Height != f.Height) {
		return raster.Image{}, container.ErrWrongSize
	}
	m, err := anysampling.Decode(bytes.NewReader(f.Still))
	if _, unsupported := errors.AsType[anysampling.UnsupportedError](err); unsupported {
		err = fmt.Errorf("%w, which the built-in decoder lacks: libjpeg-turbo may read it", err)
	}
	if err != nil {
		return raster.Image{}, err
	}
	return raster.FromImage(a, m), nil
}

func (s *Set) encodeJPEG(a *raster.Arena, m raster.Image, quality int) ([]byte, error) {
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
