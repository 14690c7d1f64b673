package codec

import (
	"bytes"
	"image"
	"time"

	"example.com/crawl/pipeline/images/internal/palette"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Animation encodes frames of one size, writing of each only what differs from the frame before.
type Animation interface {
	// Add appends an RGBA frame. It keeps no reference to the frame or to the arena's memory.
	Add(a *raster.Arena, frame raster.Image, duration time.Duration) error
	// Finish returns the file, which is shown that many times, or for ever if that is zero.
	Finish(plays int) ([]byte, error)
}

// screen holds what a viewer shows after the frames so far.
type screen struct{ resample.Plane }

// unchanged reports whether a pixel is so near to what is shown that it need not be written.
func unchanged(shown, pixel *[4]byte) bool {
	const tolerance = 2
	near := func(i int) bool { return uint(int(shown[i])-int(pixel[i])+tolerance) <= 2*tolerance }
	return shown[3] == pixel[3] && (pixel[3] == 0 || near(0) && near(1) && near(2))
}

// changes returns the rectangle around the pixels that differ in frame, which has at least one pixel. The first frame
// differs everywhere.
func (s *screen) changes(frame resample.Plane) image.Rectangle {
	if s.Pix == nil {
		s.Plane = resample.NewPlane(nil, frame.Width, frame.Height, 4)
		return frame.Image().Bounds()
	}
	var changed image.Rectangle
	for y := range frame.Height {
		shown, row := s.Row(y), frame.Row(y)
		if bytes.Equal(shown, row) {
			continue
		}
		left, right := 0, frame.Width
		for left < right && unchanged((*[4]byte)(shown[4*left:]), (*[4]byte)(row[4*left:])) {
			left++
		}
		for left < right && unchanged((*[4]byte)(shown[4*right-4:]), (*[4]byte)(row[4*right-4:])) {
			right--
		}
		changed = changed.Union(image.Rect(left, y, right, y+1))
	}
	if changed.Empty() {
		return image.Rect(0, 0, 1, 1)
	}
	return changed
}

// visible returns the rectangle around the pixels that are not fully transparent.
func (s *screen) visible() (area image.Rectangle) {
	for y := range s.Height {
		row, left, right := s.Row(y), 0, s.Width
		for left < right && row[4*left+3] == 0 {
			left++
		}
		for left < right && row[4*right-1] == 0 {
			right--
		}
		area = area.Union(image.Rect(left, y, right, y+1))
	}
	return area
}

// PalettedAnimation is an [Animation] in which each frame has a palette of its own.
type PalettedAnimation interface {
	Animation
	// Loss returns the greatest error of any frame so far, as [palette.Histogram.Reduce] gives it.
	Loss() float64
}

// reducer gives frames their palettes.
type reducer struct {
	colours int
	loss    float64
}

func (r *reducer) reduce(frame resample.Plane) *image.Paletted {
	indexed, loss := palette.NewHistogram(frame).Reduce(r.colours)
	r.loss = max(r.loss, loss)
	return indexed
}

func (r *reducer) Loss() float64 { return r.loss }
