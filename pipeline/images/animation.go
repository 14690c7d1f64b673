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

// animationEncoding decodes the frames again for each attempt, so that it never holds more than one.
func (j *job) animationEncoding(ctx context.Context, l layout, format Format) encoding {
	mostColours := 0 // of any frame so far
	animate := func(out codec.Animation) ([]byte, error) {
		arena := j.arenas.Get().(*raster.Arena)
		defer j.arenas.Put(arena)
		defer arena.Reset()
		var ownErr error // which is not the file's fault
		err := j.codecs.Frames(arena, j.file, func(frame raster.Image, duration time.Duration) error {
			if format == GIF && mostColours <= palette.MaxColours {
				mostColours = max(mostColours, palette.Count(frame.Planes[0]))
			}
			ownErr = j.newPicture(arena, frame).addTo(ctx, out, l, duration)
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
	e := encoding{format: format, flatColours: func() int {
		if mostColours > palette.MaxColours {
			return 0
		}
		return mostColours
	}}
	if format == GIF {
		e.paletted = gifEncoder(animate)
	} else {
		e.lossy = func(quality int) ([]byte, error) { return animate(j.codecs.NewWebPAnimation(quality)) }
	}
	return e
}

// addTo renders the picture as the next frame of an animation.
func (p *picture) addTo(ctx context.Context, out codec.Animation, l layout, duration time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m, err := p.render(l, WebP)
	if err != nil {
		return err
	}
	return out.Add(p.arena, m, duration)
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
