package images

import (
	"context"
	"time"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/palette"
	"example.com/crawl/pipeline/images/internal/raster"
)

// mayKeepAnimation reports whether the source is an animation that needs no change but the loss of its metadata.
func (j *job) mayKeepAnimation(plan outputPlan) bool {
	if !j.file.Animated() || j.opts.FirstFrame || !j.keepsFormat(plan) || !j.keepsSize(plan) ||
		j.file.Orientation != (container.Orientation{}) {
		return false
	}
	original := j.file.Stripped()
	return original != nil && (j.opts.TargetBytes == 0 || int64(len(original)) <= j.opts.TargetBytes)
}

// animatedFormat returns the format that a new animation is written in, and false if the output is a still.
func (j *job) animatedFormat(plan outputPlan) (Format, bool) {
	switch {
	case !j.file.Animated() || j.opts.FirstFrame:
		return "", false
	case plan.Format != Keep:
		return plan.Format, plan.Format == GIF || plan.Format == WebP
	case j.file.Format == container.GIF:
		return GIF, true
	default:
		return WebP, true
	}
}

func (j *job) animationEncoding(ctx context.Context, l layout, format Format) encoding {
	isFlat, mostColours := true, 0 // of the frames so far
	render := func(frame *picture) (raster.Image, error) {
		isFlat = isFlat && frame.flatColours() > 0
		if isFlat {
			mostColours = max(mostColours, frame.flatColours())
		} else {
			mostColours = 0
		}
		return frame.render(l, WebP)
	}
	e := encoding{format: format, animated: true, flatColours: func() int { return mostColours }}
	start := codec.NewGIF
	if format == WebP {
		start = j.codecs.NewPalettedWebP
		e.lossy = func(quality int) ([]byte, error) { return j.animate(ctx, j.codecs.NewWebPAnimation(quality), render) }
	}
	e.paletted = func(colours int) ([]byte, float64, error) {
		out := start(colours)
		data, err := j.animate(ctx, out, render)
		return data, out.Loss(), err
	}
	e.ownColours = func() ([]byte, error) { return j.animateInOwnColours(ctx, start(palette.MaxColours), l) }
	return e
}

func (j *job) animateInOwnColours(ctx context.Context, out codec.Animation, l layout) ([]byte, error) {
	var all palette.Edges
	data, err := j.animate(ctx, out, func(frame *picture) (raster.Image, error) {
		m, edges, err := frame.renderInOwnColours(l)
		all = all.Add(edges)
		return m, err
	})
	if !all.Intact() {
		return nil, err
	}
	return data, err
}

// animate renders each frame into out. It decodes them anew at each call, so that it never holds more than one.
func (j *job) animate(
	ctx context.Context, out codec.Animation, render func(frame *picture) (raster.Image, error),
) ([]byte, error) {
	arena := j.arenas.Take()
	defer j.arenas.Return(arena)
	add := func(frame raster.Image, duration time.Duration) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		m, err := render(j.newPicture(arena, frame))
		if err != nil {
			return err
		}
		return out.Add(arena, m, duration)
	}
	var ownErr error // which is not the file's fault
	err := j.codecs.Frames(arena, j.file, func(frame raster.Image, duration time.Duration) error {
		ownErr = add(frame, duration)
		return ownErr
	})
	switch {
	case ownErr != nil:
		return nil, ownErr
	case err != nil:
		return nil, &CorruptError{Format(j.file.Format), err}
	}
	return out.Finish(j.file.Plays)
}

// isLongAnimation reports whether each attempt at an output takes seconds, so that none is made unasked.
func (j *job) isLongAnimation() bool {
	return j.file.Animated() && codec.FrameWork(j.file.Pixels())*float64(j.file.FrameCount) > DefaultMaxPixels/4
}
