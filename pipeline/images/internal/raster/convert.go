package raster

import (
	"image"
	"image/color"
	"image/draw"

	"example.com/crawl/pipeline/images/internal/resample"
)

// RGBA returns m in the RGBA model. m has full chroma and is not CMYK.
func (m Image) RGBA(a *Arena) Image {
	if m.Model == RGBA {
		return m
	}
	out := New(a, RGBA, m.Size(), FullChroma())
	for y := range m.Size().Y {
		dst, first := out.Planes[0].Row(y), m.Planes[0].Row(y)
		switch m.Model {
		case Grey:
			for x, v := range first {
				*(*[4]byte)(dst[4*x:]) = [4]byte{v, v, v, 255}
			}
		case YCbCr:
			cb, cr := m.Planes[1].Row(y), m.Planes[2].Row(y)
			for x, luma := range first {
				r, g, b := color.YCbCrToRGB(luma, cb[x], cr[x])
				*(*[4]byte)(dst[4*x:]) = [4]byte{r, g, b, 255}
			}
		}
	}
	return out
}

// FromImage adopts what a Go decoder returned, taking over its memory where the layout allows.
func FromImage(a *Arena, src image.Image) Image {
	size := src.Bounds().Size()
	switch src := src.(type) {
	case *image.Gray:
		return FromPlane(wrapPlane(src.Pix, src.Stride, size, 1))
	case *image.RGBA:
		if src.Opaque() {
			return FromPlane(wrapPlane(src.Pix, src.Stride, size, 4))
		}
	case *image.NRGBA64:
		return fromNRGBA(&image.NRGBA{Pix: highBytes(src.Pix), Stride: src.Stride / 2, Rect: src.Rect})
	case *image.RGBA64:
		return FromImage(a, &image.RGBA{Pix: highBytes(src.Pix), Stride: src.Stride / 2, Rect: src.Rect})
	case *image.Gray16:
		return FromPlane(wrapPlane(highBytes(src.Pix), src.Stride/2, size, 1))
	case *image.NRGBA:
		return fromNRGBA(src)
	case *image.CMYK:
		return SplitCMYK(a, wrapPlane(src.Pix, src.Stride, size, 4), 255)
	case *image.YCbCr:
		chroma := chromaOf(src.SubsampleRatio)
		small := image.Pt((size.X+chroma.X-1)/chroma.X, (size.Y+chroma.Y-1)/chroma.Y)
		return Wrap(YCbCr, chroma, wrapPlane(src.Y, src.YStride, size, 1),
			wrapPlane(src.Cb, src.CStride, small, 1), wrapPlane(src.Cr, src.CStride, small, 1))
	}
	dst := a.Plane(size.X, size.Y, 4).Image().(*image.NRGBA)
	if paletted, ok := src.(*image.Paletted); ok {
		expandPalette(dst, paletted)
	} else {
		draw.Draw(dst, dst.Rect, src, src.Bounds().Min, draw.Src)
	}
	return fromNRGBA(dst)
}

// highBytes narrows 16-bit samples to 8 bits, in place.
func highBytes(pix []byte) []byte {
	for i := range len(pix) / 2 {
		pix[i] = pix[2*i]
	}
	return pix[:len(pix)/2]
}

func wrapPlane(pix []byte, stride int, size image.Point, channels int) resample.Plane {
	return resample.Plane{Pix: pix, Stride: stride, Width: size.X, Height: size.Y, Channels: channels}
}

func fromNRGBA(src *image.NRGBA) Image {
	p := wrapPlane(src.Pix, src.Stride, src.Rect.Size(), 4)
	p.Alpha = !src.Opaque()
	return FromPlane(p)
}

func chromaOf(ratio image.YCbCrSubsampleRatio) image.Point {
	switch ratio {
	case image.YCbCrSubsampleRatio420:
		return HalfChroma()
	case image.YCbCrSubsampleRatio422:
		return image.Pt(2, 1)
	case image.YCbCrSubsampleRatio440:
		return image.Pt(1, 2)
	case image.YCbCrSubsampleRatio411:
		return image.Pt(4, 1)
	case image.YCbCrSubsampleRatio410:
		return image.Pt(4, 2)
	default:
		return FullChroma()
	}
}

func expandPalette(dst *image.NRGBA, src *image.Paletted) {
	var table [256][4]byte
	for i, entry := range src.Palette[:min(len(src.Palette), len(table))] {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		table[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	for y := range dst.Rect.Dy() {
		row := dst.Pix[y*dst.Stride:]
		for x, index := range src.Pix[y*src.Stride:][:dst.Rect.Dx()] {
			*(*[4]byte)(row[4*x:]) = table[index]
		}
	}
}

// SplitCMYK makes a CMYK image of interleaved inks, each XORed with invert.
func SplitCMYK(a *Arena, src resample.Plane, invert byte) Image {
	out := New(a, CMYK, image.Pt(src.Width, src.Height), FullChroma())
	for y := range src.Height {
		inks := src.Row(y)
		for i, plane := range out.Planes {
			row := plane.Row(y)
			for x := range row {
				row[x] = inks[4*x+i] ^ invert
			}
		}
	}
	return out
}

// Image returns m for a Go encoder, sharing its memory. m is not CMYK, and its chroma is full or half.
func (m Image) Image() image.Image {
	first := m.Planes[0]
	if m.Model != YCbCr {
		return first.Image()
	}
	out := &image.YCbCr{
		Y: first.Pix, Cb: m.Planes[1].Pix, Cr: m.Planes[2].Pix,
		YStride: first.Stride, CStride: m.Planes[1].Stride, Rect: image.Rectangle{Max: m.Size()},
	}
	if m.Chroma == HalfChroma() {
		out.SubsampleRatio = image.YCbCrSubsampleRatio420
	}
	return out
}

// MapPlane sets each sample of dst, which may be src, to its entry in the table.
func MapPlane(dst, src resample.Plane, table *[256]byte) {
	for y := range src.Height {
		from := src.Row(y)
		to := dst.Row(y)[:len(from)]
		for x, v := range from {
			to[x] = table[v]
		}
	}
}
