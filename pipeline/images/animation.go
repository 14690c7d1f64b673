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
	mostColours := 0 // of any frame so far
	render := func(frame *picture) (raster.Image, error) {
		if format == GIF && mostColours <= palette.MaxColours {
			mostColours = max(mostColours, palette.Count(frame.sources[0].Planes[0]))
		}
		return frame.render(l, WebP)
	}
	e := encoding{format: format, animated: true, flatColours: func() int {
		if mostColours > palette.MaxColours {
			return 0
		}
		return mostColours
	}}
	if format != GIF {
		e.lossy = func(quality int) ([]byte, error) { return j.animate(ctx, j.codecs.NewWebPAnimation(quality), render) }
		return e
	}
	e.paletted = gifEncoder(func(out codec.Animation) ([]byte, error) { return j.animate(ctx, out, render) })
	e.ownColours = func() ([]byte, error) { return j.animateInOwnColours(ctx, l) }
	return e
}

func (j *job) animateInOwnColours(ctx context.Context, l layout) ([]byte, error) {
	var all palette.Edges
	data, err := j.animate(ctx, &codec.GIFAnimation{Colours: palette.MaxColours},
		func(frame *picture) (raster.Image, error) {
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
	arena := j.arenas.Get().(*raster.Arena)
	defer j.arenas.Put(arena)
	defer arena.Reset()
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

// gifEncoder turns a function that writes frames into an encoding's paletted.
func gifEncoder(write func(codec.Animation) ([]byte, error)) func(colours int) ([]byte, float64, error) {
	return func(colours int) ([]byte, float64, error) {
		gif := &codec.GIFAnimation{Colours: colours}
		data, err := write(gif)
		return data, gif.Loss, err
	}
}

// isLongAnimation reports whether each attempt at an output takes seconds, so that none is made unasked.
func (j *job) isLongAnimation() bool {
	return j.file.Animated() && codec.FrameWork(j.file.Pixels())*float64(j.file.FrameCount) > DefaultMaxPixels/4
}
