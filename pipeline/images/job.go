package images

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"slices"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/colour"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// job is the work on one image.
type job struct {
	*Processor
	file    *container.File
	upright image.Point
	toSRGB  colour.Transform // nil if the source is sRGB
	format  Format           // to encode
	need    codec.Need
	sizes   []Size
	layouts []layout // one for each size

	arena *raster.Arena
	// sources holds the whole picture as stored, at falling sizes: as decoded, then as resized so far.
	sources []raster.Image
}

// pixels estimates how many pixels the job will hold.
func (j *job) pixels() int64 {
	pixels := j.codecs.Pixels(j.file, j.need)
	for _, l := range j.layouts {
		pixels += int64(l.canvas.X) * int64(l.canvas.Y)
	}
	return pixels
}

func (j *job) run(ctx context.Context) ([]Output, error) {
	// Even a file that will be passed on as it is must prove to be an image.
	decoded, err := j.codecs.Decode(j.arena, j.file, j.need)
	if err != nil {
		return nil, &CorruptError{Format(j.file.Format), err}
	}
	j.sources = []raster.Image{decoded}

	order := make([]int, len(j.sizes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(j.layouts[b].scale, j.layouts[a].scale) })
	outputs := make([]Output, len(j.sizes))
	for _, i := range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if outputs[i], err = j.output(ctx, j.layouts[i]); err != nil {
			return nil, fmt.Errorf("making a %s image: %w", j.format, err)
		}
		outputs[i].Size = j.sizes[i]
	}
	return outputs, nil
}

// render draws one output. It shrinks first, so that the other steps have few pixels to work on.
func (j *job) render(l layout) (raster.Image, error) {
	m, err := j.resize(l)
	if err != nil {
		return m, err
	}
	if j.toSRGB != nil {
		m = j.toSRGB.Apply(j.arena, m)
	} else if m.Model == raster.CMYK {
		m = m.RGBA(j.arena)
	}
	m = m.Orient(j.arena, j.file.Orientation)
	background := j.background
	if j.format == JPEG {
		background = overWhite(background)
		m = m.Flatten(background)
	}
	return m.Pad(j.arena, l.canvas, l.canvas.Sub(l.picture).Div(2), background), nil
}

// resize scales the picture as it is stored, from the smallest source that has twice the detail needed.
func (j *job) resize(l layout) (raster.Image, error) {
	o := j.file.Orientation
	size, region := image.Pt(o.Upright(l.picture.X, l.picture.Y)), l.region
	if o.Transpose {
		region = raster.Region{X: region.Y, Y: region.X, Width: region.Height, Height: region.Width}
	}
	source := j.sources[0]
	for _, smaller := range j.sources[1:] {
		if (smaller.SpanX+1)*region.Width >= float64(2*size.X) && (smaller.SpanY+1)*region.Height >= float64(2*size.Y) {
			source = smaller
		}
	}
	// Chroma goes straight to a JPEG's resolution, unless a later step would move it off its grid.
	chroma := raster.FullChroma()
	if j.format == JPEG && j.toSRGB == nil && l.canvas == l.picture &&
		(o == container.Orientation{} || size.X%2+size.Y%2 == 0) {
		chroma = raster.HalfChroma()
	}
	m, err := source.Resize(j.arena, region, size, chroma)
	if err == nil && region == raster.Whole() && l.scale < 1 {
		j.sources = append(j.sources, m)
	}
	return m, err
}

func overWhite(c color.NRGBA) color.NRGBA {
	r, g, b, a := c.RGBA()
	white := 0xffff - a
	return color.NRGBA{R: byte((r + white) >> 8), G: byte((g + white) >> 8), B: byte((b + white) >> 8), A: 255}
}

func (j *job) fingerprint() (Fingerprint, error) {
	side := image.Pt(sampleSide, sampleSide)
	plain := *j
	plain.format = PNG
	m, err := plain.render(layout{region: raster.Whole(), picture: side, canvas: side, scale: 1})
	if err != nil {
		return Fingerprint{}, err
	}
	m = m.RGBA(j.arena).Flatten(overWhite(color.NRGBA{}))
	return newFingerprint(m.Image().(*image.NRGBA), j.upright), nil
}
