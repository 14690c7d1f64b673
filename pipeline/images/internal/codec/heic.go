package codec

import (
	"bytes"
	"image"

	wasmheic "github.com/gen2brain/heic"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// minWasmHEICWidth is the narrowest picture whose rows the built-in decoder gets right: libheif pads narrower planes
// to 64 samples, which the decoder does not expect.
const minWasmHEICWidth = 97

func (s *Set) decodeHEIC(a *raster.Arena, f *container.File) (raster.Image, error) {
	if library := s.heif(); library != nil {
		return library.Decode(a, f)
	}
	if f.Alpha || f.Width < minWasmHEICWidth {
		return raster.Image{}, container.UnsupportedError("it has transparency or is under 97 px wide, and needs libheif")
	}
	decoded, err := wasmheic.Decode(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	if size := decoded.Bounds().Size(); !f.HasCroppedSize(size.X, size.Y) {
		return raster.Image{}, container.ErrWrongSize
	}
	m := raster.FromImage(a, decoded)
	// The decoder frees its pixels before it returns them, and the allocator overwrites their first 24 bytes.
	if first := m.Planes[0]; first.Height > 1 {
		copy(first.Row(0)[:24], first.Row(1))
	}
	if f.Video.LimitedRange {
		expandRange(m)
	}
	if stored, ok := decoded.(*image.YCbCr); ok {
		convertMatrix(stored, m.Chroma, f.Video.Matrix)
	}
	return m, nil
}

// convertMatrix turns YCbCr by the matrix of BT.709 or BT.2020 into that of BT.601, in place.
func convertMatrix(m *image.YCbCr, chroma image.Point, matrix int) {
	var red, blue float64 // their shares in luma
	switch matrix {
	case 1:
		red, blue = 0.2126, 0.0722
	case 9:
		red, blue = 0.2627, 0.0593
	default:
		return
	}
	clamp := func(v float64) byte { return byte(min(max(v+0.5, 0), 255)) }
	for y := 0; y < m.Rect.Dy(); y += chroma.Y {
		for x := 0; x < m.Rect.Dx(); x += chroma.X {
			at := m.COffset(x, y)
			// How far each primary is from the stored luma, and then how far BT.601's luma is.
			r, b := 2*(1-red)*(float64(m.Cr[at])-128), 2*(1-blue)*(float64(m.Cb[at])-128)
			g := -(red*r + blue*b) / (1 - red - blue)
			shift := 0.299*r + 0.587*g + 0.114*b
			m.Cb[at], m.Cr[at] = clamp(128+(b-shift)/1.772), clamp(128+(r-shift)/1.402)
			for row := y; row < min(y+chroma.Y, m.Rect.Dy()); row++ {
				luma := m.Y[m.YOffset(x, row):m.YOffset(min(x+chroma.X, m.Rect.Dx()), row)]
				for i, v := range luma {
					luma[i] = clamp(float64(v) + shift)
				}
			}
		}
	}
}
