package codec

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"math"
	"slices"
	"time"

	"example.com/crawl/pipeline/images/internal/palette"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// NewGIF returns an animation whose frames have from 2 to 256 colours each. With one frame it is a still GIF.
func NewGIF(colours int) PalettedAnimation { return &gifAnimation{reducer: reducer{colours: colours}} }

type gifAnimation struct {
	reducer
	file   gif.GIF
	screen screen
	ahead  time.Duration // by how much the rounded delays so far exceed the true ones
}

// Add implements [Animation].
func (g *gifAnimation) Add(a *raster.Arena, frame raster.Image, duration time.Duration) error {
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
	indexed := g.reduce(part)
	indexed.Rect = area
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
func (g *gifAnimation) uncovers(frame resample.Plane) bool {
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

// clearAfterLastFrame widens the last frame to all that is shown, and has viewers clear it when its time is up.
func (g *gifAnimation) clearAfterLastFrame() {
	last := len(g.file.Image) - 1
	frame := g.file.Image[last]
	bounds := frame.Rect.Union(g.screen.visible())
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
		frame.Rect = bounds
		if !plane.Alpha {
			frame.Palette = append(frame.Palette, color.NRGBA{})
		}
	}
	g.file.Image[last], g.file.Disposal[last] = frame, gif.DisposalBackground
	clear(g.screen.Pix)
}

// delay rounds a duration to hundredths of a second, so that the errors do not add up.
func (g *gifAnimation) delay(duration time.Duration) int {
	const unit = 10 * time.Millisecond
	if duration <= unit {
		return int(duration / unit) // browsers take such a duration for 100 ms, in any format
	}
	delay := max((duration - g.ahead).Round(unit), 2*unit)
	g.ahead += delay - duration
	return int(min(delay/unit, math.MaxUint16))
}

// Finish implements [Animation].
func (g *gifAnimation) Finish(plays int) ([]byte, error) {
	g.file.LoopCount = min(max(plays-1, 0), math.MaxUint16) // repeats after the first showing
	if plays == 1 {
		g.file.LoopCount = -1
	}
	var out bytes.Buffer
	err := gif.EncodeAll(&out, &g.file)
	return out.Bytes(), err
}
