package codec

import (
	"errors"
	"image"
	"iter"
	"time"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Frames calls visit with each frame of an animation as it is shown: the whole canvas, in RGBA. The frame is valid
// during the call, and a is reset after it. An error from visit ends the animation, and is returned.
func (s *Set) Frames(a *raster.Arena, f *container.File, visit func(raster.Image, time.Duration) error) (err error) {
	defer recoverAsError(&err)
	next := (&canvas{codecs: s, arena: a, file: f}).draw
	if f.Format == container.AVIF {
		pull, stop := iter.Pull2(s.avifFrames(a, f))
		defer stop()
		next = func(container.Frame) (raster.Image, error) {
			m, err, ok := pull()
			if !ok {
				return m, container.ErrCutShort
			}
			return m, err
		}
	}
	for frame := range f.Frames() {
		m, err := next(frame)
		if err != nil {
			return err
		}
		if err := visit(m, frame.Duration); err != nil {
			return err
		}
		a.Reset()
	}
	return nil
}

// canvas composes the frames of a GIF, WebP or PNG.
type canvas struct {
	codecs *Set
	arena  *raster.Arena
	file   *container.File

	pixels resample.Plane
	// The last frame covered area, which held covered before it.
	area, covered resample.Plane
	disposal      container.Disposal
}

func (c *canvas) draw(frame container.Frame) (raster.Image, error) {
	if c.pixels.Pix == nil {
		c.pixels = resample.NewPlane(nil, c.file.Width, c.file.Height, 4)
	}
	c.dispose()
	still, err := container.Read(c.file.Format, frame.Still)
	if err != nil {
		return raster.Image{}, err
	}
	if still.Pixels() > c.file.Pixels() {
		return raster.Image{}, errors.New("a frame is larger than its canvas")
	}
	m, err := c.codecs.Decode(c.arena, still, Need{Scale: 1})
	if err != nil {
		return m, err
	}
	m, err = m.WithChroma(c.arena, raster.FullChroma())
	if err != nil {
		return m, err
	}
	c.area, c.disposal = resample.Plane{}, frame.Disposal
	bounds := image.Rectangle{frame.Origin, frame.Origin.Add(m.Size())}
	if visible := bounds.Intersect(c.pixels.Image().Bounds()); !visible.Empty() {
		c.area = c.pixels.Crop(visible)
		c.paint(m.RGBA(c.arena).Planes[0], frame.Blend && m.Transparent())
	}
	return raster.FromImage(c.arena, c.pixels.Image()), nil
}

func (c *canvas) dispose() {
	for y := range c.area.Height {
		switch c.disposal {
		case container.DisposeClear:
			clear(c.area.Row(y))
		case container.DisposeRestore:
			copy(c.area.Row(y), c.covered.Row(y))
		}
	}
}

func (c *canvas) paint(src resample.Plane, blend bool) {
	if c.disposal == container.DisposeRestore {
		c.covered = resample.NewPlane(c.covered.Pix, c.area.Width, c.area.Height, 4)
	}
	for y := range c.area.Height {
		row := c.area.Row(y)
		if c.disposal == container.DisposeRestore {
			copy(c.covered.Row(y), row)
		}
		if blend {
			blendRow(row, src.Row(y))
		} else {
			copy(row, src.Row(y))
		}
	}
}

// blendRow lays the pixels of src over those of dst. Neither is premultiplied.
func blendRow(dst, src []byte) {
	for x := 0; x < len(dst); x += 4 {
		over, under := (*[4]byte)(src[x:]), (*[4]byte)(dst[x:])
		switch over[3] {
		case 0:
		case 255:
			*under = *over
		default:
			overShare, underShare := 255*int(over[3]), int(under[3])*int(255-over[3])
			total := overShare + underShare
			for i := range 3 {
				under[i] = byte((int(over[i])*overShare + int(under[i])*underShare + total/2) / total)
			}
			under[3] = byte((total + 127) / 255)
		}
	}
}
