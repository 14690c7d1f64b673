package codec

import (
	"errors"
	"fmt"

	"golang.org/x/image/tiff"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/tifffast"
)

func (s *Set) decodeTIFF(a *raster.Arena, f *container.File, need Need) (raster.Image, error) {
	if tifffast.Supports(f) {
		return tifffast.Decode(a, f, tifffast.Codecs{
			Deflate: s.png.Library(),
			JPEG: func(a *raster.Arena, block *container.File) (raster.Image, error) {
				return s.decodeJPEG(a, block, Need{Scale: 1, BuiltIn: need.BuiltIn})
			},
		})
	}
	unsupported := container.UnsupportedError(fmt.Sprintf("%d samples of %d bits, colour model %d, compression %d",
		f.TIFF.Samples, f.TIFF.Depth, f.TIFF.Photometric, f.TIFF.Compression))
	if f.TIFF.Samples > 1 {
		return raster.Image{}, unsupported
	}
	m, err := decodeChecked(a, f, tiff.DecodeConfig, tiff.Decode) // black and white, or with a palette
	if _, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return m, unsupported
	}
	if err == nil && f.TIFF.IsFax() && f.TIFF.Photometric == container.TIFFGrey {
		// The library shows a fax's zeros as white, whatever the file says.
		for i, v := range m.Planes[0].Pix {
			m.Planes[0].Pix[i] = ^v
		}
	}
	return m, err
}
