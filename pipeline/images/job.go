package images

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/colour"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// job is the work on one file, as planned from its header.
type job struct {
	*Processor
	file    *container.File
	upright image.Point
	toSRGB  colour.Transform // nil if the source is sRGB
	need    codec.Need
	plans   []outputPlan
}

// outputPlan is a target with its geometry.
type outputPlan struct {
	Target
	layout
}

func (p *Processor) newJob(file *container.File, targets []Target) (*job, error) {
	upright := image.Pt(file.Orientation.Upright(file.Width, file.Height))
	j := &job{Processor: p, file: file, upright: upright, toSRGB: p.colours.For(file), need: codec.Need{Planar: true}}
	for _, target := range targets {
		target.Format = cmp.Or(target.Format, p.opts.Format)
		if err := target.Format.checkWritable(); err != nil {
			return nil, err
		}
		if min(target.Size.Width, target.Size.Height) < 0 {
			return nil, fmt.Errorf("image size %d×%d is negative", target.Size.Width, target.Size.Height)
		}
		plan := outputPlan{target, p.opts.layout(upright, target.Size)}
		if err := p.opts.checkPixels(plan.canvas.X, plan.canvas.Y); err != nil {
			return nil, err
		}
		j.plans = append(j.plans, plan)
		j.need.Scale = max(j.need.Scale, plan.scale)
		j.need.Planar = j.need.Planar && j.stillFormat(plan, true) == JPEG
	}
	if p.opts.Fingerprint {
		j.need.Scale = max(j.need.Scale, 4*sampleSide/float64(min(upright.X, upright.Y)))
	}
	return j, nil
}

// stillFormat returns the format that a still is written in. A graphic is a picture that is transparent or flat.
func (j *job) stillFormat(plan outputPlan, isGraphic bool) Format {
	if plan.Format != Keep {
		return plan.Format
	}
	switch source := Format(j.file.Format); {
	case source == JPEG, source == WebP, source == AVIF:
		return source
	case source == PNG, source == GIF, isGraphic:
		return PNG
	default:
		return JPEG
	}
}

// keepsFormat reports whether the plan allows an output in the source's format.
func (j *job) keepsFormat(plan outputPlan) bool {
	return plan.Format == Keep || plan.Format == Format(j.file.Format)
}

// keepsSize reports whether the output shows the whole picture at its own size.
func (j *job) keepsSize(plan outputPlan) bool {
	return plan.picture == j.upright && plan.canvas == j.upright
}

// run decodes the file and fills in the result.
func (j *job) run(ctx context.Context, arena *raster.Arena, result *Result) error {
	// Even a file that will be passed on as it is must prove to be an image.
	decoded, err := j.codecs.Decode(arena, j.file, j.need)
	if err != nil {
		return &CorruptError{Format(j.file.Format), err}
	}
	p := j.newPicture(arena, decoded)

	order := make([]int, len(j.plans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(j.plans[b].scale, j.plans[a].scale) })
	outputs := make([]Output, len(j.plans))
	for _, i := range order { // largest first, so that smaller ones can be made from it
		if err := ctx.Err(); err != nil {
			return err
		}
		outputs[i], err = p.output(ctx, j.plans[i])
		if err != nil {
			return err
		}
	}
	if j.opts.Fingerprint {
		result.Fingerprint, err = p.fingerprint()
		if err != nil {
			return err
		}
	}
	result.Outputs = outputs
	return nil
}
