package codec

import (
	"bytes"
	"errors"
	"image"
	"iter"

	wasmavif "github.com/gen2brain/avif"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// The encoder's speed, from 0 to 10. WebAssembly has no vector code, so it gets a faster setting.
const avifSpeed, avifWasmSpeed = 6, 8

func (s *Set) decodeAVIF(a *raster.Arena, f *container.File) (raster.Image, error) {
	if library := s.avif(); library != nil {
		for m, err := range library.Frames(a, f) {
			return m, err
		}
	}
	m, err := decodeChecked(a, f, wasmavif.DecodeConfig, wasmavif.Decode)
	if err != nil {
		return m, err
	}
	return m, checkWasmAVIF(m, f)
}

// checkWasmAVIF finds the frames that the built-in decoder could not read: it returns transparent black for them.
func checkWasmAVIF(m raster.Image, f *container.File) error {
	if m.Transparent() && !f.Alpha {
		return errors.New("the pixel data is damaged or cut short")
	}
	return nil
}

// avifFrames yields the whole frames of an animation.
func (s *Set) avifFrames(a *raster.Arena, f *container.File) iter.Seq2[raster.Image, error] {
	if library := s.avif(); library != nil {
		return library.Frames(a, f)
	}
	return func(yield func(raster.Image, error) bool) {
		animation, err := wasmavif.DecodeAll(bytes.NewReader(f.Still))
		if err != nil {
			yield(raster.Image{}, err)
			return
		}
		for _, frame := range animation.Image {
			m := raster.FromImage(a, frame)
			if !yield(m, checkWasmAVIF(m, f)) {
				return
			}
		}
	}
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
