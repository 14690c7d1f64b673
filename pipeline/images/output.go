package images

import (
	"context"
	"fmt"
	"image"
	"sync"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/palette"
	"example.com/crawl/pipeline/images/internal/raster"
)

// output makes one file: the original where that is the better answer, and otherwise a new one.
func (p *picture) output(ctx context.Context, plan outputPlan) (Output, error) {
	out := Output{Size: plan.Size, Width: plan.canvas.X, Height: plan.canvas.Y, Format: Format(p.file.Format)}
	if p.mayKeepAnimation(plan) {
		out.Data = p.file.Stripped()
		return p.withNotes(out, NoteAnimationKept), nil
	}
	e, err := p.encoding(ctx, plan)
	if err != nil {
		return out, err
	}
	made, err := p.bestFile(ctx, plan, e)
	if err != nil {
		return out, err
	}
	out.Data = made.data
	var notes []string
	if made.note != "" {
		notes = append(notes, made.note)
	}
	if made.note != NoteOriginalKept {
		out.Format = e.format
	}
	if _, animated := p.animatedFormat(plan); p.file.Animated() && !animated {
		notes = append(notes, NoteFirstFrame)
	}
	if p.file.TIFF.MorePages {
		notes = append(notes, NoteFirstPage)
	}
	return p.withNotes(out, notes...), nil
}

// encoding holds the ways to encode one output. Each is nil if the format lacks it.
type encoding struct {
	format         Format
	animated, grey bool
	// lossy takes a quality.
	lossy codec.Encoder
	// fastLossless and smallestLossless keep every colour.
	fastLossless, smallestLossless func() ([]byte, error)
	// paletted takes a number of colours. It also returns the error that they cause, in levels of a sample.
	paletted func(colours int) ([]byte, float64, error)
	// ownColours is for a flat graphic in a format with a palette, whose edges get no new shades. It gives no file if
	// that would spoil the picture.
	ownColours func() ([]byte, error)
	// flatColours is as in picture.
	flatColours func() int
}

func (p *picture) encoding(ctx context.Context, plan outputPlan) (encoding, error) {
	format, animated := p.animatedFormat(plan)
	if !animated {
		format = p.stillFormat(plan, true)
		if format != p.stillFormat(plan, false) && !p.isGraphic(plan) { // which reads every pixel, so only if it matters
			format = p.stillFormat(plan, false)
		}
	}
	if limit := codec.MaxSide(container.Format(format)); max(plan.canvas.X, plan.canvas.Y) > limit {
		return encoding{}, fmt.Errorf("%d×%d is past the limit of %d px a side for %s: set a smaller size or another format",
			plan.canvas.X, plan.canvas.Y, limit, format)
	}
	if animated {
		return p.animationEncoding(ctx, plan.layout, format), nil
	}
	m, err := p.render(plan.layout, format)
	if err != nil {
		return encoding{}, err
	}
	e, err := p.stillEncoding(m, format)
	e.ownColours = func() ([]byte, error) { return p.encodeInOwnColours(plan.layout, format) }
	return e, err
}

func (p *picture) encodeInOwnColours(l layout, format Format) ([]byte, error) {
	m, edges, err := p.renderInOwnColours(l)
	if err != nil || !edges.Intact() {
		return nil, err
	}
	e, err := p.stillEncoding(m, format)
	if err != nil {
		return nil, err
	}
	data, _, err := e.paletted(palette.MaxColours)
	return data, err
}

// isGraphic reports whether the output will be transparent or flat.
func (p *picture) isGraphic(plan outputPlan) bool {
	hasClearPadding := plan.canvas != plan.picture && p.background.A != 255
	return hasClearPadding || p.sources[0].Transparent() || p.flatColours() > 0
}

func (p *picture) stillEncoding(m raster.Image, format Format) (encoding, error) {
	e := encoding{format: format, grey: m.Model == raster.Grey, flatColours: p.flatColours}
	if format == GIF {
		e.paletted = func(colours int) ([]byte, float64, error) {
			gif := codec.NewGIF(colours)
			if err := gif.Add(p.arena, m.RGBA(p.arena), 0); err != nil {
				return nil, 0, err
			}
			data, err := gif.Finish(1)
			return data, gif.Loss(), err
		}
		return e, nil
	}
	encode, err := p.codecs.Encoder(p.arena, m, container.Format(format))
	switch format {
	case PNG:
		e.fastLossless = func() ([]byte, error) { return encode(0) }
		e.smallestLossless = sync.OnceValues(func() ([]byte, error) { return codec.SmallestPNG(m.Image()) })
		e.paletted = p.paletteEncoder(m, func(indexed *image.Paletted) ([]byte, error) { return codec.SmallestPNG(indexed) })
	case WebP:
		e.lossy = encode
		if p.flatColours() > 0 {
			e.paletted = p.paletteEncoder(m, p.codecs.LosslessWebP)
		}
	default:
		e.lossy = encode
	}
	return e, err
}

func (p *picture) paletteEncoder(
	m raster.Image, encode func(*image.Paletted) ([]byte, error),
) func(colours int) ([]byte, float64, error) {
	histogram := sync.OnceValue(func() *palette.Histogram { return palette.NewHistogram(m.RGBA(p.arena).Planes[0]) })
	return func(colours int) ([]byte, float64, error) {
		indexed, loss := histogram().Reduce(colours)
		data, err := encode(indexed)
		return data, loss, err
	}
}

// reusable returns the source less its metadata if that can stand for the output, and otherwise nil. It must be still,
// upright and sRGB for any reader. Only PNG, which has no quality to lower, may keep its colour space.
func (j *job) reusable(plan outputPlan, format Format) []byte {
	needsChange := j.file.Animated() || j.file.Orientation != (container.Orientation{}) || j.toSRGB != nil && format != PNG
	if needsChange || !j.keepsFormat(plan) || !j.keepsSize(plan) {
		return nil
	}
	return j.file.Stripped()
}
