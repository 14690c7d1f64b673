package codec

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"math"
	"slices"
	"time"

	"example.com/crawl/pipeline/images/internal/container"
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

// NewWebPAnimation returns an Animation whose frames are lossy, at a quality from 1 to 100.
func (s *Set) NewWebPAnimation(quality int) Animation {
	return &webpAnimation{codecs: s, quality: quality}
}

type webpAnimation struct {
	codecs      *Set
	quality     int
	screen      screen
	frames      []container.Frame
	transparent bool
}

func (w *webpAnimation) Add(_ *raster.Arena, frame raster.Image, duration time.Duration) error {
	area := w.screen.changes(frame.Planes[0])
	area.Min = area.Min.Div(2).Mul(2) // the format stores half the origin
	part, shown := frame.Crop(area), w.screen.Crop(area)
	for y := range shown.Height {
		copy(shown.Row(y), part.Planes[0].Row(y))
	}
	still, err := w.codecs.encodeWebP(part, w.quality, false)
	w.frames = append(w.frames, container.Frame{Still: still, Origin: area.Min, Duration: duration})
	w.transparent = w.transparent || part.Transparent()
	return err
}

func (w *webpAnimation) Finish(plays int) ([]byte, error) {
	return container.AnimateWebP(image.Pt(w.screen.Width, w.screen.Height), plays, w.transparent, w.frames)
}

// GIFAnimation is an [Animation] in which each frame has a palette of its own. With one frame it is a still GIF.
type GIFAnimation struct {
	// Colours is the most that a frame may have, from 2 to 256.
	Colours int
	// Loss is the greatest error of any frame so far, as [palette.Histogram.Reduce] gives it.
	Loss float64

	file   gif.GIF
	screen screen
	ahead  time.Duration // by how much the rounded delays so far exceed the true ones
}

// Add implements [Animation].
func (g *GIFAnimation) Add(a *raster.Arena, frame raster.Image, duration time.Duration) error {
	pixels := frame.Planes[0]
	if frame.Transparent() {
		pixels = withoutPartialOpacity(a, pixels)
		if g.uncovers(pixels) {
			g.clearAfterLastFrame()
		}
	}
	area := g.screen.changes(pixels)
	part, shown := a.Plane(area.Dx(), area.Dy(), 4), g.screen.Crop(area)
	for y := range part.Height {
		from, to, onScreen := pixels.Crop(area).Row(y), part.Row(y), shown.Row(y)
		clear(to)
		for x := 0; x < len(from); x += 4 {
			pixel, old := (*[4]byte)(from[x:]), (*[4]byte)(onScreen[x:])
			if !unchanged(old, pixel) {
				*(*[4]byte)(to[x:]), *old = *pixel, *pixel
			}
		}
	}
	indexed, loss := palette.NewHistogram(part).Reduce(g.Colours)
	indexed.Rect = area
	g.Loss = max(g.Loss, loss)
	g.file.Image = append(g.file.Image, indexed)
	g.file.Delay = append(g.file.Delay, g.delay(duration))
	g.file.Disposal = append(g.file.Disposal, gif.DisposalNone)
	return nil
}

// withoutPartialOpacity returns a copy in which each pixel is opaque or fully transparent, as in a GIF.
func withoutPartialOpacity(a *raster.Arena, src resample.Plane) resample.Plane {
	dst := a.Plane(src.Width, src.Height, 4)
	for y := range src.Height {
		row := dst.Row(y)
		copy(row, src.Row(y))
		for i := 3; i < len(row); i += 4 {
			row[i] = row[i] >> 7 * 255
		}
	}
	return dst
}

// uncovers reports whether frame is transparent where the screen is not, which drawing alone cannot bring about.
func (g *GIFAnimation) uncovers(frame resample.Plane) bool {
	for y := range g.screen.Height {
		shown, row := g.screen.Row(y), frame.Row(y)
		for i := 3; i < len(row); i += 4 {
			if row[i] < shown[i] {
				return true
			}
		}
	}
	return false
}

// clearAfterLastFrame widens the last frame to the whole screen, and has viewers clear it when its time is up.
func (g *GIFAnimation) clearAfterLastFrame() {
	last := len(g.file.Image) - 1
	frame, bounds := g.file.Image[last], g.screen.Image().Bounds()
	if frame.Rect != bounds || !slices.Contains(frame.Palette, color.Color(color.NRGBA{})) {
		pixels := image.NewNRGBA(bounds)
		for y := frame.Rect.Min.Y; y < frame.Rect.Max.Y; y++ {
			for x := frame.Rect.Min.X; x < frame.Rect.Max.X; x++ {
				pixels.SetNRGBA(x, y, frame.At(x, y).(color.NRGBA))
			}
		}
		// Some viewers clear to transparent only after a frame that has a transparent colour, so there is room for one.
		plane := raster.FromImage(new(raster.Arena), pixels).Planes[0]
		frame, _ = palette.NewHistogram(plane).Reduce(min(len(frame.Palette)+1, palette.MaxColours-1))
		if !plane.Alpha {
			frame.Palette = append(frame.Palette, color.NRGBA{})
		}
	}
	g.file.Image[last], g.file.Disposal[last] = frame, gif.DisposalBackground
	clear(g.screen.Pix)
}

// delay rounds a duration to hundredths of a second, so that the errors do not add up.
func (g *GIFAnimation) delay(duration time.Duration) int {
	const unit = 10 * time.Millisecond
	if duration <= unit {
		return int(duration / unit) // browsers take such a duration for 100 ms, in any format
	}
	delay := max((duration - g.ahead).Round(unit), 2*unit)
	g.ahead += delay - duration
	return int(min(delay/unit, math.MaxUint16))
}

// Finish implements [Animation].
func (g *GIFAnimation) Finish(plays int) ([]byte, error) {
	g.file.LoopCount = min(max(plays-1, 0), math.MaxUint16) // repeats after the first showing
	if plays == 1 {
		g.file.LoopCount = -1
	}
	var out bytes.Buffer
	err := gif.EncodeAll(&out, &g.file)
	return out.Bytes(), err
}
