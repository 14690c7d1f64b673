package raster

import (
	"image"
	"image/color"

	"github.com/disintegration/imaging"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Region is a part of a picture, in fractions of its width and height.
type Region struct{ X, Y, Width, Height float64 }

// Whole is the region that is all of a picture.
func Whole() Region { return Region{Width: 1, Height: 1} }

// Resize scales a region of m to a new image of the same model.
func (m Image) Resize(a *Arena, region Region, size, chroma image.Point) (Image, error) {
	out := m.blank(a, size, chroma)
	for i, src := range m.Planes {
		dst, from, to := out.Planes[i], m.sampling(i), out.sampling(i)
		if from == to && region == Whole() && m.SpanX == float64(size.X) && m.SpanY == float64(size.Y) {
			copyPlane(dst, src)
			continue
		}
		// At an odd size the last chroma sample is half outside the picture. Stretching the others to
		// make room for it would shift colour against luma, so it repeats its neighbour instead.
		width, height := max(size.X/to.X, 1), max(size.Y/to.Y, 1)
		spanX, spanY := m.SpanX/float64(from.X), m.SpanY/float64(from.Y)
		window := resample.Window{
			X:      region.X * spanX,
			Y:      region.Y * spanY,
			Width:  region.Width * spanX * min(float64(width*to.X)/float64(size.X), 1),
			Height: region.Height * spanY * min(float64(height*to.Y)/float64(size.Y), 1),
		}
		if err := resample.Resize(dst.Crop(image.Rect(0, 0, width, height)), src, window); err != nil {
			return Image{}, err
		}
		Extend(dst, width, height)
	}
	return out, nil
}

// WithChroma returns m with the given chroma resolution. Models other than YCbCr have just one.
func (m Image) WithChroma(a *Arena, chroma image.Point) (Image, error) {
	if m.Model != YCbCr || m.Chroma == chroma {
		return m, nil
	}
	return m.Resize(a, Whole(), m.Size(), chroma)
}

// Orient turns m upright. Its chroma must be full, or else half with even sides.
//
// imaging turns RGBA. A JPEG's planes are turned as they are, since making RGBA of them for imaging would add over a
// quarter to the whole job. BenchmarkOrient measures both ways.
func (m Image) Orient(a *Arena, o container.Orientation) Image {
	if o == (container.Orientation{}) {
		return m
	}
	if m.Model == RGBA {
		return fromNRGBA(imagingTurn(o)(m.Image()))
	}
	out := m.blank(a, image.Pt(o.Upright(m.Size().X, m.Size().Y)), m.Chroma)
	for i, src := range m.Planes {
		orientPlane(out.Planes[i], src, o)
	}
	return out
}

func imagingTurn(o container.Orientation) func(image.Image) *image.NRGBA {
	return map[container.Orientation]func(image.Image) *image.NRGBA{
		{FlipX: true}:                               imaging.FlipH,
		{FlipY: true}:                               imaging.FlipV,
		{FlipX: true, FlipY: true}:                  imaging.Rotate180,
		{Transpose: true}:                           imaging.Transpose,
		{Transpose: true, FlipX: true}:              imaging.Rotate90,
		{Transpose: true, FlipY: true}:              imaging.Rotate270,
		{Transpose: true, FlipX: true, FlipY: true}: imaging.Transverse,
	}[o]
}

func orientPlane(dst, src resample.Plane, o container.Orientation) {
	// Where in src the upright picture starts, and the steps that go right and down in it.
	start, right, down := 0, 1, src.Stride
	if o.FlipX {
		start, right = start+(src.Width-1)*right, -right
	}
	if o.FlipY {
		start, down = start+(src.Height-1)*down, -down
	}
	if o.Transpose {
		right, down = down, right
	}
	for y := range dst.Height {
		row, at := dst.Row(y), start+y*down
		for x := range row {
			row[x] = src.Pix[at+x*right]
		}
	}
}

// Pad places m on a canvas of the given size and colour, with its corner at origin. m has full
// chroma and is not CMYK.
func (m Image) Pad(a *Arena, size, origin image.Point, fill color.NRGBA) Image {
	if m.Size() == size {
		return m
	}
	return fromNRGBA(imaging.Paste(imaging.New(size.X, size.Y, fill), m.RGBA(a).Image(), origin))
}

// Crop returns a copy of the part of m inside r. m is RGBA.
func (m Image) Crop(r image.Rectangle) Image { return fromNRGBA(imaging.Crop(m.Image(), r)) }

// Flatten lays m over an opaque colour.
func (m Image) Flatten(background color.NRGBA) Image {
	if !m.Transparent() {
		return m
	}
	flat := imaging.Overlay(imaging.New(m.Size().X, m.Size().Y, background), m.Planes[0].Image(), image.Point{}, 1)
	for i := 3; i < len(flat.Pix); i += 4 {
		flat.Pix[i] = 255 // Overlay's arithmetic can leave 254
	}
	return fromNRGBA(flat)
}
