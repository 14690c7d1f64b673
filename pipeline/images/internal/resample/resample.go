// Package resample resizes planes of 8-bit pixels with a Lanczos filter.
//
// Processors with AVX2 or NEON get a fixed-point resize in assembly that agrees with
// imaging.Resize to within rounding. Other processors, and builds with the
// purego tag, use imaging.Resize itself.
package resample

import (
	"fmt"
	"image"
	"math"

	"github.com/disintegration/imaging"
)

// Window is a rectangle of source pixels whose edges may fall inside a pixel.
// The zero Window is the whole source.
type Window struct {
	X, Y, Width, Height float64
}

// Resize scales the window of src to fill dst, up or down. The planes must have
// the same number of channels and must not overlap. Only dst's pixels are
// written, never its row padding, so dst may be a Crop of a larger canvas.
// Where src.Alpha is set, colours count in proportion to their opacity.
//
// Pixels that the window does not touch have no effect, as if they had been
// cropped away first; any part of the window outside src is dropped. Without
// vector instructions the window's edges are rounded to whole pixels.
//
// Resize is safe for concurrent use. It fails only on impossible geometry.
func Resize(dst, src Plane, window Window) error {
	if err := src.check(); err != nil {
		return fmt.Errorf("resample: source %w", err)
	}
	if err := dst.check(); err != nil {
		return fmt.Errorf("resample: destination %w", err)
	}
	if dst.Channels != src.Channels {
		return fmt.Errorf("resample: source has %d channels, destination %d", src.Channels, dst.Channels)
	}
	if window == (Window{}) {
		window = Window{Width: float64(src.Width), Height: float64(src.Height)}
	}
	x, y := clip(window.X, window.Width, src.Width), clip(window.Y, window.Height, src.Height)
	if x.empty() || y.empty() {
		return fmt.Errorf("resample: window %+v holds nothing of a %dx%d source", window, src.Width, src.Height)
	}
	left, top := math.Floor(x.from+slack), math.Floor(y.from+slack)
	src = src.Crop(image.Rect(int(left), int(top), int(math.Ceil(x.to-slack)), int(math.Ceil(y.to-slack))))
	x, y = span{x.from - left, x.to - left}, span{y.from - top, y.to - top}
	if x.isWhole(dst.Width) && y.isWhole(dst.Height) {
		for row := range dst.Height {
			copy(dst.Row(row), src.Row(row))
		}
		return nil
	}
	resize(dst, src, x, y)
	return nil
}

// slack is the rounding error forgiven in a window's edge, in pixels.
const slack = 1e-6

// span is a window's extent along one axis.
type span struct{ from, to float64 }

func clip(from, length float64, size int) span {
	return span{max(from, 0), min(from+length, float64(size))}
}

// empty is also true of a span with a NaN in it.
func (s span) empty() bool { return !(s.to-s.from > 4*slack) }

// isWhole reports whether s is exactly the first n pixels.
func (s span) isWhole(n int) bool { return s == span{0, float64(n)} }

// rounded returns the nearest whole pixels, at least one.
func (s span) rounded() (from, to int) {
	from, to = int(math.Round(s.from)), int(math.Round(s.to))
	if from == to {
		return int(s.from), int(s.from) + 1
	}
	return from, to
}

// resizePortable, like resize, takes a src that is already cropped to the pixels that x and y touch.
func resizePortable(dst, src Plane, x, y span) {
	left, right := x.rounded()
	top, bottom := y.rounded()
	img := imaging.Crop(src.Image(), image.Rect(left, top, right, bottom))
	if src.Channels == 4 && !src.Alpha {
		for i := 3; i < len(img.Pix); i += 4 {
			img.Pix[i] = 0xff // imaging would take the filler for opacity
		}
	}
	resized := imaging.Resize(img, dst.Width, dst.Height, imaging.Lanczos)
	for y := range dst.Height {
		from, to := resized.Pix[y*resized.Stride:], dst.Row(y)
		if dst.Channels == 4 {
			copy(to, from)
			continue
		}
		for x := range to {
			to[x] = from[4*x]
		}
	}
}

// ScratchPerPixel returns the bytes that Resize allocates for each pixel of its source.
func ScratchPerPixel() float64 {
	if hasVectors() {
		return 0
	}
	return 8
}
