package codec

import (
	"bytes"
	"image"
	"math"

	wasmwebp "github.com/gen2brain/webp"
	"golang.org/x/image/webp"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// webpMethod is the encoder's effort. Above 2 it takes twice the time to save a few percent.
const webpMethod = 2

func (s *Set) decodeWebP(a *raster.Arena, f *container.File, need Need) (m raster.Image, err error) {
	if library := s.webp(); library != nil {
		m, err = library.Decode(a, f, need.Planar)
		if err == nil {
			expandRange(m)
		}
	} else {
		m, err = decodeWebPInGo(a, f)
	}
	if err != nil {
		return m, err
	}
	return onCanvas(a, m, f, f.Frame.Min)
}

func decodeWebPInGo(a *raster.Arena, f *container.File) (raster.Image, error) {
	decoded, err := webp.Decode(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	if decoded.Bounds().Size() != f.Frame.Size() {
		return raster.Image{}, container.ErrWrongSize
	}
	withAlpha, ok := decoded.(*image.NYCbCrA)
	if ok {
		decoded = &withAlpha.YCbCr
	}
	m := raster.FromImage(a, decoded)
	expandRange(m)
	if !ok {
		return m, nil
	}
	m, err = m.WithChroma(a, raster.FullChroma())
	if err != nil {
		return m, err
	}
	p := m.RGBA(a).Planes[0]
	p.Alpha = true
	for y := range p.Height {
		row := p.Row(y)
		for x, alpha := range withAlpha.A[y*withAlpha.AStride:][:p.Width] {
			row[4*x+3] = alpha
		}
	}
	return raster.FromPlane(p), nil
}

// expandRange stretches the YCbCr of video and of lossy WebP, where black is 16 and white 235, to the full range, in
// place.
func expandRange(m raster.Image) {
	if m.Model != raster.YCbCr {
		return
	}
	var luma, chroma [256]byte
	for v := range luma {
		luma[v] = byte(min(max(math.Round(float64(v-16)*255/219), 0), 255))
		chroma[v] = byte(min(max(math.Round(float64(v-128)*255/224)+128, 0), 255))
	}
	for i, table := range []*[256]byte{&luma, &chroma, &chroma} {
		raster.MapPlane(m.Planes[i], m.Planes[i], table)
	}
}

// LosslessWebP encodes a picture of few colours.
func (s *Set) LosslessWebP(m *image.Paletted) ([]byte, error) {
	const effort = 50
	return s.encodeWebP(raster.FromImage(new(raster.Arena), m), effort, true)
}

func (s *Set) encodeWebP(m raster.Image, quality int, lossless bool) ([]byte, error) {
	if library := s.webp(); library != nil {
		return library.Encode(m, quality, webpMethod, lossless)
	}
	var out bytes.Buffer
	err := wasmwebp.Encode(&out, m.Image(), wasmwebp.Options{Quality: quality, Method: webpMethod, Lossless: lossless})
	return out.Bytes(), err
}
