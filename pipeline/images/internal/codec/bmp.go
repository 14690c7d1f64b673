package codec

import (
	"errors"

	"golang.org/x/image/bmp"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

func decodeBMP(a *raster.Arena, f *container.File) (raster.Image, error) {
	m, err := decodeChecked(a, f, bmp.DecodeConfig, bmp.Decode)
	if errors.Is(err, bmp.ErrUnsupported) {
		return m, container.UnsupportedError("it is compressed, has 16 bits a pixel, or has an unusual header")
	}
	if err != nil || !m.Transparent() {
		return m, err
	}
	// Many programs leave the fourth byte zero. Browsers show such a picture as opaque.
	pix := m.Planes[0].Pix
	for i := 3; i < len(pix); i += 4 {
		if pix[i] != 0 {
			return m, nil
		}
	}
	for i := 3; i < len(pix); i += 4 {
		pix[i] = 255
	}
	m.Planes[0].Alpha = false
	return m, nil
}
