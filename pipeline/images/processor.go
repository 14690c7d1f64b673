// Package images resizes and compresses pictures: bytes in, bytes out.
//
// It reads JPEG, PNG, GIF, WebP and AVIF, and writes all but GIF. Outputs look as the source does in
// a browser: upright, in sRGB and with their transparency. They carry no EXIF or XMP. The system's
// libjpeg-turbo, libwebp and libavif are loaded when first needed; without them, slower codecs built
// into the program do the same work.
package images

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"sync"

	"golang.org/x/sync/semaphore"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/colour"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Processor resizes and compresses images. It is safe for concurrent use; share one, so that all
// calls draw on one pixel budget and reuse its memory.
type Processor struct {
	opts       Options
	background color.NRGBA
	codecs     *codec.Set
	colours    *colour.Cache
	budget     *semaphore.Weighted
	arenas     sync.Pool
}

// New checks the options. It loads nothing, so a Processor that is never used costs nothing.
func New(opts Options) (*Processor, error) {
	opts = opts.withDefaults()
	if err := opts.validate(); err != nil {
		return nil, err
	}
	return &Processor{
		opts:       opts,
		background: color.NRGBAModel.Convert(opts.Background).(color.NRGBA),
		codecs:     codec.NewSet(opts.Portable),
		colours:    colour.NewCache(),
		budget:     semaphore.NewWeighted(opts.PixelBudget),
		arenas:     sync.Pool{New: func() any { return new(raster.Arena) }},
	}, nil
}

// Codecs describes the codecs in use, on one line. It loads the system's libraries.
func (p *Processor) Codecs() string { return p.codecs.String() }

// Hint says in one line how to get libjpeg-turbo once a JPEG has had to do without it. Until then,
// and with Portable, it is empty.
func (p *Processor) Hint() string { return p.codecs.Hint() }

// Process decodes data once and returns an Output for each size, in order. No sizes means the zero Size.
//
// The fault of an input is a [*NotImageError], [*FilteredError], [*TooManyPixelsError] or [*CorruptError].
// Once the header has been read, the Result describes the source even if there is an error. ctx ends the
// wait for the pixel budget and is checked between steps; a codec that has started runs to its end.
func (p *Processor) Process(ctx context.Context, data []byte, sizes []Size) (Result, error) {
	format, ok := container.Sniff(data)
	if !ok {
		return Result{}, &NotImageError{Kind: describe(data)}
	}
	result := Result{Format: Format(format)}
	file, err := container.Read(format, data)
	if err != nil {
		return result, &CorruptError{result.Format, err}
	}
	result.Width, result.Height = file.Orientation.Upright(file.Width, file.Height)
	if err := p.opts.checkPixels(result.Width, result.Height); err != nil {
		return result, err
	}
	if err := p.opts.filter(result.Width, result.Height); err != nil {
		return result, err
	}
	if len(sizes) == 0 {
		sizes = []Size{{}}
	}
	j, err := p.plan(file, image.Pt(result.Width, result.Height), sizes)
	if err != nil {
		return result, err
	}

	weight := min(j.pixels(), p.opts.PixelBudget)
	if err := p.budget.Acquire(ctx, weight); err != nil {
		return result, err
	}
	defer p.budget.Release(weight)
	j.arena = p.arenas.Get().(*raster.Arena)
	defer p.arenas.Put(j.arena)
	defer j.arena.Reset()
	result.Outputs, err = j.run(ctx)
	if err == nil && p.opts.Fingerprint {
		result.Fingerprint, err = j.fingerprint()
	}
	return result, err
}

// plan settles from the header alone what is to be made.
func (p *Processor) plan(file *container.File, upright image.Point, sizes []Size) (*job, error) {
	j := &job{Processor: p, file: file, upright: upright, sizes: sizes, format: p.opts.Format, toSRGB: p.colours.For(file)}
	if j.format == Keep {
		j.format = Format(file.Format)
	}
	if j.format == GIF {
		j.format = PNG
	}
	j.need.Planar = j.format == JPEG
	for _, size := range sizes {
		if min(size.Width, size.Height) < 0 {
			return nil, fmt.Errorf("image size %d×%d is negative", size.Width, size.Height)
		}
		l := p.opts.layout(upright, size)
		if err := p.opts.checkPixels(l.canvas.X, l.canvas.Y); err != nil {
			return nil, err
		}
		j.layouts = append(j.layouts, l)
		j.need.Scale = max(j.need.Scale, l.scale)
	}
	if p.opts.Fingerprint {
		j.need.Scale = max(j.need.Scale, 4*sampleSide/float64(min(upright.X, upright.Y)))
	}
	return j, nil
}
