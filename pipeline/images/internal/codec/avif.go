package codec

import (
	"bytes"
	"errors"
	"image"

	wasmavif "github.com/gen2brain/avif"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// The encoder's speed, from 0 to 10. WebAssembly has no vector code, so it gets a faster setting.
const avifSpeed, avifWasmSpeed = 6, 8

func (s *Set) decodeAVIF(a *raster.Arena, f *container.File) (raster.Image, error) {
	if library := s.avif(); library != nil {
		return library.Decode(a, f)
	}
	return decodeAVIFInWasm(a, f)
}

func decodeAVIFInWasm(a *raster.Arena, f *container.File) (raster.Image, error) {
	config, err := wasmavif.DecodeConfig(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	if config.Width != f.Width || config.Height != f.Height {
		return raster.Image{}, container.ErrWrongSize
	}
	decoded, err := wasmavif.Decode(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	// This decoder answers a frame that it cannot read with transparent black and no error.
	m := raster.FromImage(a, decoded)
	if m.Transparent() && !f.Alpha {
		return m, errors.New("the pixel data is damaged or cut short")
	}
	return m, nil
}

func (s *Set) encodeAVIF(m raster.Image, quality int) ([]byte, error) {
	if library := s.avif(); library != nil {
		return library.Encode(m, quality, avifSpeed)
	}
	var out bytes.Buffer
	err := wasmavif.Encode(&out, opaqueAsRGBA(m), wasmavif.Options{
		Quality: quality, QualityAlpha: quality, Speed: avifWasmSpeed, ChromaSubsampling: image.YCbCrSubsampleRatio444,
	})
	return out.Bytes(), err
}
