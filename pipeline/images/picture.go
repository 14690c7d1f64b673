package images

import (
	"image"
	"image/color"
	"sync"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/palette"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// picture is a decoded still, or one frame of an animation.
type picture struct {
	*job
	arena *raster.Arena
	// sources holds the whole picture as stored, at falling sizes: as decoded, then as resized so far.
	sources []raster.Image
	// flatColours returns the number of colours if the picture is a flat graphic, and otherwise zero.
	flatColours func() int
}

func (j *job) newPicture(arena *raster.Arena, decoded raster.Image) *picture {
	return &picture{
		job: j, arena: arena, sources: []raster.Image{decoded},
		flatColours: sync.OnceValue(func() int { return j.countFlatColours(decoded) }),
	}
}

// countFlatColours takes a picture for a flat graphic if it was stored without loss and fits a palette. Any grey
// picture fits one, so those must have few shades.
func (j *job) countFlatColours(m raster.Image) int {
	format := Format(j.file.Format)
	isLossy := format == JPEG || format == AVIF || format == HEIC || j.file.LossyOpaque || j.file.TIFF.IsJPEG()
	if isLossy || m.Model != raster.Grey && m.Model != raster.RGBA {
		return 0
	}
	most := palette.MaxColours
	if m.Model == raster.Grey {
		most = 16
	}
	if count := palette.Count(m.Planes[0]); count <= most {
		return count
	}
	return 0
}

// render draws one output for a format. It shrinks first, so that the other steps have few pixels to work on.
func (p *picture) render(l layout, format Format) (raster.Image, error) {
	m, err := p.resize(l, format)
	if err != nil {
		return m, err
	}
	return p.finish(m, l, format), nil
}

// renderInOwnColours is render for a flat graphic, without new shades at its edges.
func (p *picture) renderInOwnColours(l layout) (raster.Image, palette.Edges, error) {
	smooth, err := p.resize(l, PNG)
	if err != nil {
		return smooth, palette.Edges{}, err
	}
	source, region := p.sources[0], p.storedRegion(l)
	window := resample.Window{
		X: region.X * source.SpanX, Width: region.Width * source.SpanX,
		Y: region.Y * source.SpanY, Height: region.Height * source.SpanY,
	}
	m := raster.New(p.arena, source.Model, smooth.Size(), raster.FullChroma())
	m.Planes[0].Alpha = source.Transparent()
	edges := palette.Snap(m.Planes[0], smooth.Planes[0], source.Planes[0], window)
	return p.finish(m, l, PNG), edges, nil
}

// finish does the steps that follow the resize.
func (p *picture) finish(m raster.Image, l layout, format Format) raster.Image {
	if p.toSRGB != nil {
		m = p.toSRGB.Apply(p.arena, m)
	}
	m = m.Orient(p.arena, p.file.Orientation)
	background := p.background
	if format == JPEG {
		background = overWhite(background)
		m = m.Flatten(background)
	}
	return m.Pad(p.arena, l.canvas, l.canvas.Sub(l.picture).Div(2), background)
}

// storedRegion returns the region that is shown, in the picture as it is stored.
func (p *picture) storedRegion(l layout) raster.Region {
	if r := l.region; p.file.Orientation.Transpose {
		return raster.Region{X: r.Y, Y: r.X, Width: r.Height, Height: r.Width}
	}
	return l.region
}

// resize scales the picture as it is stored, from the smallest source that has twice the detail needed.
func (p *picture) resize(l layout, format Format) (raster.Image, error) {
	o := p.file.Orientation
	size, region := image.Pt(o.Upright(l.picture.X, l.picture.Y)), p.storedRegion(l)
	source := p.sources[0]
	for _, smaller := range p.sources[1:] {
		if (smaller.SpanX+1)*region.Width >= float64(2*size.X) && (smaller.SpanY+1)*region.Height >= float64(2*size.Y) {
			source = smaller
		}
	}
	// Chroma goes straight to a JPEG's resolution, unless a later step would move it off its grid.
	chroma := raster.FullChroma()
	turnsEvenly := o == container.Orientation{} || size.X%2 == 0 && size.Y%2 == 0
	if format == JPEG && p.toSRGB == nil && l.canvas == l.picture && turnsEvenly {
		chroma = raster.HalfChroma()
	}
	m, err := source.Resize(p.arena, region, size, chroma)
	if err == nil && region == raster.Whole() && l.scale < 1 {
		p.sources = append(p.sources, m)
	}
	return m, err
}

func (p *picture) fingerprint() (Fingerprint, error) {
	side := image.Pt(sampleSide, sampleSide)
	m, err := p.render(layout{region: raster.Whole(), picture: side, canvas: side, scale: 1}, PNG)
	if err != nil {
		return Fingerprint{}, err
	}
	m = m.RGBA(p.arena).Flatten(overWhite(color.NRGBA{}))
	return newFingerprint(m.Image().(*image.NRGBA), p.upright), nil
}

func overWhite(c color.NRGBA) color.NRGBA {
	r, g, b, a := c.RGBA()
	white := 0xffff - a
	return color.NRGBA{R: byte((r + white) >> 8), G: byte((g + white) >> 8), B: byte((b + white) >> 8), A: 255}
}
